//! Hive's own validation (`ObjectStore.getResourcePlanErrors`), run by ENABLE and VALIDATE.

use std::collections::BTreeMap;

use super::names::parent;
use super::stored::StoredPlan;
use super::version::{Target, Version};

/// Why Hive calls a plan invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("its root pools sum to {}, not 1", tidy(*.0))]
    RootSum(f64),
    #[error("the children of `{pool}` sum to {}, which is too much for {version}", tidy(*.sum))]
    ChildrenSum { pool: String, sum: f64, version: Version },
    #[error("pool `{0}` has a parallelism below 1")]
    NoSlots(String),
    #[error("pool `{0}` has an unknown policy")]
    Policy(String),
    #[error("its pools' parallelism sums to {total}, above the plan's {limit}")]
    ParallelismSum { total: i64, limit: i32 },
    #[error("pool `{0}` has children but does not exist")]
    MissingParent(String),
}

/// Hides the noise of adding doubles.
fn tidy(sum: f64) -> f64 {
    (sum * 1e12).round() / 1e12
}

pub(crate) fn root_sum_holds(sum: f64, version: Version) -> bool {
    let tolerance = match version {
        Version::Hive3 => 0.001,
        Version::Hive4 => 0.000_01,
    };
    (1.0 - sum).abs() <= tolerance
}

pub(crate) fn children_sum_holds(sum: f64, version: Version) -> bool {
    match version {
        Version::Hive3 => sum < 1.0,
        Version::Hive4 => sum - 1.0 <= 0.000_01,
    }
}

pub(crate) fn flaws(plan: &StoredPlan, target: Target) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    let mut sums: BTreeMap<Option<&str>, f64> = BTreeMap::new();
    for (path, pool) in &plan.pools {
        *sums.entry(parent(path)).or_default() += pool.fraction;
        if pool.parallelism < 1 {
            flaws.push(Flaw::NoSlots(path.clone()));
        }
        if pool.scheduling().is_none() {
            flaws.push(Flaw::Policy(path.clone()));
        }
    }
    let total = plan.total_parallelism();
    if let Some(limit) = plan.parallelism.filter(|&limit| i64::from(limit) < total) {
        flaws.push(Flaw::ParallelismSum { total, limit });
    }
    for (parent, sum) in sums {
        let Some(pool) = parent else {
            if !target.versions().all(|version| root_sum_holds(sum, version)) {
                flaws.push(Flaw::RootSum(sum));
            }
            continue;
        };
        if !plan.pools.contains_key(pool) {
            flaws.push(Flaw::MissingParent(pool.to_owned()));
        }
        if let Some(version) = target.versions().find(|&version| !children_sum_holds(sum, version))
        {
            flaws.push(Flaw::ChildrenSum { pool: pool.to_owned(), sum, version });
        }
    }
    flaws
}
