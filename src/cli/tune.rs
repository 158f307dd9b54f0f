//! `hiveplan tune`

use clap::Args;
use itertools::Itertools as _;

use super::exit::{Code, Outcome, Stop};
use super::history::{HistoryFlags, progress};
use super::plans::OnePlan;
use super::{files, terminal};
use crate::hive::stored::StoredPlan;
use crate::pipeline;
use crate::report::diff;
use crate::report::simulation::{Simulation, impossible};
use crate::simulate::replay;
use crate::simulate::tune::{Goal, tune};

/// Find the least parallelism that meets waiting goals on a history
#[derive(Args)]
#[command(
    after_help = "Example:\n  hiveplan tune plans/daytime.yaml --history examples/history.csv --goal 'bi: p95 wait < 2s'"
)]
pub(super) struct Tune {
    #[command(flatten)]
    plan: OnePlan,
    /// Such as 'bi: p95 wait < 2s'; with mean, p50, p90, p95, p99 or max, of wait or latency (repeatable)
    #[arg(long, required = true)]
    goal: Vec<Goal>,
    #[command(flatten)]
    history: HistoryFlags,
}

impl Tune {
    pub(super) fn run(self) -> Outcome {
        let chosen = self.plan.load()?;
        let (plan, source, stored) = (&chosen.plan, &chosen.source, chosen.plan.lower());
        if let Some(goal) = self.goal.iter().find(|goal| !plan.pools.contains_key(&goal.pool)) {
            return Err(Stop::usage(format!(
                "the plan has no pool `{}`; it has {}",
                goal.pool,
                plan.pools.keys().join(", ")
            )));
        }
        let rules = self.history.rules(&chosen)?;
        let (history, notes) = self.history.read(&[plan])?;
        let spinner = progress("Replaying", None);
        let try_plan =
            |candidate: &StoredPlan| replay(plan, candidate, &history, rules, &|_| spinner.tick());
        let before = try_plan(&stored);
        if let Some(goal) = self.goal.iter().find(|goal| before.pools[&goal.pool].queries == 0) {
            return Err(Stop::Message(
                Code::Invalid,
                format!(
                    "no query of the history is routed to `{}`, so it says nothing about `{goal}`",
                    goal.pool
                ),
            ));
        }
        let result = tune(&stored, &self.goal, &try_plan);
        drop(spinner);
        let (tuned, after) = result.map_err(|unlimited| {
            let unmet = self.goal.iter().filter(|goal| !goal.is_met(&unlimited, &unlimited));
            Stop::Message(Code::Invalid, unmet.map(|goal| impossible(goal, &unlimited)).join("\n"))
        })?;
        let change = match pipeline::update(
            source,
            &files::read_base,
            chosen.request.target(None),
            &tuned,
        ) {
            Ok(_) if tuned == stored => "The plan has the least parallelism already.\n".to_owned(),
            Ok(updated) => {
                diff::unified(source.name(), source.text(), source.name(), updated.text())
            }
            Err(cause) => format!(
                "Make this change by hand, as {cause}:\n{}",
                diff::plans(&plan.name, ("now", Some(&stored)), ("tuned", Some(&tuned)))
            ),
        };
        let simulation = Simulation::new(&history, vec![before, after], notes);
        terminal::print_styled(&format!(
            "{}\n{}\n{change}",
            simulation.tuning(&self.goal),
            simulation.assumed()
        ))
    }
}
