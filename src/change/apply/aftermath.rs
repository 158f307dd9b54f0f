//! In what state a run that stopped has left the server.

use crate::change::drain::is_interim;
use crate::change::migrate::Migration;
use crate::hive::names::working_copy_of;
use crate::hive::stored::{Plans, Status, StoredPlan, active_plan, is_same};

/// One line for the active plan, then one for each other plan that the migration is about.
pub(super) fn aftermath(migration: &Migration, now: &Plans) -> Vec<String> {
    let nothing = StoredPlan::default();
    let wanted = migration.active_after().unwrap_or(&nothing);
    let state = |name: &str| {
        let (before, plan, after) =
            (migration.before.get(name), now.get(name), migration.after.get(name));
        let has_contents_of = |other: Option<_>| {
            plan.zip(other).is_some_and(|(plan, other)| plan.means_the_same(other))
        };
        match plan {
            _ if is_same(plan, after) => "is as wanted",
            Some(plan) if plan.status == Status::Active && is_interim(plan, wanted) => {
                "is a stage of the drain: valid, with the wanted routing, and with the pools that still have to drain"
            }
            _ if is_same(plan, before) => "is unchanged",
            None => "is gone",
            Some(_) if has_contents_of(after) => {
                "has the wanted contents, but not yet the wanted status"
            }
            Some(_) if has_contents_of(before) => "has its old contents",
            Some(plan) if plan.status == Status::Disabled => {
                "is part-way edited, and DISABLED, so it is not in use"
            }
            Some(_) => "is neither the old nor the wanted one: somebody else has changed it",
        }
    };
    let active = active_plan(now);
    let first = active.map_or("no plan is active".to_owned(), |name| {
        format!("the active plan is `{name}`, and it {}", state(name))
    });
    let others = migration.changed_plans().into_iter().filter(|&name| Some(name) != active);
    let others = others.map(|name| {
        format!(
            "plan `{name}` {}",
            if now.contains_key(name) || migration.before.contains_key(name) {
                state(name)
            } else {
                "is not created yet"
            }
        )
    });
    let copies = now.keys().filter(|name| working_copy_of(name).is_some());
    let copies = copies.map(|name| {
        format!("the working copy `{name}` is left; it is not in use, and the next run drops it")
    });
    std::iter::once(first).chain(others).chain(copies).collect()
}
