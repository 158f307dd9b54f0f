//! The nodes, and the containers that Hive asks YARN for.

use super::PREFIX;
use super::limit::{Limit, LimitKind, Room};
use super::resource::{Resource, largest_count};
use crate::sizing::capacity::file::ClusterFile;
use crate::sizing::capacity::lookup::Lookup;
use crate::sizing::capacity::memory::{GIB, Mib};
use crate::sizing::capacity::sites::TEZ_SITE;
use crate::text::diagnostic::Finding;

pub(super) const MAXIMUM_MB: &str = "yarn.scheduler.maximum-allocation-mb";
pub(super) const MAXIMUM_CORES: &str = "yarn.scheduler.maximum-allocation-vcores";
const MINIMUM_MB: &str = "yarn.scheduler.minimum-allocation-mb";
const NODE_CORES: &str = "yarn.nodemanager.resource.cpu-vcores";

/// Sizes are as YARN gives them, rounded up. `None` is not known.
#[derive(Debug)]
pub(crate) struct Containers {
    pub daemons: i64,
    pub other_nodes: i64,
    pub node: Option<Resource>,
    pub daemon: Option<Resource>,
    pub am: Option<Resource>,
    /// The AM of the daemons' application.
    pub(super) llap_am: Resource,
    /// Before rounding. The cores are there even where the scheduler does not count them.
    pub(super) am_request: Option<Resource>,
    /// The minimum allocation, to a multiple of which YARN rounds.
    pub(super) step: Resource,
    /// The scheduler counts cores, and nothing tells how many a node has.
    pub(super) lacks_cores: bool,
}

impl Containers {
    pub(in crate::sizing::capacity) fn read(
        file: &ClusterFile,
        lookup: &Lookup<'_>,
    ) -> Result<Self, Finding> {
        const AM_MB: &str = "tez.am.resource.memory.mb";
        let mut am_memory = file.am_memory.or(lookup.container(AM_MB)?.map(|size| size.value));
        if am_memory.is_none() && lookup.sites.has(TEZ_SITE) {
            am_memory = lookup.assume_default(AM_MB, GIB).map(Mib);
        }
        let step_memory = match lookup.count(MINIMUM_MB)? {
            Some(step) => step,
            None if am_memory.is_some() => lookup.assume_default(MINIMUM_MB, GIB).unwrap_or(1),
            None => GIB,
        };
        let calculator = lookup.text(&format!("{PREFIX}resource-calculator"));
        let counts_cores = calculator.is_some_and(|class| class.contains("Dominant"));
        let node_cores = if counts_cores { lookup.count(NODE_CORES)? } else { None };
        let step_cores = match node_cores {
            Some(_) => lookup.count("yarn.scheduler.minimum-allocation-vcores")?.unwrap_or(1),
            None => 0,
        };
        let step = Resource { memory: step_memory, cores: step_cores };

        let largest = lookup.count(MAXIMUM_MB)?.unwrap_or(i64::MAX);
        let allocated = |request: Resource| {
            let mut given = Resource { memory: request.memory.max(1), ..request }.rounded_up(step);
            if request.memory <= largest {
                given.memory = given.memory.min(largest);
            }
            given
        };
        let am_cores = lookup.count("tez.am.resource.cpu.vcores")?.unwrap_or(1);
        let am_request = am_memory.map(|memory| Resource { memory: memory.0, cores: am_cores });
        let node_memory = lookup.container("yarn.nodemanager.resource.memory-mb")?;
        let node_memory = file.node_memory.or(node_memory.map(|size| size.value));
        let daemon_memory = lookup.container("hive.llap.daemon.yarn.container.mb")?;
        let daemon_memory = file.daemon_memory.or(daemon_memory.map(|size| size.value));
        if node_memory.is_some() && file.other_nodes.is_none() {
            lookup.assume("YARN has no nodes without a daemon (give other_nodes)");
        }
        Ok(Self {
            daemons: i64::from(*file.nodes),
            other_nodes: file.other_nodes.map_or(0, i64::from),
            node: node_memory
                .map(|memory| Resource { memory: memory.0, cores: node_cores.unwrap_or(0) }),
            // LLAP's service asks for one core for each daemon, whatever its executors.
            daemon: daemon_memory.map(|memory| allocated(Resource { memory: memory.0, cores: 1 })),
            am: am_request.map(allocated),
            llap_am: allocated(Resource { memory: GIB, cores: 1 }),
            am_request,
            step,
            lacks_cores: counts_cores && node_cores.is_none(),
        })
    }

    /// Of all nodes.
    pub(crate) fn total(&self) -> Option<Resource> {
        Some(self.node?.times(self.daemons + self.other_nodes))
    }

    /// The daemons and their AM.
    pub(super) fn llap(&self) -> Resource {
        self.daemon.unwrap_or_default().times(self.daemons) + self.llap_am
    }

    pub(super) fn counts_cores(&self) -> bool {
        self.step.cores > 0
    }

    /// Whether a node can be left with room for a container, but not for an AM. YARN then reserves it for one.
    pub(super) fn may_be_reserved(&self) -> bool {
        let (Some(node), Some(daemon), Some(am)) = (self.node, self.daemon, self.am) else {
            return false;
        };
        let mut uses = vec![daemon, daemon + self.llap_am];
        if self.other_nodes > 0 {
            uses.extend([Resource::default(), self.llap_am]);
        }
        uses.into_iter().any(|used| {
            let ams = largest_count(|ams| (used + am.times(ams)).fits_in(node));
            (used + am.times(ams) + self.step).fits_in(node)
        })
    }

    pub(super) fn limit_of_nodes(&self) -> Option<Limit> {
        let (node, daemon, am) = (self.node?, self.daemon?, self.am?);
        let beside = |used: Resource| largest_count(|ams| (used + am.times(ams)).fits_in(node));
        let empty = Resource::default();
        let all = self.daemons * beside(daemon) + self.other_nodes * beside(empty);
        // LLAP's own AM takes its room on a node with a daemon, or on one without.
        let mut outcomes = Vec::new();
        for (used, nodes) in [(daemon, self.daemons), (empty, self.other_nodes)] {
            if nodes > 0 && (used + self.llap_am).fits_in(node) {
                outcomes.push(all - beside(used) + beside(used + self.llap_am));
            }
        }
        let least = Room::of(outcomes.iter().copied().min().unwrap_or(0));
        let most = Room::of(outcomes.iter().copied().max().unwrap_or(0));
        Some(Limit::between(LimitKind::Nodes, least, most, "the node of LLAP's own AM"))
    }
}
