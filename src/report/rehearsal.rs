//! What a script did on the model.

use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;

use super::JSON_VERSION;
use super::findings::FindingReport;
use crate::change::rehearse::{Attempt, Rehearsal};
use crate::hive::names::DEFAULT_NAMESPACE;
use crate::text::{count, printable};

pub(crate) fn text(rehearsal: &Rehearsal) -> String {
    let mut out = String::new();
    for step in &rehearsal.steps {
        let verdict = if step.error.is_some() { "FAILS" } else { "ok" };
        out.push_str(&format!(
            "{:>4}  {verdict:<5}  {}\n",
            step.span.line(),
            printable(&one_line(step))
        ));
        if let Some(flaws) = &step.flaws {
            let answer = if flaws.is_empty() {
                "valid".to_owned()
            } else {
                format!("invalid: {}", flaws.iter().join("; "))
            };
            out.push_str(&format!("{:13}the plan is {}\n", "", printable(&answer)));
        }
    }
    if rehearsal.untried > 0 {
        out.push_str(&format!(
            "Stopped with {} left; --keep-going tries them too.\n",
            count(rehearsal.untried, "statement")
        ));
    }
    let plans = rehearsal.namespaces.iter().flat_map(|(namespace, plans)| {
        let place =
            if namespace == DEFAULT_NAMESPACE { String::new() } else { format!(" in {namespace}") };
        plans.iter().map(move |(name, plan)| printable(&format!("{name}{place} ({})", plan.status)))
    });
    let plans = plans.format(", ").to_string();
    out + &format!("\nPlans at the end: {}\n", if plans.is_empty() { "none" } else { &plans })
}

fn one_line(step: &Attempt) -> String {
    step.span.text().lines().map(str::trim).join(" ")
}

/// The output of `hiveplan rehearse --format json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan rehearse")]
pub(crate) struct RehearsalReport {
    /// Fields are only ever added under one version.
    version: u32,
    /// One for each statement that was tried.
    steps: Vec<StepReport>,
    findings: Vec<FindingReport>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Attempt")]
struct StepReport {
    sql: String,
    line: usize,
    /// Whether Hive would run it.
    ok: bool,
    /// For a VALIDATE that runs, whether the plan is valid. Otherwise null.
    valid: Option<bool>,
    /// Why it fails.
    error: Option<String>,
}

pub(crate) fn json(rehearsal: &Rehearsal) -> String {
    let steps = rehearsal.steps.iter().map(|step| StepReport {
        sql: step.span.text().to_owned(),
        line: step.span.line(),
        ok: step.error.is_none(),
        valid: step.flaws.as_ref().map(Vec::is_empty),
        error: step.error.clone(),
    });
    let findings = rehearsal.findings.iter().map(Into::into).collect();
    super::json(&RehearsalReport { version: JSON_VERSION, steps: steps.collect(), findings })
}
