//! `route`: which pool a query gets, and why.

pub(crate) use crate::hive::routing::AnyPool;
use crate::hive::routing::{self, Query};
use crate::hive::stored::EntityType;
use crate::plan::Plan;
use crate::report;

pub(crate) struct Routed {
    pub text: String,
    pub json: String,
    /// Why the server's answer may be another.
    pub note: Option<String>,
}

pub(crate) fn route(plan: &Plan, query: &Query, any_pool: AnyPool) -> Routed {
    let stored = plan.lower();
    let route = routing::route(&stored, query, any_pool);
    let groups = stored.mappings.keys().filter(|entity| entity.kind == EntityType::Group);
    let groups: Vec<&str> = groups.map(|entity| entity.name.as_str()).collect();
    let note = if query.groups.is_empty() && !groups.is_empty() {
        Some(report::route::no_groups_given(&groups))
    } else {
        None
    };
    Routed {
        text: report::route::text(plan, query, &route),
        json: report::route::json(plan, query, &route),
        note,
    }
}
