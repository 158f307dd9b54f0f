//! A valid plan as the metastore will hold it.

use rust_decimal::Decimal;

use super::Plan;
use crate::hive::stored::{Mapping, StoredPlan, StoredPool, StoredTrigger};
use crate::text::source::Spanned;

impl Plan {
    pub(crate) fn lower(&self) -> StoredPlan {
        let names =
            |names: &[Spanned<String>]| names.iter().map(|name| name.value.clone()).collect();
        let pools = self.pools.iter().map(|(path, pool)| {
            let stored = StoredPool {
                fraction: to_double(*pool.fraction),
                parallelism: *pool.parallelism,
                policy: pool.policy.map(|policy| policy.word().to_owned()),
                triggers: names(&pool.triggers),
            };
            (path.clone(), stored)
        });
        let triggers = self.triggers.iter().map(|(name, trigger)| {
            (name.clone(), StoredTrigger::new(&trigger.condition, &trigger.action))
        });
        let mappings = self.mappings.iter().flat_map(|group| {
            let mapping = Mapping { pool: group.pool.clone(), order: Some(group.order) };
            group.entities.iter().map(move |entity| (entity.value.clone(), mapping.clone()))
        });
        StoredPlan {
            status: self.status,
            parallelism: self.parallelism.as_deref().copied(),
            default_pool: self.default_pool.as_deref().cloned(),
            pools: pools.collect(),
            triggers: triggers.collect(),
            unmanaged_triggers: names(&self.unmanaged_triggers),
            mappings: mappings.collect(),
        }
    }
}

/// By way of text, which rounds as Java's `parseDouble` does. `Decimal::to_f64` can be one bit off.
pub(crate) fn to_double(fraction: Decimal) -> f64 {
    fraction.to_string().parse().unwrap_or(f64::NAN)
}
