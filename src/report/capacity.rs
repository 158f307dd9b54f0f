//! What a plan gets on a cluster.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;

use super::findings::FindingReport;
use super::outline::Outline;
use super::{JSON_VERSION, table};
use crate::hive::shares::percent;
use crate::plan::Plan;
use crate::sizing::capacity::cluster::Cluster;
use crate::sizing::capacity::memory::Mib;
use crate::text::diagnostic::Finding;
use crate::text::printable;

/// The output of `hiveplan capacity --format json`. Null is not known.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan capacity")]
pub(crate) struct CapacityReport {
    /// Fields are only ever added under one version.
    version: u32,
    plan: String,
    /// Of all daemons.
    executors: i64,
    /// By path.
    #[schemars(with = "BTreeMap<String, Guarantee>")]
    pools: indexmap::IndexMap<String, Guarantee>,
    /// One for each slot of each pool.
    plan_ams: i64,
    /// Those of the default session pools.
    session_ams: i64,
    /// The AMs of both kinds that run in the plan's queue.
    ams_in_queue: i64,
    am_memory_mb: Option<i64>,
    queue_am_limit_mb: Option<i64>,
    ams_within_limit: Option<i64>,
    ams_beside_daemons: Option<i64>,
    /// For each trigger on a count of tasks, about how many bytes a scan has at its limit.
    task_limit_bytes: BTreeMap<String, i64>,
    /// What the cluster file does not tell enough for.
    not_checked: Vec<String>,
    /// Whether YARN has room for all AMs, given what is assumed. Null is not known.
    fits: Option<bool>,
    /// What stands in for values that no file tells.
    assumed: Vec<String>,
    /// The XML files that were read.
    files: Vec<String>,
    #[serde(skip)]
    is_off: bool,
    findings: Vec<FindingReport>,
}

#[derive(Serialize, JsonSchema)]
struct Guarantee {
    /// Of the cluster, for the pool's own queries.
    share: f64,
    parallelism: i32,
    executors: i64,
    /// When all slots are taken. Under `fifo`, for the oldest query; the others get none.
    executors_per_query: f64,
    policy: &'static str,
}

impl CapacityReport {
    #[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
    pub(crate) fn new(plan: &Plan, cluster: &Cluster, findings: &[Finding]) -> Self {
        let outline = Outline::of(plan);
        let pools = outline.pools.into_iter().map(|pool| {
            let executors = cluster.guarantee(pool.kept_share);
            let executors_per_query = executors as f64
                / if pool.policy == "fifo" { 1.0 } else { f64::from(pool.parallelism) };
            (
                pool.path,
                Guarantee {
                    share: pool.kept_share,
                    parallelism: pool.parallelism,
                    executors,
                    executors_per_query,
                    policy: pool.policy,
                },
            )
        });
        let (ams_in_queue, fits) = (cluster.ams(outline.tez_ams).1, cluster.fits(outline.tez_ams));
        let alone = cluster.queue.path.iter().filter(|_| fits == Some(true)).map(|path| {
            format!(
                "nothing runs in `{path}` but the AMs of {} HiveServer2, and any LLAP daemons",
                cluster.servers
            )
        });
        let checks = [
            (
                cluster.queue.partition.is_none(),
                "the queue's partition: its AMs run on labelled nodes, and no file tells how many (give queue_memory)",
            ),
            (
                cluster.queue.has_daemons.is_some() || cluster.queue.path.is_none(),
                "whether the daemons are in the AMs' queue (give hive.llap.daemon.queue.name)",
            ),
            (
                cluster
                    .ams_in_queue_of(cluster.queue.guaranteed)
                    .is_none_or(|fit| fit >= ams_in_queue)
                    || fits.is_some(),
                "the other queues' load: the AMs need more than their queue is guaranteed",
            ),
            (
                cluster.ams_within_limit().is_some()
                    || cluster.queue.refusal.is_some()
                    || cluster.queue.partition.is_some(),
                "the queue's AM limit (give am_memory and queue_memory, or node_memory and the XML files; the Fair Scheduler's are not read)",
            ),
            (
                cluster.ams_beside_daemons().is_some(),
                "room for AMs beside the daemons (give node_memory, daemon_memory and am_memory)",
            ),
            (
                cluster.has_hive_site,
                "the settings that turn workload management off (give hive_site)",
            ),
            (
                !cluster.warehouses.is_empty(),
                "the file system of byte triggers (give hive.metastore.warehouse.dir, and fs.defaultFS if that has no scheme)",
            ),
            (cluster.cache.is_some(), "scans against the cache (give cache)"),
            (cluster.container.is_some(), "Tez's memory (give hive.tez.container.size)"),
        ];
        Self {
            version: JSON_VERSION,
            plan: outline.name,
            executors: cluster.all_executors(),
            pools: pools.collect(),
            plan_ams: outline.tez_ams,
            session_ams: cluster.session_ams.0,
            ams_in_queue,
            fits,
            is_off: !cluster.switches.is_empty(),
            assumed: cluster.assumed.iter().cloned().chain(alone).collect(),
            files: cluster.files.clone(),
            am_memory_mb: cluster.am_memory.map(|memory| memory.0),
            queue_am_limit_mb: cluster.am_limit().map(|memory| memory.0),
            ams_within_limit: cluster.ams_within_limit(),
            ams_beside_daemons: cluster.ams_beside_daemons(),
            task_limit_bytes: plan
                .triggers
                .iter()
                .filter_map(|(name, trigger)| {
                    Some((name.clone(), cluster.bytes_at_task_limit(&trigger.condition)?))
                })
                .collect(),
            not_checked: checks
                .into_iter()
                .filter(|(is_known, _)| !is_known)
                .map(|(_, what)| what.to_owned())
                .chain(cluster.queue.doubts.iter().cloned())
                .collect(),
            findings: findings.iter().map(Into::into).collect(),
        }
    }

    pub(crate) fn text(&self) -> String {
        let rows = self.pools.iter().map(|(path, pool)| {
            let each = format!(
                "{}{}",
                (pool.executors_per_query * 10.0).round() / 10.0,
                if pool.policy == "fifo" { ", oldest only" } else { "" }
            );
            vec![
                path.clone(),
                percent(pool.share),
                pool.parallelism.to_string(),
                pool.executors.to_string(),
                each,
            ]
        });
        let pools =
            table(&["pool", "share", "slots", "executors", "per query when full"], 1..4, rows);
        let mut lines = vec![format!(
            "Tez AMs: {} for the plan and {} for session pools.",
            self.plan_ams, self.session_ams
        )];
        if let Some(((each, limit), fit)) =
            self.am_memory_mb.zip(self.queue_am_limit_mb).zip(self.ams_within_limit)
        {
            let (ams, all) = (self.ams_in_queue, Mib(self.ams_in_queue.saturating_mul(each)));
            lines.push(format!(
                "In the plan's queue, {ams} of {} take {all}; its AM limit of {} holds {fit}.",
                Mib(each),
                Mib(limit).about()
            ));
        }
        lines.extend(
            self.ams_beside_daemons
                .map(|fit| format!("There is room for {fit} beside the daemons.")),
        );
        lines.extend(self.task_limit_bytes.iter().map(|(name, bytes)| {
            format!("Trigger `{name}` stands for a scan of about {}.", Mib(bytes >> 20).about())
        }));
        lines.extend(
            self.not_checked.iter().map(|what| format!("Not checked: {}.", printable(what))),
        );
        lines.extend(self.assumed.iter().map(|what| format!("Assumed: {}.", printable(what))));
        lines.extend(
            (!self.files.is_empty())
                .then(|| format!("Read: {}.", printable(&self.files.join(", ")))),
        );
        lines.push(
            match self.fits {
                Some(true) if self.is_off => {
                    "\nYARN has room for the AMs, but workload management is off."
                }
                Some(true) => "\nThe plan fits.",
                Some(false) => "\nYARN has no room for the plan's AMs.",
                None => "\nWhether YARN has room for the plan's AMs is not known.",
            }
            .to_owned(),
        );
        format!(
            "{} on {} executors. These are guarantees; a query also runs on executors that are spare.\n\n{pools}\n{}\n",
            self.plan,
            self.executors,
            lines.iter().join("\n")
        )
    }
}
