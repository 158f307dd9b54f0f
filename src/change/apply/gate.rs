//! All that `apply` decides before its first statement.

use std::path::PathBuf;

use itertools::Itertools as _;

use super::drift::{Drift, drift};
use super::reading::DrainTimes;
use crate::change::hazard::{Hazard, HazardKind, Pattern, drain_advice};
use crate::change::migrate::{BreaksManager, Goal, Migration, Script, Stage, breaks_manager};
use crate::connect::instances::Instances;
use crate::hive::dump::Dump;
use crate::hive::metrics::{NoMetrics, Scrape};
use crate::hive::names::is_copy;
use crate::hive::stored::{StoredPlan, active_plan};
use crate::plan::Plan;
use crate::text::diagnostic::Finding;
use crate::text::shell_word;

/// What the user has approved.
pub(crate) struct Gate<'a> {
    pub allow: &'a [Pattern],
    /// The reviewed dump, or the plans last applied.
    pub base: Option<&'a Dump>,
}

/// Why `apply` does not start.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Blocked {
    #[error("--reload swaps the active plan, and none of these plans is active")]
    NothingToReload,
    #[error(
        "nothing was changed: {} is still the example that `init` wrote, and this server has plans of its own\n\
         `hiveplan import --env <name>` puts them in its place. Or edit the example, or delete it.",
        .0.display()
    )]
    Example(PathBuf),
    #[error("{}", .0.message())]
    IncompleteBase(Finding),
    #[error(
        "nothing was changed: on the server, {} matches neither the base nor the goal\n\
         Adopt that change with `hiveplan import --update`, or leave out --base to overwrite it.",
        .0.iter().map(|drift| format!("`{}`", drift.name)).join(", ")
    )]
    Drift(Vec<Drift>),
    #[error(
        "nothing was changed, because of these hazards:\n{}{}\nTo go ahead, add: {}",
        hazards.iter().join("\n"),
        drain_advice(hazards),
        needed.iter().map(|pattern| format!("--allow {}", shell_word(&pattern.to_string()))).join(" ")
    )]
    Hazards { hazards: Vec<Hazard>, needed: Vec<Pattern>, unused: Vec<Pattern> },
    #[error("nothing was changed, as the metrics of {instance} cannot be read: {cause}")]
    Unwatchable { instance: String, cause: NoMetrics },
    #[error(
        "nothing was changed: with no metrics and no KILL trigger on time, nothing tells when {} is drained\n\
         Pass --metrics auto, or give each HiveServer2's /jmx with --metrics or in the environment, or say how long a query can run with --drain-wait.",
        .0.iter().map(|pool| format!("`{pool}`")).join(", ")
    )]
    EndlessWait(Vec<String>),
    #[error("nothing was changed: {0}")]
    Crash(BreaksManager),
    #[error(
        "nothing was changed: {instance} has not loaded the active plan, and the first stage would kill the queries in its pool `{pool}`\n\
         Run this again when they have ended. To go ahead, add: --allow {}",
        shell_word(&format!("kills-queries:{pool}"))
    )]
    Lagging { instance: String, pool: String },
}

/// The stages start from the metastore's plan. An instance that a change has not reached has other pools.
fn check_lag(first: &Migration, reading: &Scrape, allow: &[Pattern]) -> Result<(), Blocked> {
    let slots = |plan: Option<&StoredPlan>, path: &str| {
        plan.and_then(|plan| plan.pools.get(path)).map_or(0, |pool| i64::from(pool.parallelism))
    };
    let Ok(metrics) = &reading.metrics else { return Ok(()) };
    for (path, load) in &metrics.pools {
        let planned = slots(first.active_before(), path);
        let is_of_older_plan = planned == 0 || load.parallelism.is_some_and(|own| own != planned);
        let room = slots(first.active_after(), path);
        let is_over_room = load.running.is_some_and(|running| running > room);
        let is_allowed =
            allow.iter().any(|allowed| allowed.matches(HazardKind::KillsQueries, path));
        if is_of_older_plan && is_over_room && !is_allowed {
            return Err(Blocked::Lagging {
                instance: reading.instance.clone(),
                pool: path.clone(),
            });
        }
    }
    Ok(())
}

/// Whether a drain can keep its promise: no instance is behind its stages, and each wait can come to an end.
pub(crate) fn check_can_drain(
    script: &Script,
    instances: &mut Instances<'_>,
    times: DrainTimes,
    allow: &[Pattern],
) -> Result<(), Blocked> {
    let Some(first) = script.stages.first() else { return Ok(()) };
    let readings = instances.read_metrics();
    for reading in &readings {
        check_lag(&first.migration, reading, allow)?;
    }
    let waits = script.stages.iter().flat_map(Stage::waits).collect_vec();
    if waits.is_empty() || times.wait.is_some() {
        return Ok(());
    }
    for Scrape { instance, metrics } in &readings {
        if let Err(cause) = metrics
            && *cause != NoMetrics::NotGiven
        {
            return Err(Blocked::Unwatchable { instance: instance.clone(), cause: cause.clone() });
        }
    }
    if readings.iter().all(Scrape::is_given) {
        return Ok(());
    }
    let endless = waits.iter().filter(|wait| wait.kill_limit.is_none());
    let endless = endless.map(|wait| wait.pool.clone()).collect_vec();
    if endless.is_empty() { Ok(()) } else { Err(Blocked::EndlessWait(endless)) }
}

impl Gate<'_> {
    pub(crate) fn check(&self, script: &Script, plans: &[Plan]) -> Result<(), Blocked> {
        let migration = &script.migration;
        let is_declared = |name: &str| plans.iter().any(|plan| *plan.name == name);
        if script.options.reload && !active_plan(&migration.after).is_some_and(is_declared) {
            return Err(Blocked::NothingToReload);
        }
        if migration.steps.is_empty() {
            return Ok(());
        }
        if let Some(cause) = script.dump.as_ref().and_then(|dump| breaks_manager(dump, migration)) {
            return Err(Blocked::Crash(cause));
        }
        let has_own_plans = !migration.before.contains_key("main")
            && migration.before.keys().any(|name| !is_copy(name));
        if has_own_plans && let Some(path) = &script.scope.example {
            return Err(Blocked::Example(path.clone()));
        }
        if let Some(base) = self.base {
            let namespace = script.options.namespace.as_deref();
            base.tells_about(namespace, migration.changed_plans())
                .map_err(Blocked::IncompleteBase)?;
            let goals = plans.iter().map(Goal::declared).collect_vec();
            let drifts = drift(migration, &base.plans(namespace), &goals, &script.strategy);
            if !drifts.is_empty() {
                return Err(Blocked::Drift(drifts));
            }
        }
        self.check_hazards(&migration.hazards().collect_vec())
    }

    fn check_hazards(&self, all: &[&Hazard]) -> Result<(), Blocked> {
        let gated = all
            .iter()
            .copied()
            .filter(|hazard| !hazard.if_active && hazard.kind().needs_allowing());
        let hazards = gated
            .filter(|hazard| !hazard.names_beyond(self.allow).is_empty())
            .cloned()
            .collect_vec();
        if hazards.is_empty() {
            return Ok(());
        }
        let needed = hazards.iter().flat_map(|hazard| {
            let names = hazard.names_beyond(self.allow).into_iter();
            names.map(|name| Pattern { kind: hazard.kind(), name: Some(name.to_owned()) })
        });
        let is_used = |pattern: &Pattern| {
            all.iter().any(|hazard| hazard.matches_any(std::slice::from_ref(pattern)))
        };
        let unused = self.allow.iter().filter(|pattern| !is_used(pattern)).cloned().collect();
        Err(Blocked::Hazards {
            needed: needed.unique_by(ToString::to_string).collect(),
            hazards,
            unused,
        })
    }
}
