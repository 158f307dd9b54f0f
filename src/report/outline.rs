//! A plan in the terms that `show` prints, which are also its JSON.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::JSON_VERSION;
use crate::hive::names::parent;
use crate::hive::shares::shares;
use crate::hive::stored::{EntityType, Policy, Status};
use crate::hive::trigger::Action;
use crate::plan::Plan;
use crate::plan::units::readable_condition;
use crate::text::source::Spanned;

/// The output of `hiveplan show --format json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan show")]
pub(crate) struct Outline {
    /// Fields are only ever added under one version.
    version: u32,
    pub name: String,
    pub description: Option<String>,
    pub status: Status,
    pub default_pool: Option<String>,
    /// The sum of all pools' parallelism.
    pub tez_ams: i64,
    /// As written, each parent before its children.
    pub pools: Vec<PoolOutline>,
    /// What applies to queries outside every pool.
    pub unmanaged: Occupants,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Pool")]
pub(crate) struct PoolOutline {
    pub path: String,
    pub parent: Option<String>,
    /// Of the parent.
    fraction: f64,
    /// Of the cluster, with the pool's descendants.
    pub share: f64,
    /// Of the cluster, for the pool's own queries.
    pub kept_share: f64,
    pub parallelism: i32,
    pub policy: &'static str,
    /// Of the cluster, for each query when all slots are taken. Under `fifo`, for the oldest; the others get none.
    pub share_per_query: f64,
    #[serde(flatten)]
    pub occupants: Occupants,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Occupants {
    pub triggers: Vec<TriggerOutline>,
    pub mappings: Vec<MappingOutline>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Trigger")]
pub(crate) struct TriggerOutline {
    pub name: String,
    /// With a readable unit.
    pub when: String,
    counter: String,
    /// Milliseconds, bytes or a count.
    limit: i64,
    /// Null for a trigger that kills.
    pub move_to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Mapping")]
pub(crate) struct MappingOutline {
    pub kind: EntityType,
    pub name: String,
    pub order: i32,
}

impl TriggerOutline {
    pub(super) fn list(plan: &Plan, names: &[Spanned<String>]) -> Vec<Self> {
        let triggers = names.iter().map(|name| {
            let trigger = &plan.triggers[&name.value];
            Self {
                name: name.value.clone(),
                when: readable_condition(&trigger.condition),
                counter: trigger.condition.counter.name.clone(),
                limit: trigger.condition.limit,
                move_to: if let Action::MoveTo(path) = &*trigger.action {
                    Some(path.clone())
                } else {
                    None
                },
            }
        });
        triggers.collect()
    }
}

impl fmt::Display for TriggerOutline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let action =
            self.move_to.as_ref().map_or("kill".to_owned(), |path| format!("move to {path}"));
        write!(f, "{}: when {}, {action}", self.name, self.when)
    }
}

impl Outline {
    pub(crate) fn of(plan: &Plan) -> Self {
        let stored = plan.lower();
        let shares = shares(&stored);
        let mut mapped: BTreeMap<Option<&str>, Vec<MappingOutline>> = BTreeMap::new();
        for group in &plan.mappings {
            let names = group.entities.iter().map(|entity| MappingOutline {
                kind: entity.kind,
                name: entity.name.clone(),
                order: group.order,
            });
            mapped.entry(group.pool.as_deref()).or_default().extend(names);
        }
        let mut occupants = |place, triggers| Occupants {
            triggers: TriggerOutline::list(plan, triggers),
            mappings: mapped.remove(&place).unwrap_or_default(),
        };
        let unmanaged = occupants(None, &plan.unmanaged_triggers);
        // Products of doubles have noise in their last digits.
        let tidy = |share: f64| (share * 1e12).round() / 1e12;
        let pools = plan.pools.iter().map(|(path, pool)| {
            let (share, policy) = (shares[path.as_str()], pool.policy.unwrap_or(Policy::Fair));
            let sharers = if policy == Policy::Fair { *pool.parallelism } else { 1 };
            PoolOutline {
                path: path.clone(),
                parent: parent(path).map(str::to_owned),
                fraction: stored.pools[path].fraction,
                share: tidy(share.whole),
                kept_share: tidy(share.kept),
                parallelism: *pool.parallelism,
                policy: policy.word(),
                share_per_query: tidy(share.kept / f64::from(sharers)),
                occupants: occupants(Some(path), &pool.triggers),
            }
        });
        Self {
            version: JSON_VERSION,
            name: plan.name.value.clone(),
            description: plan.notes.description.clone(),
            status: plan.status,
            default_pool: stored.default_pool.clone(),
            tez_ams: stored.total_parallelism(),
            pools: pools.collect(),
            unmanaged,
        }
    }
}
