//! The state of a cluster as a table, and as JSON.

use schemars::JsonSchema;
use serde::Serialize;

use super::{JSON_VERSION, table};
use crate::change::status::ClusterStatus;
use crate::text::printable;

/// The output of `hiveplan status --format json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan status")]
pub(crate) struct StatusReport<'a> {
    /// Fields are only ever added under one version.
    version: u32,
    #[serde(flatten)]
    status: &'a ClusterStatus,
}

pub(crate) fn json(status: &ClusterStatus) -> String {
    super::json(&StatusReport { version: JSON_VERSION, status })
}

pub(crate) fn text(status: &ClusterStatus) -> String {
    let verdict = match status.matches_files {
        _ if status.draining => ", at a stage of a drain",
        _ if status.is_active_undeclared => ", which is in none of these files",
        Some(true) => ", as the files have it",
        Some(false) => ", which is not as the files have it; see `hiveplan diff`",
        None => "",
    };
    let headline = status.plans_read.then(|| {
        let name = status.active_plan.as_deref().map_or("none".to_owned(), printable);
        format!("Active plan: {name}{verdict}\n")
    });
    let instances = status.instances.iter().map(|instance| {
        let remark = match (&instance.error, instance.has_active_plan) {
            (Some(_), _) if !instance.is_watched => {
                ": no metrics are given; pass --metrics auto".to_owned()
            }
            (Some(_), _) => ": no counts".to_owned(),
            (None, Some(false)) => ": its pools are not those of the active plan".to_owned(),
            (None, None) if status.plans_read => {
                ": it lacks some pools, so it may not have loaded the active plan".to_owned()
            }
            (None, _) => String::new(),
        };
        let shown =
            |count: Option<i64>| count.map_or("unknown".to_owned(), |count| count.to_string());
        let rows = instance.pools.iter().map(|pool| {
            vec![
                printable(&pool.path),
                shown(pool.running),
                shown(pool.parallelism),
                shown(pool.queued),
            ]
        });
        let rows = (!instance.pools.is_empty())
            .then(|| table(&["pool", "running", "slots", "queued"], 1..4, rows));
        format!("{}\n{}", printable(&(instance.name.clone() + &remark)), rows.unwrap_or_default())
    });
    headline.into_iter().chain(instances).collect::<Vec<_>>().join("\n")
}
