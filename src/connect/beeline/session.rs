//! Scripts run one after another, in one Beeline where that is possible.

use super::failure::{Failure, Output};
use super::process::{Process, Sign};
use super::{Beeline, interrupt};
use crate::hive::hiveql::{FETCH_SETTING, WITHOUT_JOBS, set_role, terminated};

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
        self.execute(&script, false, &mut read)?.whole().map(drop)
    }

    /// With `force`, Beeline goes on after an error. It then runs nothing but this script.
    pub(super) fn execute(
        &mut self,
        script: &str,
        force: bool,
        read: &mut dyn FnMut(&str) -> Sign,
    ) -> Result<Output, Failure> {
        let output = self.attempt(script, force, read)?;
        if output.is_whole {
            return Ok(output);
        }
        match output.failure() {
            Failure::SettingRefused { key, .. }
                if self.skips_optimiser && key == OPTIMISER_SETTING =>
            {
                self.skips_optimiser = false;
                self.execute(script, force, read)
            }
            Failure::SettingRefused { key, .. }
                if self.sets_fetching && key.starts_with(FETCH_SETTING) =>
            {
                self.sets_fetching = false;
                let asked =
                    self.attempt(&format!("SET {FETCH_SETTING};\n"), true, &mut |_| Sign::Nothing)?;
                let is_needless = asked.results.contains(&format!("{FETCH_SETTING}=more"));
                self.sets_fetching = !is_needless;
                if is_needless { self.execute(script, force, read) } else { Ok(output) }
            }
            _ => Ok(output),
        }
    }

    fn attempt(
        &mut self,
        script: &str,
        force: bool,
        read: &mut dyn FnMut(&str) -> Sign,
    ) -> Result<Output, Failure> {
        if interrupt::is_pending() {
            return Err(Failure::Interrupted);
        }
        let waiting = self.process.take().filter(|_| !force);
        let continued =
            waiting.and_then(|mut process| process.continue_with(script).then_some(process));
        let mut process = continued.map_or_else(|| self.start(script, force), Ok)?;
        let output = process.collect(read)?;
        if process.is_waiting() {
            self.process = Some(process);
        } else if output.is_whole && !force {
            self.may_continue = false;
        }
        Ok(output)
    }

    fn start(&self, script: &str, force: bool) -> Result<Process, Failure> {
        let fetching = WITHOUT_JOBS.into_iter().filter(|_| self.sets_fetching).map(str::to_owned);
        let optimiser = self.skips_optimiser.then(|| format!("SET {OPTIMISER_SETTING}=false"));
        let role = self.beeline.role.as_deref().map(set_role);
        let opening = terminated(role.into_iter().chain(fetching).chain(optimiser));
        Process::start(&self.beeline, &(opening + script), force, self.may_continue && !force)
    }
}
