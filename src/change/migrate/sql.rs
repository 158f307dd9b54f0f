//! A migration as a script for Beeline: one statement a line.

use super::Script;
use crate::hive::hiveql::{comment, terminated};
use crate::text::span;

const HEADER: &str = "\
Written by hiveplan. Run it as a file, so that it stops at the first error:
  beeline -u <jdbc-url> --force=false -f <this file>
Pasted at the prompt, it would go on after an error.";
const GUARDED_ROLLBACK: &str =
    "This undoes migration.sql beside it, and only if nothing has changed since.";
const UNGUARDED_ROLLBACK: &str = "\
This undoes migration.sql beside it. IT HAS NO GUARD, as the server's `sys` tables cannot be read.
After a later change it would undo the wrong thing. So check first, with the plan files that were applied:
  hiveplan diff <those files> --check
or compare the output of SHOW RESOURCE PLAN <name> with them.";
const STAGES: &str = "\
Each stage below is a script of its own. Save it to a file, run it, and wait as it says before you run the next.
With several HiveServer2 instances, have each load the stage, and wait on all of them.";
const STOP: &str = "`hiveplan status` shows the counts. The next line keeps Beeline from running on into the next stage.";
const FOOTER: &str =
    "Beeline exits 0 even if it never connected. The script has run only if this table appears.";

impl Script {
    /// The whole script, for `beeline -f`. It is empty if there is nothing to do.
    /// Of a drain it has each stage as a script of its own, and Beeline stops after the first.
    #[must_use]
    pub fn sql(&self) -> String {
        if self.stages.len() < 2 {
            return self.one_script();
        }
        let stages = self.stages.iter().enumerate().map(|(index, stage)| {
            let title = format!(
                "==== STAGE {} OF {}: {} Tez AMs ====",
                index + 1,
                self.stages.len(),
                stage.ams()
            );
            let script =
                Some(self.of_stage(stage).one_script()).filter(|script| !script.is_empty());
            let script =
                script.unwrap_or_else(|| comment("An earlier run has made this stage active."));
            let waits = stage.waits().iter().map(|wait| {
                let limit = wait
                    .kill_limit
                    .map(|limit| format!("; its KILL trigger ends a query at {}", span(limit)));
                comment(&format!("WAIT until {wait}{}", limit.unwrap_or_default()))
            });
            let waits: String = waits.collect();
            let stop = if waits.is_empty() {
                String::new()
            } else {
                format!("\n{waits}{}!quit\n", comment(STOP))
            };
            format!("\n{}{script}{stop}", comment(&title))
        });
        comment(STAGES) + &stages.collect::<String>()
    }

    fn one_script(&self) -> String {
        if self.migration.steps.is_empty() {
            return String::new();
        }
        let mut out = comment(HEADER);
        for section in self.opening().into_iter().filter(|section| !section.statements.is_empty()) {
            out.push_str(&format!(
                "\n{}{}",
                comment(&section.reason),
                terminated(section.statements)
            ));
        }
        let mut plan = None;
        for step in &self.migration.steps {
            if plan.replace(&step.plan) != Some(&step.plan) {
                out.push('\n');
            }
            // With no dump, nothing is known of what runs.
            let hazards = if self.dump.is_some() { &step.hazards[..] } else { &[] };
            let hazards = hazards.iter().map(|hazard| format!("HAZARD {hazard}"));
            out.extend(step.comments.iter().cloned().chain(hazards).map(|text| comment(&text)));
            out.push_str(&format!("{};\n", step.sql));
        }
        format!("{out}\n{}SHOW RESOURCE PLANS;\n", comment(FOOTER))
    }

    /// These files pile up, and one that is run after a later apply would undo the wrong thing.
    pub(crate) fn rollback_sql(&self) -> String {
        comment(if self.options.guard { GUARDED_ROLLBACK } else { UNGUARDED_ROLLBACK })
            + &self.sql()
    }
}
