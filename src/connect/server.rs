//! The one trait for a HiveServer2, and why one does not do what it is asked.

use std::time::Duration;

use super::doubt::Doubt;
use super::mark::Mark;
use crate::hive::dump::Dump;
use crate::hive::metrics::Scrape;
use crate::hive::stored::Plans;

/// For one statement.
pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_mins(5);

/// A session on a HiveServer2. Implement it for a connection of your own, which keeps no record and takes no lock.
#[allow(private_interfaces, reason = "only hiveplan's own connections have the hidden methods")]
pub trait Server {
    /// The server's plans as they are now.
    ///
    /// # Errors
    /// If the server cannot be asked.
    fn dump(&mut self, namespace: Option<&str>) -> Result<Dump, ServerError>;

    /// Runs the statements in one session, stops at the first failure, and calls `done` after each success.
    /// They have no semicolons. The session must have its role already.
    ///
    /// # Errors
    /// If one fails, or its answer is lost.
    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError>;

    /// The JSON of its `/jmx` as it is now, for a drain. `None` if there is no way to get it.
    fn metrics(&mut self) -> Option<Result<String, ServerError>> {
        None
    }

    /// Its JDBC URL. A server that tells it gets no plans of an environment whose variable holds another.
    fn url(&self) -> Option<&str> {
        None
    }

    /// No statement comes for a long time, in which a proxy or the server may drop an idle connection.
    /// The next call must connect again.
    fn disconnect(&mut self) {}

    /// As `dump`. Only hiveplan's own connections can tell the depths apart.
    #[doc(hidden)]
    fn dump_to_depth(&mut self, namespace: Option<&str>, _: Depth) -> Result<Dump, ServerError> {
        self.dump(namespace)
    }

    /// These plans whole and, if told, the status of all others. `None` where only a dump can tell, or is as quick.
    #[doc(hidden)]
    fn glance(
        &mut self,
        _: Option<&str>,
        _: &[&str],
        _: bool,
    ) -> Result<Option<Plans>, ServerError> {
        Ok(None)
    }

    /// In place of `metrics`: those of its web UI, which also lists its queries.
    #[doc(hidden)]
    fn scrape(&mut self) -> Option<Scrape> {
        None
    }

    /// The servers that ZooKeeper lists now, if its URL finds them there.
    #[doc(hidden)]
    fn registered(&mut self) -> Result<Registered, ServerError> {
        Ok(Registered::NotAsked)
    }

    /// Whether a plan that it activates now is loaded.
    #[doc(hidden)]
    fn ha_role(&mut self) -> Result<HaRole, ServerError> {
        Ok(HaRole::Serves)
    }

    /// The servers that its settings show, and that its URL does not reach.
    #[doc(hidden)]
    fn unreached(&mut self) -> Result<Option<Doubt>, ServerError> {
        Ok(None)
    }

    /// Whether a few more sessions show that its URL also leads to another server.
    #[doc(hidden)]
    fn leads_to_several(&mut self) -> Result<bool, ServerError> {
        Ok(false)
    }

    /// Runs statements on the cluster's record, and gives their results as tsv2. `None` if it keeps no record.
    #[doc(hidden)]
    fn on_record(&mut self, _: &[String]) -> Option<Result<String, ServerError>> {
        None
    }

    /// Marks the server's process, unless it has a mark. From then on, nothing is run on any other.
    #[doc(hidden)]
    fn mark(&mut self) -> Result<Option<Mark>, ServerError> {
        Ok(None)
    }
}

/// A server's part in an HA pair. One that is in no pair serves.
pub(crate) enum HaRole {
    Serves,
    /// With what to do about it.
    Passive(ServerError),
    /// Why it cannot be known.
    Unknown(String),
}

/// What ZooKeeper says of a session's cluster.
pub(crate) enum Registered {
    NotAsked,
    /// Why hiveplan cannot read it. Beeline may still find a server there, or a session has found one before.
    Unreadable(String),
    /// By their addresses. `own` is the server that the session stays on.
    Servers {
        own: String,
        others: Vec<(String, Box<dyn Server>)>,
    },
}

/// How far to go for the plans that the `sys` tables do not describe whole.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// Unused `_old_` copies are left incomplete, as a server may have hundreds.
    InUse,
    WithOldCopies,
    /// As `InUse`. A plan with no pools, on which SHOW crashes, is shown as a copy with a pool.
    MayCopy,
}

/// Why a server has not done what it was asked.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct ServerError {
    pub(crate) trouble: Trouble,
    pub(crate) cause: Box<dyn std::error::Error + Send + Sync>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    /// The server has said no, so the statement has had no effect.
    Refused,
    /// The statement may or may not have run.
    Lost,
    /// As `Lost`, and there is no point in asking the server again.
    TimedOut,
    /// The login has failed, and each further try would count towards a lockout of the account.
    Denied,
    /// A new session was on another server than the marked one, and has run nothing there.
    OtherServer,
    Interrupted,
}

impl ServerError {
    /// The server has refused the statement, which has therefore had no effect.
    pub fn refused(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { trouble: Trouble::Refused, cause: cause.into() }
    }

    /// There was no answer, so the statement may or may not have run.
    pub fn lost(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { trouble: Trouble::Lost, cause: cause.into() }
    }
}
