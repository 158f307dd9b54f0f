//! Daemon sizes, and what a plan gets on a cluster.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;

use super::findings::FindingReport;
use super::outline::Outline;
use super::{JSON_VERSION, table};
use crate::capacity::cluster::Cluster;
use crate::capacity::memory::Mib;
use crate::capacity::size::{Daemon, Hardware, Ratios};
use crate::diagnostic::Finding;
use crate::hive::shares::percent;
use crate::plan::Plan;

/// The output of `hiveplan size --format json`. Memory is in MiB, for one daemon.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan size")]
pub(crate) struct SizeReport {
    /// Fields are only ever added under one version.
    version: u32,
    size_mb: i64,
    xmx_mb: i64,
    headroom_mb: i64,
    cache_mb: i64,
    /// Of all daemons.
    total_cache_mb: i64,
    executors: u32,
    command: String,
}

impl SizeReport {
    /// `names` are the launcher's `--name` and `--queue`, ready for a shell.
    pub(crate) fn new(daemon: &Daemon, hardware: &Hardware, names: &str) -> Self {
        let (Daemon { size, xmx, cache, .. }, Hardware { nodes, executors, .. }) =
            (daemon, hardware);
        Self {
            version: JSON_VERSION,
            size_mb: size.0,
            xmx_mb: xmx.0,
            headroom_mb: daemon.headroom.0,
            cache_mb: cache.0,
            total_cache_mb: cache.0 * i64::from(*nodes),
            executors: *executors,
            command: format!(
                "hive --service llap {names} --instances {nodes} --size {size} --xmx {xmx} --cache {cache} --executors {executors} --iothreads {executors}"
            ),
        }
    }

    pub(crate) fn text(&self, daemon: &Daemon, hardware: &Hardware, ratios: &Ratios) -> String {
        let rows = [
            ["container", &daemon.size.to_string(), &daemon.size_reason],
            [
                "heap",
                &daemon.xmx.to_string(),
                &format!("{} for each of {} executors", ratios.executor_memory, self.executors),
            ],
            [
                "headroom",
                &daemon.headroom.about(),
                &format!(
                    "{} of the heap, at most {}, for the JVM itself",
                    percent(ratios.headroom),
                    ratios.max_headroom
                ),
            ],
            [
                "cache",
                &daemon.cache.to_string(),
                &format!(
                    "the rest, rounded down; {} in all on {} nodes",
                    Mib(self.total_cache_mb),
                    hardware.nodes
                ),
            ],
            ["I/O threads", &self.executors.to_string(), "one for each executor"],
        ]
        .map(|row| row.map(str::to_owned).to_vec());
        let room = if hardware.ams.is_none() {
            "This leaves no memory for Tez AMs on these nodes; --plan makes room.\n"
        } else {
            ""
        };
        format!(
            "{}\n{}\n\nThat builds the package; add --startImmediately to start it too.\n{room}",
            table(&["per daemon", "", "why"], 1..2, rows),
            self.command
        )
    }
}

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
    not_checked: Vec<&'static str>,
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
        let checks = [
            (
                cluster.ams_within_limit().is_some(),
                "the queue's AM limit (give am_memory and queue_memory, or node_memory and the XML files)",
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
                "the file system of byte triggers (give hive.metastore.warehouse.dir)",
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
            ams_in_queue: outline.tez_ams + cluster.session_ams.1,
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
                .map(|(_, what)| what)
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
        lines.extend(self.not_checked.iter().map(|what| format!("Not checked: {what}.")));
        format!(
            "{} on {} executors. These are guarantees; a query also runs on executors that are spare.\n\n{pools}\n{}\n",
            self.plan,
            self.executors,
            lines.iter().join("\n")
        )
    }
}
