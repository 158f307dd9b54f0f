//! The triggers of an interim plan: none sends a query into a draining pool, or kills one that would have lived.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Twins, unused};
use crate::hive::stored::{StoredPlan, StoredTrigger, remapped};
use crate::hive::trigger::{Action, Condition, CounterKind};

type Meaning<'a> = (&'a String, Condition, Action);

/// The readable triggers of a pool.
fn rules<'a>(plan: &'a StoredPlan, path: &str) -> Vec<Meaning<'a>> {
    let names = plan.pools.get(path).into_iter().flat_map(|pool| &pool.triggers);
    let rule = |name| {
        let (condition, action) = plan.triggers.get(name)?.meaning()?;
        Some((name, condition, action))
    };
    names.filter_map(rule).collect()
}

/// Whether one of the rules kills a query that passes the limit.
fn kills_by(rules: &[Meaning<'_>], limit: &Condition) -> bool {
    rules.iter().any(|(_, own, action)| {
        *action == Action::Kill && own.counter == limit.counter && own.limit <= limit.limit
    })
}

pub(super) fn redirect(plan: &mut StoredPlan, twins: &Twins) {
    for trigger in plan.triggers.values_mut() {
        if let Some((_, Action::MoveTo(target))) = trigger.meaning()
            && let Some(twin) = twins.get(&target)
        {
            trigger.action = Action::MoveTo(twin.clone()).to_string();
        }
    }
}

/// Gives the draining pools the triggers that they have in `live`.
///
/// A MOVE into a full pool kills. So a MOVE is left out if its target is draining too, or may be fuller than
/// it was. The query then stays, and so a KILL that the move would have saved it from is left out as well.
pub(super) fn carry_over(plan: &mut StoredPlan, live: &StoredPlan, draining: &BTreeSet<&String>) {
    let busier = busier_pools(live, plan);
    let is_unsafe = |target: &String| {
        let may_be_fuller = match &busier {
            Busier::Any => true,
            Busier::Only(pools) => pools.contains(target),
        };
        draining.contains(target) || !live.pools.contains_key(target) || may_be_fuller
    };
    for &path in draining {
        let own = rules(live, path);
        // Each with its condition, and the rules of its target.
        let mut lost_moves = Vec::new();
        for (_, condition, action) in &own {
            // A MOVE to its own pool, or to none, has never saved a query.
            if let Action::MoveTo(target) = action
                && is_unsafe(target)
                && target != path
                && live.pools.contains_key(target)
            {
                lost_moves.push((condition, rules(live, target)));
            }
        }
        for (name, limit, action) in &own {
            let is_kept = match action {
                Action::MoveTo(target) => !is_unsafe(target),
                Action::Kill => lost_moves.iter().all(|(moved_at, rules_there)| {
                    let fires_first =
                        limit.counter == moved_at.counter && limit.limit <= moved_at.limit;
                    fires_first || kills_by(rules_there, limit)
                }),
            };
            if is_kept {
                attach(plan, path, name, &live.triggers[*name]);
            }
        }
    }
}

/// The pools that get traffic which they did not have.
enum Busier {
    Any,
    Only(BTreeSet<String>),
}

fn busier_pools(live: &StoredPlan, plan: &StoredPlan) -> Busier {
    let mut pools = BTreeSet::new();
    for entity in remapped(live, plan) {
        // With no mapping, or another order, one of the query's other names may decide.
        let Some(new) = plan.mappings.get(entity) else { return Busier::Any };
        if live.mappings.get(entity).is_some_and(|old| !old.has_order_of(new)) {
            return Busier::Any;
        }
        pools.extend(new.pool.clone());
    }
    if plan.default_pool != live.default_pool {
        pools.extend(plan.default_pool.clone());
    }
    Busier::Only(pools)
}

/// The wanted plan may have the name for another trigger.
fn attach(plan: &mut StoredPlan, path: &str, name: &str, trigger: &StoredTrigger) {
    let is_other =
        |name: &str| plan.triggers.get(name).is_some_and(|own| !own.means_the_same(trigger));
    let name = if is_other(name) {
        unused(&format!("{name:.50}_draining"), is_other)
    } else {
        name.to_owned()
    };
    plan.triggers.entry(name.clone()).or_insert_with(|| trigger.clone());
    plan.pools.entry(path.to_owned()).or_default().triggers.insert(name);
}

/// Whether the pool has a MOVE in `wanted` that it lacks in `plan`.
pub(super) fn gains_move(plan: &StoredPlan, wanted: &StoredPlan, path: &str) -> bool {
    let kept = rules(plan, path);
    rules(wanted, path).iter().any(|(_, condition, action)| {
        *action != Action::Kill
            && !kept.iter().any(|(_, at, does)| at == condition && does == action)
    })
}

pub(super) fn kill_limit(plan: &StoredPlan, path: &str) -> Option<Duration> {
    let limits = rules(plan, path).into_iter().filter(|(_, condition, action)| {
        *action == Action::Kill && condition.counter.kind == CounterKind::Time
    });
    limits.map(|(_, condition, _)| Duration::from_millis(condition.limit.unsigned_abs())).min()
}
