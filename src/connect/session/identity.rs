//! Whether a URL keeps leading to one and the same process.

use super::settings::{PORT, START, Settings};
use super::{Connector, Session};
use crate::connect::failure::Failure;
use crate::connect::mark::Mark;
use crate::hive::dump::queries;
use crate::hive::hiveql::OnError;

impl Session {
    pub(super) fn mark(&mut self) -> Result<Mark, Failure> {
        let mut mark = match self.mark.clone() {
            Some(mark) => mark,
            None => self.find_or_make_mark()?,
        };
        self.mark = Some(mark.clone());
        let key = mark.key();
        self.ask_settings(&[&key])?.get(&key).unwrap_or_default().clone_into(&mut mark.note);
        Ok(mark)
    }

    /// Two URLs of one process so get the same mark.
    fn find_or_make_mark(&mut self) -> Result<Mark, Failure> {
        let with_end =
            |statements: [String; 2]| [statements.into(), queries::settings(&[])].concat();
        let answers = self.ask(&with_end(Mark::questions()), OnError::Stop)?.whole()?;
        if let Some(mark) = Mark::in_answers(&answers) {
            return Ok(mark);
        }
        let mark = Mark::random();
        self.ask(&with_end(mark.statements()), OnError::Stop)?.whole()?;
        Ok(mark)
    }

    /// A balancer that keeps each client on one server is not found out, and neither is one that does so by chance.
    pub(super) fn leads_to_several(&mut self) -> Result<bool, Failure> {
        let identity = |of: &Settings| [START, PORT].map(|key| of.get(key).map(str::to_owned));
        let own = identity(&self.settings()?);
        if self.mark.is_none() && own == [None, None] {
            return Ok(false);
        }
        // A Beeline takes seconds to start.
        let tries = if let Connector::Beeline(_) = self.connector { 1 } else { 3 };
        for attempt in 1..=tries {
            // One after another, as a server may limit an account's connections.
            self.close();
            let asked = if attempt < tries {
                self.ask_and_leave(&[START, PORT])
            } else {
                self.ask_settings(&[START, PORT])
            };
            match asked {
                Ok(settings) if identity(&settings) == own => {}
                Ok(_) | Err(Failure::OtherServer) => return Ok(true),
                Err(failure) => return Err(failure),
            }
        }
        Ok(false)
    }

    /// A session that only reads settings needs no role.
    fn ask_and_leave(&mut self, keys: &[&str]) -> Result<Settings, Failure> {
        let (opening, questions) = (self.mark_question(), queries::settings(keys));
        let asked = self.execute(&mut |client, _| client.ask(&opening, &questions, OnError::Stop));
        self.close();
        Ok(Settings::of(&asked?.whole()?))
    }
}
