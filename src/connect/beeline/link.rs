//! A Beeline session as a `Server`.

use super::failure::Failure;
use super::session::Session;
use super::{Beeline, check_arguments};
use crate::connect::server::{Depth, Server, ServerError, Trouble};
use crate::hive::dump::Dump;
use crate::hive::names::{check_namespace, check_role};

impl Beeline {
    /// A session that starts Beeline when it is first used.
    ///
    /// # Errors
    /// If the role or one of the further arguments cannot be used.
    pub fn connect(self) -> Result<impl Server, ServerError> {
        check_arguments(&self.arguments).map_err(ServerError::lost)?;
        if let Some(role) = &self.role {
            check_role(role).map_err(ServerError::lost)?;
        }
        Ok(Session::new(self))
    }
}

impl Server for Session {
    fn dump(&mut self, namespace: Option<&str>) -> Result<Dump, ServerError> {
        self.dump_to_depth(namespace, Depth::InUse)
    }

    fn dump_to_depth(
        &mut self,
        namespace: Option<&str>,
        depth: Depth,
    ) -> Result<Dump, ServerError> {
        if let Some(namespace) = namespace {
            check_namespace(namespace).map_err(ServerError::lost)?;
        }
        Ok(Session::dump(self, namespace, depth)?)
    }

    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError> {
        Ok(Session::run(self, statements, done)?)
    }

    fn url(&self) -> Option<&str> {
        Some(&self.beeline.url)
    }

    fn disconnect(&mut self) {
        self.close();
    }
}

impl From<Failure> for ServerError {
    fn from(failure: Failure) -> Self {
        let trouble = match failure {
            Failure::Refused(_)
            | Failure::NotPermitted { .. }
            | Failure::SettingRefused { .. }
            | Failure::Unreadable(_) => Trouble::Refused,
            Failure::TimedOut(_) => Trouble::TimedOut,
            Failure::Interrupted => Trouble::Interrupted,
            _ => Trouble::Lost,
        };
        Self { trouble, cause: Box::new(failure) }
    }
}
