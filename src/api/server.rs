//! `apply`, on a connection that the program brings.

use std::cell::RefCell;
use std::time::{Duration, Instant, SystemTime};

use crate::change::apply::{Activation, Patience, Servers, Watch, activation, can_wait};
use crate::change::apply::{Gate, Link, ServerError, execute, prepare};
use crate::change::hazard::Pattern;
use crate::change::migrate::Script;
use crate::change::options::Options;
use crate::hive::dump::Dump;
use crate::hive::metrics::{Metrics, NoMetrics, Scrape};
use crate::hive::stored::Plans;
use crate::jobs::error::Error;
use crate::plan::Plan;

/// A session on a HiveServer2. With the feature `cli`, `Beeline::connect` gives one.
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
}

/// What a person has approved, for [`apply`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Approvals {
    /// The hazards to go ahead despite, as `--allow` names them.
    pub allow: Vec<Pattern>,
    /// The reviewed state. A live plan must match this or the wanted one.
    pub base: Option<Dump>,
    /// When to give up a wait of a drain, as `--drain-timeout`.
    pub drain_timeout: Option<Duration>,
    /// No query runs longer than this, as `--drain-wait`.
    pub drain_wait: Option<Duration>,
}

/// Changes the server to match the plans, as `hiveplan apply` does, and returns the script that it ran.
///
/// # Errors
/// With `ErrorKind::Refused` for a hazard that is not allowed, or a live state that
/// is not the expected one. After a failed statement, the error says in what state the server is.
pub fn apply(
    server: &mut dyn Server,
    plans: &[Plan],
    options: &Options,
    approvals: &Approvals,
) -> Result<Script, Error> {
    options.check(None)?;
    let options = &Options { at: options.at.or(Some(SystemTime::now())), ..options.clone() };
    let script = prepare(plans, &server.dump(options.namespace.as_deref())?, options)?;
    run(server, script, plans, approvals)
}

/// Switches to the plan `name`, as `hiveplan activate` does. Returns the script, unless it is active already.
///
/// # Errors
/// As [`apply`], and if the server's plan is missing or is not as `plans` have it.
pub fn activate(
    server: &mut dyn Server,
    plans: &[Plan],
    name: &str,
    options: &Options,
    approvals: &Approvals,
) -> Result<Option<Script>, Error> {
    options.check(None)?;
    match activation::<Error>(
        plans,
        name,
        &server.dump(options.namespace.as_deref())?,
        options,
        false,
    )? {
        Activation::Needless { .. } => Ok(None),
        Activation::Script(script) => run(server, *script, plans, approvals).map(Some),
    }
}

fn run(
    server: &mut dyn Server,
    script: Script,
    plans: &[Plan],
    approvals: &Approvals,
) -> Result<Script, Error> {
    let namespace = script.options.namespace.as_deref();
    Gate { allow: &approvals.allow, base: approvals.base.as_ref(), example: None }
        .check(&script, plans)?;
    if !script.migration.steps.is_empty() {
        let (server, start) = (&RefCell::new(server), Instant::now());
        let [mut link, mut watch] = [(); 2].map(|()| InNamespace { server, namespace, start });
        let patience =
            Patience { timeout: approvals.drain_timeout, longest_query: approvals.drain_wait };
        can_wait(&script, &mut watch, patience, &approvals.allow)?;
        let mut servers =
            Servers { link: &mut link, peers: Vec::new(), watch: &mut watch, patience };
        execute(&mut servers, &script, &mut |_| {})?;
    }
    Ok(script)
}

struct InNamespace<'a, 's> {
    server: &'a RefCell<&'s mut dyn Server>,
    namespace: Option<&'a str>,
    start: Instant,
}

impl Watch for InNamespace<'_, '_> {
    fn read(&mut self) -> Vec<Scrape> {
        let metrics = self.server.borrow_mut().metrics().map_or(Err(NoMetrics::NotGiven), |text| {
            Metrics::parse(&text.map_err(|error| NoMetrics::Unreachable(error.to_string()))?)
        });
        vec![Scrape { instance: "HiveServer2".to_owned(), metrics }]
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }

    fn sleep(&mut self, time: Duration) -> bool {
        std::thread::sleep(time);
        true
    }
}

impl Link for InNamespace<'_, '_> {
    fn plans(&mut self) -> Result<Plans, ServerError> {
        Ok(self.server.borrow_mut().dump(self.namespace)?.plans(self.namespace))
    }

    fn run(
        &mut self,
        preamble: &[String],
        statements: &[String],
        done: &mut dyn FnMut(),
    ) -> Result<(), ServerError> {
        let mut count = 0;
        self.server.borrow_mut().run(&[preamble, statements].concat(), &mut || {
            count += 1;
            if count > preamble.len() {
                done();
            }
        })
    }
}

#[cfg(feature = "cli")]
mod with_beeline {
    use super::{Dump, Server, ServerError};
    use crate::connect::beeline::{Beeline, Depth, Session, check_arguments};
    use crate::hive::names::check_role;

    impl Beeline {
        /// A session that starts Beeline when it is first used.
        ///
        /// # Errors
        /// If the role or one of the further arguments cannot be used.
        pub fn connect(self) -> Result<impl Server, ServerError> {
            check_arguments(&self.arguments).map_err(ServerError::lost)?;
            self.role.as_deref().map_or(Ok(()), check_role).map_err(ServerError::lost)?;
            Ok(Session::new(self))
        }
    }

    impl Server for Session {
        fn dump(&mut self, namespace: Option<&str>) -> Result<Dump, ServerError> {
            namespace
                .map_or(Ok(()), crate::hive::names::check_namespace)
                .map_err(ServerError::lost)?;
            Ok(Session::dump(self, namespace, Depth::InUse)?)
        }

        fn run(
            &mut self,
            statements: &[String],
            done: &mut dyn FnMut(),
        ) -> Result<(), ServerError> {
            Ok(Session::run(self, &[], statements, done)?)
        }
    }
}
