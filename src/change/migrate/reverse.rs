//! The migration that undoes another.

use std::collections::BTreeMap;

use super::end_state::EndState;
use super::{Bug, Goal, Migration, Strategy, carry_out, migrate};
use crate::hive::names::normalize;
use crate::hive::stored::{Plans, StoredPlan, active_plan};
use crate::hive::trigger::{Action, Condition};
use crate::hive::validation::flaws;
use crate::hive::writable::is_nameable;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Irreversible {
    #[error("there is no way back to the dumped plan `{plan}`, which is invalid: {cause}")]
    Invalid { plan: String, cause: String },
    #[error("there is no way back to plan `{0}`, which the dump lists but does not show")]
    Unshown(String),
    #[error("there is no way back to plan `{0}`, which no statement can name through Beeline")]
    Unnameable(String),
    #[error(transparent)]
    Bug(#[from] Bug),
}

/// From the state that `forward` leaves back to the one it started from, statuses included.
pub(crate) fn reverse(forward: &Migration, strategy: &Strategy) -> Result<Migration, Irreversible> {
    let strategy = Strategy {
        server: strategy.server,
        tries_names: false,
        prune: false,
        keep_old: None,
        reload: false,
        supervised: None,
        end: None,
    };
    let (before, after) = (&forward.before, &forward.after);
    let mut changed = forward.changed_plans();
    // The plan that was active may be a copy, after a rollback by hand.
    changed.extend(
        active_plan(before)
            .filter(|&name| active_plan(after) != Some(name) && !changed.contains(&name)),
    );
    let (restored, created): (Vec<&str>, Vec<&str>) =
        changed.into_iter().partition(|name| before.contains_key(*name));
    for &name in &restored {
        check_restorable(name, &before[name], after.get(name), &strategy)?;
    }
    let goals: Vec<Goal<'_>> =
        restored.into_iter().map(|name| Goal::stored(name, &before[name])).collect();
    let end = EndState {
        active: active_plan(before).map(str::to_owned),
        predecessors: BTreeMap::new(),
        dropped: created.into_iter().map(str::to_owned).collect(),
    };
    let migration = carry_out(after.clone(), &goals, &end, &strategy)?;
    Ok(Migration { notes: Vec::new(), ..migration })
}

/// Whether statements can take a plan from `now` back to `old`.
pub(super) fn check_restorable(
    name: &str,
    old: &StoredPlan,
    now: Option<&StoredPlan>,
    strategy: &Strategy,
) -> Result<(), Irreversible> {
    if !is_nameable(name) {
        return Err(Irreversible::Unnameable(name.to_owned()));
    }
    if now.is_some_and(|now| now.means_the_same(old)) {
        return Ok(());
    }
    match fault(name, old, strategy) {
        Some(cause) => Err(Irreversible::Invalid { plan: name.to_owned(), cause }),
        None => Ok(()),
    }
}

/// Why statements could not build this plan and put it live.
fn fault(name: &str, plan: &StoredPlan, strategy: &Strategy) -> Option<String> {
    let target = strategy.server.target;
    let unreadable = plan.triggers.iter().find(|(_, trigger)| {
        Condition::read(&trigger.expression, target).is_err()
            || Action::read(&trigger.action, target).is_none()
    });
    let lost = plan.pools.keys().find(|path| normalize(path) != **path);
    (flaws(plan, target).first().map(ToString::to_string))
        .or(unreadable.map(|(name, _)| format!("Hive cannot read trigger `{name}`")))
        .or(lost.map(|path| format!("pool `{path}` has capitals, so no statement can reach it")))
        .or_else(|| {
            let Bug(cause) = migrate(Plans::new(), &[Goal::stored(name, plan)], strategy).err()?;
            Some(format!("no statements build it ({cause})"))
        })
}
