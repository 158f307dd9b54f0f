//! Scripts run one after another, in one Beeline where that is possible.

use super::failure::{Failure, Output};
use super::process::{AtEnd, Process, Sign};
use super::{Beeline, interrupt};
use crate::hive::hiveql::{FETCH_SETTING, OnError, WITHOUT_JOBS, set_role, terminated};

const STEP_COLUMN: &str = "hiveplan_step";
/// The cost-based optimiser takes a third to a half of the time of a dump's queries, and has nothing to gain.
const OPTIMISER_SETTING: &str = "hive.cbo.enable";

pub(crate) struct Session {
    pub(super) beeline: Beeline,
    process: Option<Process>,
    /// False once a Beeline has ended where it should have waited for the next script.
    may_continue: bool,
    /// False on a server that refuses those settings and does not need them.
    sets_fetching: bool,
    /// False on a server that refuses the setting.
    skips_optimiser: bool,
}

impl Session {
    pub(crate) fn new(beeline: Beeline) -> Self {
        Self {
            beeline,
            process: None,
            may_continue: true,
            sets_fetching: true,
            skips_optimiser: true,
        }
    }

    /// The next script starts a new Beeline.
    pub(super) fn close(&mut self) {
        self.process = None;
    }

    /// Beeline exits 0 when it never connected, and does not say which statement failed. So a query
    /// after each statement reports it, and only the last report counts as success.
    pub(crate) fn run(
        &mut self,
        statements: &[String],
        done: &mut dyn FnMut(),
    ) -> Result<(), Failure> {
        if statements.is_empty() {
            return Ok(());
        }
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
        self.execute(&script, OnError::Stop, &mut read)?.whole().map(drop)
    }

    /// A Beeline that goes on after an error runs nothing but this script.
    pub(super) fn execute(
        &mut self,
        script: &str,
        on_error: OnError,
        read: &mut dyn FnMut(&str) -> Sign,
    ) -> Result<Output, Failure> {
        let output = self.attempt(script, on_error, read)?;
        if output.is_whole {
            return Ok(output);
        }
        match output.failure() {
            Failure::SettingRefused { key, .. }
                if self.skips_optimiser && key == OPTIMISER_SETTING =>
            {
                self.skips_optimiser = false;
                self.execute(script, on_error, read)
            }
            Failure::SettingRefused { key, .. }
                if self.sets_fetching && key.starts_with(FETCH_SETTING) =>
            {
                self.sets_fetching = false;
                let question = format!("SET {FETCH_SETTING};\n");
                let asked = self.attempt(&question, OnError::Continue, &mut |_| Sign::Nothing)?;
                let is_needless = asked.results.contains(&format!("{FETCH_SETTING}=more"));
                self.sets_fetching = !is_needless;
                if is_needless { self.execute(script, on_error, read) } else { Ok(output) }
            }
            _ => Ok(output),
        }
    }

    fn attempt(
        &mut self,
        script: &str,
        on_error: OnError,
        read: &mut dyn FnMut(&str) -> Sign,
    ) -> Result<Output, Failure> {
        if interrupt::is_pending() {
            return Err(Failure::Interrupted);
        }
        let mut process = match self.hand_over(script, on_error) {
            Some(process) => process,
            None => self.start(script, on_error)?,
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
        let mut opening = Vec::new();
        if let Some(role) = &self.beeline.role {
            opening.push(set_role(role));
        }
        if self.sets_fetching {
            opening.extend(WITHOUT_JOBS.map(str::to_owned));
        }
        if self.skips_optimiser {
            opening.push(format!("SET {OPTIMISER_SETTING}=false"));
        }
        let at_end = if self.may_continue && on_error == OnError::Stop {
            AtEnd::WaitForNext
        } else {
            AtEnd::Quit
        };
        Process::start(&self.beeline, &(terminated(opening) + script), on_error, at_end)
    }
}
