//! How fractions become shares of the cluster (`WorkloadManager`).

use std::collections::BTreeMap;

use super::names::parent;
use super::stored::StoredPlan;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    /// With the pool's descendants.
    pub whole: f64,
    /// What the pool's own queries get, once its children have theirs.
    pub kept: f64,
}

pub(crate) fn shares(plan: &StoredPlan) -> BTreeMap<&str, Share> {
    let mut shares: BTreeMap<&str, Share> = BTreeMap::new();
    for (path, pool) in &plan.pools {
        let mut whole = pool.fraction;
        if let Some(parent) = parent(path).and_then(|parent| shares.get_mut(parent)) {
            whole *= parent.whole;
            parent.kept = (parent.kept - whole).max(0.0);
        }
        shares.insert(path, Share { whole, kept: whole });
    }
    shares
}

/// A share as people read it: `70%`, `33.33%`, `0.0045%`.
pub(crate) fn percent(share: f64) -> String {
    let places = if share < 0.001 { 4 } else { 2 };
    let digits = format!("{:.places$}", share * 100.0);
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}
