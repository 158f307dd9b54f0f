//! What the readers of SHOW's two forms share.

use super::table::broken;
use crate::hive::names::{UNMANAGED_QUERIES, UNUSED_TRIGGERS};
use crate::hive::stored::{Entity, Mapping, StoredPlan, StoredTrigger};
use crate::text::diagnostic::Finding;
use crate::text::source::Span;

/// SHOW lists two places that are not pools among the root pools.
pub(super) fn is_pool(path: &str) -> bool {
    ![UNMANAGED_QUERIES, UNUSED_TRIGGERS].contains(&path)
}

pub(super) fn add_trigger(plan: &mut StoredPlan, place: &str, name: &str, trigger: StoredTrigger) {
    plan.triggers.insert(name.to_owned(), trigger);
    if let Some(pool) = plan.pools.get_mut(place) {
        pool.triggers.insert(name.to_owned());
    } else if place == UNMANAGED_QUERIES {
        plan.unmanaged_triggers.insert(name.to_owned());
    }
}

pub(super) fn add_mapping(plan: &mut StoredPlan, place: &str, entity: Entity) {
    plan.mappings
        .insert(entity, Mapping { pool: is_pool(place).then(|| place.to_owned()), order: None });
}

pub(super) fn unreadable(span: &Span, cause: &str) -> Finding {
    broken(span, format!("this is not what SHOW RESOURCE PLAN prints: {cause}"))
        .help(super::WHOLE_DUMP)
}
