//! A Beeline session as the server that `apply` works on.

use super::dump::Depth;
use super::failure::Failure;
use super::session::Session;
use crate::connect::server::{Link, ServerError, Trouble};
use crate::hive::stored::Plans;

pub(crate) struct Remote {
    pub session: Session,
    pub namespace: Option<String>,
}

impl Link for Remote {
    fn plans(&mut self) -> Result<Plans, ServerError> {
        let namespace = self.namespace.as_deref();
        Ok(self.session.dump(namespace, Depth::MayCopy)?.plans(namespace))
    }

    fn run(
        &mut self,
        preamble: &[String],
        statements: &[String],
        done: &mut dyn FnMut(),
    ) -> Result<(), ServerError> {
        Ok(self.session.run(preamble, statements, done)?)
    }

    fn rest(&mut self) {
        self.session.close();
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
