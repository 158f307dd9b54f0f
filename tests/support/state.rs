//! Plans as sets of facts, from a tsv2 dump or from a spec. It shares no code with the product.

use std::collections::{BTreeMap, BTreeSet};

use super::spec::Spec;

pub(crate) type Facts = BTreeSet<String>;

/// Conditions as Hive takes them, and what they mean by tests/data/trigger-cases.tsv.
pub(crate) const CONDITIONS: [(&str, &str); 6] = [
    ("ELAPSED_TIME > 10000", "ELAPSED_TIME > 10000"),
    ("elapsed_time > '10s'", "ELAPSED_TIME > 10000"),
    ("ELAPSED_TIME > '2 hours'", "ELAPSED_TIME > 7200000"),
    ("HDFS_BYTES_READ > '10GB'", "HDFS_BYTES_READ > 10737418240"),
    ("dag_total_tasks > 100", "DAG_TOTAL_TASKS > 100"),
    ("CREATED_FILES > 100", "CREATED_FILES > 100"),
];

pub(crate) fn meaning(condition: &str) -> &str {
    CONDITIONS
        .iter()
        .find(|(written, _)| *written == condition)
        .map_or(condition, |(_, meant)| meant)
}

/// Each table's name and its rows, without the namespace.
pub(crate) fn rows(dump: &str) -> Vec<(&str, Vec<&str>)> {
    let (mut table, mut has_namespace, mut rows) = ("", false, Vec::new());
    for line in dump.lines().filter(|line| line.contains('\t')) {
        let mut cells: Vec<&str> = line.split('\t').collect();
        if line.starts_with("wm_") {
            (table, has_namespace) =
                (cells[0].split('.').next().unwrap(), cells[1].split('.').nth(1) == Some("ns"));
        } else {
            if has_namespace {
                cells.remove(1);
            }
            rows.push((table, cells));
        }
    }
    rows
}

/// Every plan but the `_old_` copies.
pub(crate) fn of_dump(dump: &str) -> BTreeMap<String, Facts> {
    let mut plans: BTreeMap<String, Facts> = BTreeMap::new();
    for (table, cells) in rows(dump).into_iter().filter(|(_, cells)| !cells[0].contains("_old_")) {
        let facts = match (table, &cells[1..]) {
            ("wm_resourceplans", [status, slots, pool]) => {
                vec![
                    format!("status {status}"),
                    format!("limit {}", slots.replace("NULL", "0")),
                    format!("default {pool}"),
                ]
            }
            ("wm_pools", [path, fraction, slots, policy]) => {
                vec![format!(
                    "pool {path} {} {slots} {}",
                    fraction.parse::<f64>().unwrap(),
                    policy.eq_ignore_ascii_case("fifo")
                )]
            }
            ("wm_triggers", [name, condition, action]) => {
                vec![format!("trigger {name} {} {action}", meaning(condition))]
            }
            ("wm_pools_to_triggers", rest) => vec![format!("attached {}", rest.join(" "))],
            ("wm_mappings", rest) => vec![format!("mapping {}", rest.join(" "))],
            other => panic!("{other:?}"),
        };
        plans.entry(cells[0].to_owned()).or_default().extend(facts);
    }
    plans
}

pub(crate) fn of_spec(spec: &Spec, status: &str) -> Facts {
    let default = spec.default_pool.as_deref().unwrap_or("NULL");
    let mut facts = Facts::from([
        format!("status {status}"),
        format!("limit {}", spec.parallelism.unwrap_or(0)),
        format!("default {default}"),
    ]);
    for (path, pool) in &spec.pools {
        facts.insert(format!("pool {path} {} {} {}", pool.fraction(), pool.slots, pool.is_fifo()));
        facts.extend(pool.triggers.iter().map(|trigger| format!("attached {path} {trigger}")));
    }
    facts.extend(spec.triggers.iter().map(|(name, trigger)| {
        format!("trigger {name} {} {}", meaning(trigger.when), trigger.action())
    }));
    facts.extend(
        spec.unmanaged.iter().map(|trigger| format!("attached <unmanaged queries> {trigger}")),
    );
    for ((kind, name), (pool, order)) in &spec.mappings {
        facts.insert(format!(
            "mapping {kind} {name} {} {order}",
            pool.as_deref().unwrap_or("<unmanaged>")
        ));
    }
    facts
}

/// What the design promises for pairs of a live and a wanted plan that migrate together.
pub(crate) fn after_migration(pairs: &[super::random::Pair]) -> BTreeMap<String, Facts> {
    let has_chosen = pairs.iter().any(|pair| pair.wanted.status == "ACTIVE");
    let plans = pairs.iter().map(|pair| {
        let stays_active =
            !has_chosen && pair.wanted.status == "ENABLED" && pair.live.status == "ACTIVE";
        (
            pair.wanted.name.clone(),
            of_spec(&pair.wanted, if stays_active { "ACTIVE" } else { pair.wanted.status }),
        )
    });
    plans.collect()
}
