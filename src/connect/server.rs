//! What `apply` needs of a server.

use crate::hive::stored::Plans;

/// A connection to one namespace of a metastore.
pub(crate) trait Link {
    fn plans(&mut self) -> Result<Plans, ServerError>;

    /// Runs `preamble` and then `statements` in one session. It stops at the first failure, and calls `done`
    /// after each of `statements` that succeeds.
    fn run(
        &mut self,
        preamble: &[String],
        statements: &[String],
        done: &mut dyn FnMut(),
    ) -> Result<(), ServerError>;

    /// No statement comes for a long time, in which a proxy or the server may drop an idle connection.
    fn rest(&mut self) {}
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
