//! Making each HiveServer2 load the active plan. A statement reaches only the one that runs it.

use crate::change::migrate::Script;
use crate::connect::instances::Instance;
use crate::connect::server::ServerError;
use crate::hive::hiveql::print;
use crate::hive::metastore::ServerTraits;
use crate::hive::names::{IDLE_STAGE, IMPLICIT_POOL, OldCopy, stage_plan};
use crate::hive::statement::{Edit, Origin, Statement};
use crate::hive::stored::{Plans, Status, active_plan, is_same};

#[derive(Debug, thiserror::Error)]
pub(crate) enum NotLoaded {
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(
        "it sees another active plan, so it has another metastore or namespace, or somebody else is changing plans"
    )]
    OtherPlans,
}

/// The instance's plans, if the active one is that of `expected`.
pub(super) fn check_sees(
    instance: &mut Instance<'_>,
    expected: &Plans,
    script: &Script,
) -> Result<Plans, NotLoaded> {
    let plans = instance.plans(script.options.namespace.as_deref())?;
    let name = active_plan(expected);
    let is_expected = active_plan(&plans) == name
        && name.is_none_or(|name| is_same(plans.get(name), expected.get(name)));
    if is_expected { Ok(plans) } else { Err(NotLoaded::OtherPlans) }
}

/// `copy` is a free name.
pub(super) fn load(
    instance: &mut Instance<'_>,
    expected: &Plans,
    copy: &str,
    preamble: &[String],
    script: &Script,
) -> Result<(), NotLoaded> {
    let before = check_sees(instance, expected, script)?;
    let Some(active) = active_plan(expected) else {
        // If the run is cut off while this is active, the next takes it for a stage towards a disabled plan.
        let disabled = expected
            .iter()
            .find(|(name, plan)| plan.status == Status::Disabled && script.declares(name));
        let copy = &stage_plan(disabled.map_or("none", |(name, _)| name), IDLE_STAGE);
        let leftover = before.contains_key(copy).then(|| drop_plan(copy));
        let statements = leftover.into_iter().chain(switch_off(copy, script.strategy.server));
        return Ok(run(instance, preamble, statements)?);
    };
    // Hive does nothing for an ACTIVATE of the active plan.
    let swap = [
        create(copy, Origin::Like(active.to_owned())),
        Statement::Enable(copy.to_owned()),
        Statement::Replace { plan: Some(active.to_owned()), with: copy.to_owned() },
    ];
    run(instance, preamble, swap)?;
    // The swap leaves an `_old_` copy that is the same as the plan, and would push the real ones out.
    let after = check_sees(instance, expected, script)?;
    let new_copies = after.keys().filter(|name| {
        !before.contains_key(*name) && OldCopy::parse(name).is_some_and(|old| old.plan == active)
    });
    Ok(run(instance, preamble, new_copies.map(|name| drop_plan(name)))?)
}

/// DISABLE WORKLOAD MANAGEMENT needs an active plan, so one that takes no query is activated for it.
fn switch_off(copy: &str, server: ServerTraits) -> Vec<Statement> {
    let name = || copy.to_owned();
    // A plan with no pools would crash the workload manager.
    let edit = if server.implicit_pool {
        Edit::UnsetPlan { parallelism: false, default_pool: true }
    } else {
        Edit::CreatePool {
            path: IMPLICIT_POOL.to_owned(),
            fraction: 1.0,
            parallelism: 1,
            policy: None,
        }
    };
    [create(copy, Origin::Fresh { parallelism: None }), Statement::Edit { plan: name(), edit }]
        .into_iter()
        .chain([Statement::Activate { name: name(), enable: true, replace: false }])
        .chain([Statement::DisableWorkloadManagement, drop_plan(copy)])
        .collect()
}

pub(super) fn create(name: &str, origin: Origin) -> Statement {
    Statement::CreatePlan { name: name.to_owned(), if_not_exists: false, origin }
}

pub(super) fn drop_plan(name: &str) -> Statement {
    Statement::DropPlan { name: name.to_owned(), if_exists: false }
}

pub(super) fn run(
    instance: &mut Instance<'_>,
    preamble: &[String],
    statements: impl IntoIterator<Item = Statement>,
) -> Result<(), ServerError> {
    let printed: Result<Vec<String>, _> = statements.into_iter().map(|each| print(&each)).collect();
    instance.run(preamble, &printed.map_err(ServerError::refused)?, &mut || {})
}
