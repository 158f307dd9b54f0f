//! Scripts run one after another, in one Beeline where that is possible.

use super::Beeline;
use super::process::{AtEnd, Process, Sign};
use crate::connect::failure::Failure;
use crate::connect::session::{Client, Output};
use crate::hive::dump::{Landmark, landmark};
use crate::hive::hiveql::{OnError, terminated};

const STEP_COLUMN: &str = "hiveplan_step";

pub(crate) struct BeelineClient {
    beeline: Beeline,
    process: Option<Process>,
    /// False once a Beeline has ended where it should have waited for the next script.
    may_continue: bool,
}

impl Client for BeelineClient {
    fn ask(
        &mut self,
        opening: &[String],
        queries: &[String],
        on_error: OnError,
    ) -> Result<Output, Failure> {
        let (mut results_left, mut previous) = (queries.len(), None);
        let mut read = |line: &str| {
            let found = landmark(line);
            match (std::mem::replace(&mut previous, found), found) {
                (Some(Landmark::MarkerHeader), Some(Landmark::End)) => Sign::Last,
                (_, Some(_)) if results_left > 0 => {
                    results_left -= 1;
                    Sign::Progress
                }
                _ => Sign::Nothing,
            }
        };
        self.execute(opening, &terminated(queries.to_vec()), on_error, &mut read)
    }

    /// Beeline exits 0 when it never connected, and does not say which statement failed. So a query
    /// after each statement reports it, and only the last report counts as success.
    fn run(
        &mut self,
        opening: &[String],
        statements: &[String],
        done: &mut dyn FnMut(),
    ) -> Result<Output, Failure> {
        let report = |index: usize| format!("done-{index}");
        let reported = statements.iter().enumerate().flat_map(|(index, statement)| {
            [statement.clone(), format!("SELECT '{}' AS {STEP_COLUMN}", report(index))]
        });
        let (script, mut count) = (terminated(reported), 0);
        let mut read = |line: &str| {
            if line.trim() != report(count) {
                return Sign::Nothing;
            }
            count += 1;
            done();
            if count == statements.len() { Sign::Last } else { Sign::Progress }
        };
        self.execute(opening, &script, OnError::Stop, &mut read)
    }

    fn close(&mut self) {
        self.process = None;
    }
}

impl BeelineClient {
    pub(crate) fn new(beeline: Beeline) -> Self {
        Self { beeline, process: None, may_continue: true }
    }

    fn execute(
        &mut self,
        opening: &[String],
        script: &str,
        on_error: OnError,
        read: &mut dyn FnMut(&str) -> Sign,
    ) -> Result<Output, Failure> {
        let mut process = match self.hand_over(script, on_error) {
            Some(process) => process,
            None => self.start(&(terminated(opening.to_vec()) + script), on_error)?,
        };
        let output = process.collect(read)?;
        if process.is_waiting() {
            self.process = Some(process);
        } else if output.is_whole && on_error == OnError::Stop {
            self.may_continue = false;
        }
        Ok(output)
    }

    /// The Beeline that was waiting, if it has taken the script. Otherwise it is ended.
    fn hand_over(&mut self, script: &str, on_error: OnError) -> Option<Process> {
        let mut process = self.process.take()?;
        if on_error == OnError::Stop && process.continue_with(script) {
            Some(process)
        } else {
            None
        }
    }

    fn start(&self, script: &str, on_error: OnError) -> Result<Process, Failure> {
        let at_end = if self.may_continue && on_error == OnError::Stop {
            AtEnd::WaitForNext
        } else {
            AtEnd::Quit
        };
        Process::start(&self.beeline, script, on_error, at_end)
    }
}
