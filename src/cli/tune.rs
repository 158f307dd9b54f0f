//! `hiveplan tune`

use clap::Args;

use super::exit::CliResult;
use super::files::WORKSPACE;
use super::history::{HistoryFlags, progress};
use super::plans::OnePlan;
use super::terminal;
use crate::plan::policy::breaches;
use crate::project::import::rewrite;
use crate::report::diff;
use crate::report::simulation::Simulation;
use crate::sizing::simulate::{WaitGoal, tune};
use crate::text::source::Source;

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
    goal: Vec<WaitGoal>,
    #[command(flatten)]
    history: HistoryFlags,
}

impl Tune {
    pub(super) fn run(self) -> CliResult {
        let chosen = self.plan.load()?;
        let (plan, source, stored) = (&chosen.plan, &chosen.source, chosen.plan.lower());
        let (rules, history) =
            (self.history.rules(&chosen.plan, &chosen.options)?, self.history.read(&[plan])?);
        let spinner = progress("Replaying", None);
        let tuned = tune(plan, &self.goal, &history, rules, &|_| spinner.tick())?;
        drop(spinner);
        let change = match rewrite(
            source,
            &|base| WORKSPACE.open(base),
            chosen.options.target(None),
            &tuned.plan,
            &|included| is_own(included, source),
        ) {
            Ok(_) if tuned.plan == stored => {
                "The plan has the least parallelism already.\n".to_owned()
            }
            Ok(rewrites) => {
                rewrites.iter().map(|file| diff::patch(&file.before, &file.after)).collect()
            }
            Err(cause) => format!(
                "Make this change by hand, as {cause}:\n{}",
                diff::plans(&plan.name, ("now", Some(&stored)), ("tuned", Some(&tuned.plan)))
            ),
        };
        let mut changed = plan.clone();
        for (path, pool) in &mut changed.pools {
            pool.parallelism.value = tuned.plan.pools[path].parallelism;
        }
        for breach in breaches(&changed, &changed.policies()) {
            terminal::warning(breach.message());
        }
        let simulation = Simulation::new(&history, tuned.results.into());
        terminal::print_styled(&format!(
            "{}\n{}\n{change}",
            simulation.tuning(&self.goal),
            simulation.assumed()
        ))
    }
}

/// Whether no plan beside this one, or in any environment, includes the file too.
fn is_own(included: &Source, plan: &Source) -> bool {
    let folder = path_clean::clean(std::path::Path::new(plan.name()).with_file_name(""));
    let readers =
        WORKSPACE.plan_paths(&[folder]).and_then(|neighbours| WORKSPACE.readers(&neighbours));
    readers.is_ok_and(|readers| readers.has_one(included))
}
