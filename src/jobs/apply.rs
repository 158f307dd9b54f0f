//! `apply` and `activate`: the states that they want, and the switches that fall due while they run.

use std::time::SystemTime;

use super::change::{Approvals, Change, Outcome, Wanted};
use super::error::{Error, ErrorCause};
use super::lock::NotLocked;
use super::message::Message;
use crate::change::migrate::Script;
use crate::hive::names::normalize;
use crate::hive::stored::active_plan;
use crate::text::{count, printable};

fn is_busy(error: &Error) -> bool {
    matches!(*error.0, ErrorCause::NotLocked(NotLocked::Busy))
}

impl Change<'_, '_> {
    /// Returns the script that it ran.
    pub(crate) fn apply(&mut self) -> Result<Script, Error> {
        let at = self.moment();
        let Outcome { script, has_run } = self.run(Wanted::Files, at)?;
        if let Some(due) = self.newly_due(self.due(at).as_deref()) {
            (self.tell)(Message::Note(&format!("`{due}` has become due meanwhile")));
            // The user has approved the hazards of this change, and not those of the switch.
            let approvals = Approvals { allow: Vec::new(), base: None, ..self.approvals.clone() };
            let mut switch = Change { approvals: &approvals, instances: self.instances, ..*self };
            if let Err(error) = switch.activate_due() {
                let statements = script.steps().len();
                return Err(Error::new(ErrorCause::SwitchNotMade { statements, due, error }));
            }
        }
        if has_run && active_plan(&script.migration.after).is_none() {
            let note = "no plan is active; `status: active` in a plan's file activates it";
            (self.tell)(Message::Note(note));
        }
        (self.tell)(Message::Result(&verdict(&script)));
        Ok(script)
    }

    /// Returns the script that it ran, unless the plan is active already.
    pub(crate) fn activate(&mut self, name: &str) -> Result<Option<Script>, Error> {
        let name = normalize(name);
        let Outcome { script, has_run } = self.run(Wanted::Active(&name), self.moment())?;
        let state =
            if has_run { "is now active" } else { "is active already; nothing was changed" };
        (self.tell)(Message::Result(&format!("`{}` {state}.", printable(&name))));
        Ok(if has_run { Some(script) } else { None })
    }

    /// A scheduled run that finds the lock taken leaves its switch to the run that has it. So each run asks
    /// again what is due once it has given the lock up.
    pub(crate) fn activate_due(&mut self) -> Result<(), Error> {
        self.deployment.scope().timetable()?;
        let mut done = None;
        while let Some(due) = self.newly_due(done.as_deref()) {
            match self.activate(&due) {
                Ok(_) => done = Some(due),
                Err(error) if is_busy(&error) => {
                    (self.tell)(Message::Result(
                        "Another run is switching or draining this environment; nothing was changed.",
                    ));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn due(&self, at: SystemTime) -> Option<String> {
        self.deployment.scope().due(at).map(str::to_owned)
    }

    /// The plan that is due now, unless that is `known`.
    fn newly_due(&self, known: Option<&str>) -> Option<String> {
        self.due(self.moment()).filter(|due| Some(due.as_str()) != known)
    }
}

fn verdict(script: &Script) -> String {
    if script.steps().is_empty() {
        let verdict = if script.differs() {
            "The plans match, but the wrong one is active"
        } else {
            script.all_clear()
        };
        return format!("{verdict}; nothing was changed.");
    }
    let but = match (&script.wrong_active, script.unknown()) {
        (Some(_), _) => ", but the wrong one is active",
        (None, [_, ..]) => ", as far as a dump of it shows",
        (None, []) => "",
    };
    let statements = count(script.steps().len(), "statement");
    format!("Applied {statements}; the server now matches the plans{but}.")
}

#[cfg(test)]
#[path = "../../tests/unit/jobs/mod.rs"]
mod tests;
