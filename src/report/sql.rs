//! A migration as a script for Beeline: one statement a line.

use crate::hive::statement::Statement;
use crate::hiveql::{comment, print};
use crate::migrate::Bug;
use crate::pipeline::Script;

const HEADER: &str = "\
Written by hiveplan. Run it as a file, so that it stops at the first error:
  beeline -u <jdbc-url> --force=false -f <this file>
Pasted at the prompt, it would go on after an error.";
const GUARD: &str = "\
These queries stop the script if a row differs from the state that it was written for, or is new.
They cannot see a row that has been deleted.";
const FOOTER: &str =
    "Beeline exits 0 even if it never connected. The script has run only if this table appears.";

/// Empty if there is nothing to do.
pub(crate) fn script(script: &Script) -> Result<String, Bug> {
    let statements = script.statements()?;
    if statements.is_empty() {
        return Ok(String::new());
    }
    let mut out = comment(HEADER);
    let mut section = |reason: &str, statements: &[String]| {
        if !statements.is_empty() {
            out.push_str(&format!("\n{}", comment(reason)));
            out.extend(statements.iter().map(|statement| format!("{statement};\n")));
        }
    };
    for (reason, statement) in script.preamble(&statements) {
        section(reason, &[statement]);
    }
    section(GUARD, &script.guards());
    let mut plan = None;
    for (step, statement) in script.migration.steps.iter().zip(statements) {
        if plan.replace(&step.plan) != Some(&step.plan) {
            out.push('\n');
        }
        out.extend(step.comments.iter().map(|text| comment(text)));
        out.extend(
            step.hazards
                .iter()
                .filter(|_| !script.is_compiled)
                .map(|hazard| comment(&format!("HAZARD {hazard}"))),
        );
        out.push_str(&format!("{statement};\n"));
    }
    let proof = print(&Statement::ShowPlans).map_err(|error| Bug(error.to_string()))?;
    Ok(format!("{out}\n{}{proof};\n", comment(FOOTER)))
}
