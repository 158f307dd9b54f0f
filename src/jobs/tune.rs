//! `tune`: the least parallelism that meets goals on a history.

use std::path::Path;

use super::error::Error;
use super::history::{HistoryInput, OnProgress, Progress};
use super::simulate::on_cluster;
use crate::hive::stored::StoredPlan;
use crate::hive::version::Version;
use crate::plan::Plan;
use crate::plan::policy::breaches;
use crate::project::import::rewrite;
use crate::project::workspace::{Chosen, Workspace};
use crate::report::diff;
use crate::report::simulation::Simulation;
use crate::sizing::simulate::{self, Rules, ServerSettings, SimulationError, WaitGoal};
use crate::text::source::Source;

pub(crate) struct Tuning {
    /// Of the plan as it is, and as tuned.
    pub simulation: Simulation,
    tuned: StoredPlan,
}

pub(crate) fn read_goals(goals: &[&str]) -> Result<Vec<WaitGoal>, Error> {
    let goals: Result<_, _> = goals.iter().map(|goal| goal.parse()).collect();
    Ok(goals.map_err(SimulationError::InvalidGoal)?)
}

pub(crate) fn tune(
    plan: &Plan,
    hive: Option<Version>,
    goals: &[WaitGoal],
    history: HistoryInput<'_>,
    server: ServerSettings,
    on_progress: OnProgress<'_>,
) -> Result<Tuning, Error> {
    let rules = Rules::of(plan, hive, server)?;
    let history = history.read(&[plan], server.executors.task_times(), on_progress)?;
    let executors = server.executors.for_history(&history);
    let rules = Rules { executors: executors.ok(), ..rules };
    on_progress(Progress::Starts { step: "Replaying", size: None });
    let advance = |queries: usize| on_progress(Progress::Advances(queries as u64));
    let tuned = simulate::tune(plan, goals, &history, rules, &advance)?;
    Ok(Tuning {
        simulation: Simulation::new(&history, tuned.results.into(), executors),
        tuned: tuned.plan,
    })
}

/// Also returns the change to the plan's files, and warns of the policies that it would break.
pub(crate) fn tune_file(
    workspace: Workspace<'_>,
    chosen: &Chosen,
    goals: &[WaitGoal],
    history: HistoryInput<'_>,
    server: ServerSettings,
    on_progress: OnProgress<'_>,
) -> Result<(Simulation, String), Error> {
    let server = on_cluster(server, workspace, [(&chosen.scope, chosen.options.hive)]);
    let Tuning { simulation, tuned } =
        tune(&chosen.plan, chosen.options.hive, goals, history, server, on_progress)?;
    let mut changed = chosen.plan.clone();
    for (path, pool) in &mut changed.pools {
        pool.parallelism.value = tuned.pools[path].parallelism;
    }
    for breach in breaches(&changed, &chosen.scope.policies_of(&changed)) {
        on_progress(Progress::Warning(breach.message()));
    }
    Ok((simulation, change(workspace, chosen, &tuned)))
}

fn change(workspace: Workspace<'_>, chosen: &Chosen, tuned: &StoredPlan) -> String {
    let (source, now) = (&chosen.source, chosen.plan.lower());
    if *tuned == now {
        return "The plan has the least parallelism already.\n".to_owned();
    }
    let may_edit = |included: &Source| is_own(workspace, included, source);
    let open = |base: &Path| workspace.open(base);
    match rewrite(source, &open, chosen.options.target(None), tuned, &may_edit) {
        Ok(files) => files.iter().map(|file| diff::patch(&file.before, &file.after)).collect(),
        Err(cause) => format!(
            "Make this change by hand, as {cause}:\n{}",
            diff::plans(&chosen.plan.name, ("now", Some(&now)), ("tuned", Some(tuned)))
        ),
    }
}

/// Whether no other plan includes the file too.
fn is_own(workspace: Workspace<'_>, included: &Source, plan: &Source) -> bool {
    let folder = path_clean::clean(Path::new(plan.name()).with_file_name(""));
    let readers = workspace.plan_paths(&[folder]).map(|neighbours| workspace.readers(&neighbours));
    readers.is_ok_and(|readers| readers.has_one(included))
}
