//! The triggers of a new plan that reach queries which are already running.

use std::collections::{BTreeMap, BTreeSet};

use super::effect::Effect;
use crate::hive::stored::StoredPlan;
use crate::hive::trigger::{Action, Condition, Counter};
use crate::plan::units::readable_condition;

type Limits<'a> = BTreeMap<Option<&'a str>, Vec<(&'a str, Condition, Action)>>;

/// The readable triggers of each pool, and of unmanaged queries.
fn rules(plan: &StoredPlan) -> Limits<'_> {
    let meanings: BTreeMap<&String, _> = plan
        .triggers
        .iter()
        .filter_map(|(name, trigger)| Some((name, trigger.meaning()?)))
        .collect();
    let rule = |name| {
        meanings
            .get_key_value(name)
            .map(|(name, (condition, action))| (name.as_str(), condition.clone(), action.clone()))
    };
    plan.attachments()
        .map(|(place, names)| (place, names.iter().filter_map(rule).collect()))
        .collect()
}

/// Where running queries may report `counter`: a query reports only what one of its pools has watched.
fn reporting<'a>(rules: &Limits<'a>, counter: &Counter) -> BTreeSet<Option<&'a str>> {
    let watching = rules
        .iter()
        .filter(|(_, rules)| rules.iter().any(|(_, condition, _)| condition.counter == *counter));
    let mut pending: Vec<Option<&str>> = watching.map(|(&place, _)| place).collect();
    let paths: BTreeSet<&str> = rules.keys().flatten().copied().collect();
    let mut found = BTreeSet::new();
    while let Some(place) = pending.pop() {
        if found.insert(place) && place.is_some() {
            pending.extend(rules[&place].iter().filter_map(|(_, _, action)| match action {
                Action::MoveTo(target) => paths.get(target.as_str()).map(|&path| Some(path)),
                Action::Kill => None,
            }));
        }
    }
    found
}

pub(super) fn tightened_limits(old: &StoredPlan, new: &StoredPlan) -> Vec<Effect> {
    let before = rules(old);
    let mut reported: BTreeMap<Counter, BTreeSet<Option<&str>>> = BTreeMap::new();
    let mut found = Vec::new();
    for (place, rules) in rules(new) {
        let Some(earlier) = before.get(&place) else { continue };
        for (name, condition, action) in rules {
            // A query past an earlier MOVE limit has left, but one below it may now meet a KILL.
            let is_covered = earlier.iter().any(|(_, old, old_action)| {
                old.counter == condition.counter
                    && old.limit <= condition.limit
                    && (action != Action::Kill || *old_action == Action::Kill)
            });
            let moves_to = match (action, place) {
                (Action::Kill, _) => None,
                (Action::MoveTo(target), Some(_)) => Some(target),
                (Action::MoveTo(_), None) => continue,
            };
            if !is_covered
                && reported
                    .entry(condition.counter.clone())
                    .or_insert_with_key(|counter| reporting(&before, counter))
                    .contains(&place)
            {
                let (pool, trigger) = (place.map(str::to_owned), name.to_owned());
                found.push(Effect::LimitTightened {
                    pool,
                    trigger,
                    condition: readable_condition(&condition),
                    moves_to,
                });
            }
        }
    }
    found
}
