//! `route`: which pool a query gets, and why.

use crate::hive::routing::{self, Query};
use crate::hive::stored::EntityType;
use crate::plan::Plan;
use crate::report;

/// The server's `hive.server2.wm.allow.any.pool.via.jdbc`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AnyPool {
    Allowed,
    Denied,
}

pub(crate) struct Routed {
    pub text: String,
    pub json: String,
    /// Why the server's answer may be another.
    pub note: Option<String>,
}

pub(crate) fn route(plan: &Plan, query: &Query, any_pool: AnyPool) -> Routed {
    let stored = plan.lower();
    let route = routing::route(&stored, query, any_pool == AnyPool::Allowed);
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
