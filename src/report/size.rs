//! The sizes of LLAP daemons.

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Serialize;

use super::{JSON_VERSION, table};
use crate::hive::shares::percent;
use crate::sizing::capacity::memory::Mib;
use crate::sizing::capacity::size::{Daemon, Hardware, Ratios, SSD_INDEX, queue_percents};
use crate::text::count;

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
    /// The capacity that the YARN queue of the daemons and AMs needs.
    queue_percent: i64,
    /// What that queue needs as `maximum-am-resource-percent`, times 100. Null without a plan.
    am_percent: Option<i64>,
    command: String,
    #[serde(skip)]
    daemon: Daemon,
    #[serde(skip)]
    hardware: Hardware,
    #[serde(skip)]
    ratios: Ratios,
}

impl SizeReport {
    /// `names` are the launcher's `--name` and further flags, ready for a shell.
    pub(crate) fn new(daemon: Daemon, hardware: Hardware, ratios: Ratios, names: &str) -> Self {
        let (queue_percent, am_percent) = queue_percents(&daemon, &hardware, &ratios);
        let Daemon { size, xmx, cache, .. } = daemon;
        let Hardware { nodes, executors, .. } = hardware;
        Self {
            version: JSON_VERSION,
            size_mb: size.0,
            xmx_mb: xmx.0,
            headroom_mb: daemon.headroom.0,
            cache_mb: cache.0,
            total_cache_mb: cache.0 * i64::from(nodes),
            executors,
            queue_percent,
            am_percent,
            command: format!(
                "hive --service llap {names} --instances {nodes} --size {size} --xmx {xmx} --cache {cache} --executors {executors} --iothreads {executors}"
            ),
            daemon,
            hardware,
            ratios,
        }
    }

    pub(crate) fn text(&self) -> String {
        let Self { daemon, hardware, ratios, .. } = self;
        let heap = format!(
            "{} for each of {}",
            ratios.executor_memory,
            count(self.executors as usize, "executor")
        );
        let headroom = format!(
            "{} of the heap, at most {}, for the JVM itself",
            percent(ratios.headroom),
            ratios.max_headroom
        );
        let cache = if hardware.ssd.is_some() {
            let limit = if daemon.fills_ssd { "all of the SSD" } else { "less than the SSD holds" };
            format!("{limit}; its index takes {} of that in memory", percent(SSD_INDEX))
        } else {
            "the rest, rounded down".to_owned()
        };
        let cache =
            format!("{cache}; {} in all on {} nodes", Mib(self.total_cache_mb), hardware.nodes);
        let rows = [
            ["container", &daemon.size.to_string(), &daemon.size_reason],
            ["heap", &daemon.xmx.to_string(), &heap],
            ["headroom", &daemon.headroom.about(), &headroom],
            ["cache", &daemon.cache.to_string(), &cache],
            ["I/O threads", &self.executors.to_string(), "one for each executor"],
        ]
        .map(|row| row.map(str::to_owned).to_vec());
        let room = if hardware.ams.is_none() {
            "This leaves no memory for Tez AMs on these nodes; --plan makes room.\n"
        } else {
            ""
        };
        let am_share = self.am_percent.map(|ams| {
            format!(
                ", and a maximum-am-resource-percent of {} or more",
                Decimal::new(ams, 2).normalize()
            )
        });
        format!(
            "{}\n{}\n\nThat builds the package; add --startImmediately to start it too.\nIts YARN queue needs a capacity of {}%{}.\n{room}",
            table(&["per daemon", "", "why"], 1..2, rows),
            self.command,
            self.queue_percent,
            am_share.unwrap_or_default()
        )
    }
}
