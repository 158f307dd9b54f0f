//! The size of an LLAP daemon: a heap for its executors, some headroom, and the rest as cache.

use super::memory::{GIB, Mib};
use crate::hive::shares::percent;

/// A cache on SSD keeps its index in memory. Azure's sizing guide for LLAP puts that at this part of the cache.
pub(crate) const SSD_INDEX: f64 = 0.08;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hardware {
    pub nodes: u32,
    pub node_memory: Mib,
    pub reserved: Mib,
    pub executors: u32,
    /// YARN nodes of the same size with no daemon.
    pub other_nodes: u32,
    /// The room on each node's SSD, if the cache is to be there.
    pub ssd: Option<Mib>,
    /// The Tez AMs of a plan, if one is to be made room for.
    pub ams: Option<i64>,
}

/// The constants of the rule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ratios {
    pub executor_memory: Mib,
    pub headroom: f64,
    pub max_headroom: Mib,
    pub min_cache: f64,
    pub am_memory: Mib,
    pub service_am_memory: Mib,
}

impl Ratios {
    pub(crate) const USUAL: Self = Self {
        executor_memory: Mib(4 * GIB),
        headroom: 0.06,
        max_headroom: Mib(6 * GIB),
        min_cache: 0.2,
        am_memory: Mib(4 * GIB),
        service_am_memory: Mib(GIB),
    };
}

#[derive(Debug)]
pub(crate) struct Daemon {
    pub size: Mib,
    pub xmx: Mib,
    pub headroom: Mib,
    pub cache: Mib,
    /// The SSD, and not the memory, is what limits the cache.
    pub fills_ssd: bool,
    /// Why the size is what it is.
    pub size_reason: String,
}

impl Daemon {
    fn with(hardware: &Hardware, ratios: &Ratios) -> Self {
        let mut size_reason =
            format!("{} of a node, less {} reserved", hardware.node_memory, hardware.reserved);
        let mut size = hardware.node_memory.0 - hardware.reserved.0;
        if let Some(ams) = hardware.ams {
            let each = (ams + i64::from(hardware.nodes) - 1) / i64::from(hardware.nodes);
            size -= each * ratios.am_memory.0 + ratios.service_am_memory.0;
            size_reason += &format!(
                ", {each} of the plan's {ams} Tez AMs at {}, and {} for LLAP's own AM",
                ratios.am_memory, ratios.service_am_memory
            );
        }
        let xmx = Mib(ratios.executor_memory.0 * i64::from(hardware.executors));
        let headroom = xmx.times(ratios.headroom).min(ratios.max_headroom);
        let rest = size - xmx.0 - headroom.0;
        let rest = hardware.ssd.map_or(rest, |ssd| Mib(rest).times(1.0 / SSD_INDEX).0.min(ssd.0));
        // Whole GiB, unless that would lose much of it or take it below the least that is allowed.
        let whole = rest - rest % GIB;
        let cache = if whole >= 4 * GIB && Mib(whole) >= Mib(size).times(ratios.min_cache) {
            whole
        } else {
            rest
        };
        Self {
            size: Mib(size),
            xmx,
            headroom,
            cache: Mib(cache),
            fills_ssd: hardware.ssd == Some(Mib(rest)),
            size_reason,
        }
    }

    fn shortage(&self, min_cache: f64) -> String {
        if self.size.0 <= 0 {
            return format!("nothing is left for a daemon: {}", self.size_reason);
        }
        let (cache, least) = (Mib(self.cache.0.max(0)).about(), percent(min_cache));
        format!(
            "a heap of {} leaves {cache} for the cache, which is under {least} of the {} container",
            self.xmx, self.size
        )
    }

    fn has_enough_cache(&self, ratios: &Ratios) -> bool {
        self.cache.0 > 0 && (self.fills_ssd || self.cache >= self.size.times(ratios.min_cache))
    }
}

/// The executors leave too little for a cache.
#[derive(Debug, thiserror::Error)]
#[error(
    "{}\nWhat would fit: {}--node-memory {node_gib}g.",
    daemon.shortage(*min_cache),
    executors.map(|executors| format!("--executors {executors}, or ")).unwrap_or_default()
)]
pub(crate) struct NoRoom {
    daemon: Daemon,
    min_cache: f64,
    /// The most executors, and the least memory of a node, that would do.
    executors: Option<u32>,
    node_gib: i64,
}

/// The most executors that leave a cache, up to as many as the hardware has.
pub(crate) fn most_executors(hardware: &Hardware, ratios: &Ratios) -> Option<u32> {
    let fits = |executors: &u32| {
        Daemon::with(&Hardware { executors: *executors, ..*hardware }, ratios)
            .has_enough_cache(ratios)
    };
    (1..=hardware.executors).rev().find(fits)
}

/// What the queue of the daemons and the AMs needs of YARN's memory, and what the AMs need of that. Both are
/// whole percents, rounded up.
pub(crate) fn queue_percents(
    daemon: &Daemon,
    hardware: &Hardware,
    ratios: &Ratios,
) -> (i64, Option<i64>) {
    let ams = hardware.ams.map(|ams| ams * ratios.am_memory.0 + ratios.service_am_memory.0);
    let total = i64::from(hardware.nodes + hardware.other_nodes)
        * (hardware.node_memory.0 - hardware.reserved.0);
    let percent = |part: i64, whole: i64| (100 * part + whole - 1) / whole.max(1);
    let queue = percent(i64::from(hardware.nodes) * daemon.size.0 + ams.unwrap_or(0), total);
    (queue, ams.map(|ams| percent(ams, total * queue / 100)))
}

pub(crate) fn daemon(hardware: &Hardware, ratios: &Ratios) -> Result<Daemon, NoRoom> {
    let daemon = Daemon::with(hardware, ratios);
    if daemon.has_enough_cache(ratios) {
        return Ok(daemon);
    }
    let executors = most_executors(hardware, ratios);
    let needed = Mib(daemon.xmx.0 + daemon.headroom.0 + 1).times(1.0 / (1.0 - ratios.min_cache));
    let node_gib = (hardware.node_memory.0 + needed.0 - daemon.size.0) / GIB + 1;
    Err(NoRoom { daemon, min_cache: ratios.min_cache, executors, node_gib })
}
