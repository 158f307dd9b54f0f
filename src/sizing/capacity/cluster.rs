//! What a cluster's file and settings say.

use super::file::ClusterFile;
use super::lookup::Lookup;
use super::memory::{GIB, MAX_MIB, Mib};
use super::scheduler::{AmQueue, SCHEDULER};
use super::settings::Properties;
use super::sites::{HIVE_SITE, SiteFiles, TEZ_SITE};
use crate::hive::version::Target;
use crate::plan::draft::Text;
use crate::text::diagnostic::{Code, Finding};
use crate::text::source::Spanned;

/// The default of `yarn.scheduler.maximum-allocation-mb`.
const USUAL_LARGEST_CONTAINER: Mib = Mib(8 * GIB);

/// `None` is not known.
#[derive(Debug)]
pub(crate) struct Cluster {
    pub has_hive_site: bool,
    pub nodes: i64,
    pub other_nodes: i64,
    pub executors: i64,
    pub node_memory: Option<Mib>,
    pub daemon_memory: Option<Mib>,
    pub cache: Option<Mib>,
    pub am_memory: Option<Mib>,
    pub queue: AmQueue,
    /// `maximum-am-resource-percent`, and the part of that which one user may have.
    pub am_share: (f64, f64),
    /// How many HiveServer2 run the plan, each with AMs of its own.
    pub servers: i64,
    /// The paths of the XML files.
    pub files: Vec<String>,
    /// The defaults that stand in for what nothing tells.
    pub assumed: Vec<String>,
    /// The AMs of the default session pools: all of them, and those in the plan's queue.
    pub session_ams: (i64, i64),
    /// Each setting that turns workload management off: what it does, and the fix.
    pub switches: Vec<Spanned<(String, String)>>,
    /// URI schemes in upper case.
    pub warehouses: Vec<Text>,
    pub container: Option<Spanned<Mib>>,
    pub heap: Option<Spanned<Mib>>,
    pub sort_buffer: Option<Spanned<Mib>>,
    pub map_join: Option<Spanned<Mib>>,
    pub grouping: Grouping,
}

/// How Tez groups a scan into tasks.
#[derive(Debug)]
pub(crate) struct Grouping {
    /// The number of tasks that it aims for.
    pub wanted: i64,
    pub min_bytes: i64,
    pub max_bytes: i64,
}

/// Sizes that cannot all be true.
pub(crate) struct Contradiction {
    /// The key of the size that is too large.
    pub key: &'static str,
    pub message: String,
    pub help: &'static str,
}

impl Cluster {
    pub(crate) fn contradiction(&self, settings: &Properties) -> Option<Contradiction> {
        let is_on_disk = settings
            .get("hive.llap.io.allocator.mmap")
            .is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let total = self.node_memory.map(|each| Mib(each.0 * (self.nodes + self.other_nodes)));
        let nestings = [
            (
                "cache",
                self.cache.filter(|_| !is_on_disk),
                "a daemon",
                self.daemon_memory,
                "for a cache on SSD, put `hive.llap.io.allocator.mmap: true` under `settings`",
            ),
            (
                "daemon_memory",
                self.daemon_memory,
                "a node",
                self.node_memory,
                "YARN could not start such a daemon",
            ),
            (
                "queue_memory",
                self.queue.guaranteed,
                "the cluster",
                total,
                "count the nodes with no daemon in `other_nodes`",
            ),
        ];
        nestings.into_iter().find_map(|(key, part, holder, whole, help)| {
            let (part, whole) = part.zip(whole).filter(|(part, whole)| part.0 > whole.0)?;
            let message = format!("`{key}` is {part}, and {holder} has only {whole}");
            Some(Contradiction { key, message, help })
        })
    }

    pub(crate) fn new(
        file: &ClusterFile,
        sites: &SiteFiles,
        target: Target,
    ) -> Result<Self, Finding> {
        let lookup = Lookup {
            settings: &sites.settings,
            has_hive_site: sites.has(HIVE_SITE),
            span: &file.nodes.span,
            unresolved: std::cell::RefCell::default(),
        };
        let mut assumed = Vec::new();
        let mut setting = |own: Option<i64>, key: &str, default: Option<i64>| {
            let given = own.or(lookup.count(key)?);
            // A value with a variable in it is set, but not known.
            let default = default.filter(|_| {
                given.is_none() && sites.settings.get(key).is_none_or(|value| value.is_empty())
            });
            assumed.extend(default.map(|value| format!("{key} is {value}, its default")));
            Ok::<_, Finding>(given.or(default))
        };
        let executors = setting(
            file.executors.map(i64::from),
            "hive.llap.daemon.num.executors",
            lookup.has_hive_site.then_some(4),
        )?;
        let executors = executors.ok_or_else(|| {
            Finding::new(
                Code::MissingKey,
                lookup.span,
                "a cluster needs `executors`, or a `hive_site` that has them",
            )
        })?;
        let am_memory = setting(
            file.am_memory.map(|memory| memory.0),
            "tez.am.resource.memory.mb",
            sites.has(TEZ_SITE).then_some(GIB),
        )?;
        let step = setting(None, "yarn.scheduler.minimum-allocation-mb", am_memory.map(|_| GIB))?
            .unwrap_or(GIB);
        // YARN rounds each container up.
        let rounded = |memory: i64| Mib((memory.max(1) + step - 1) / step * step);
        let (nodes, other_nodes) = (i64::from(*file.nodes), file.other_nodes.map_or(0, i64::from));
        let node_memory =
            file.node_memory.or(lookup.count("yarn.nodemanager.resource.memory-mb")?.map(Mib));
        assumed.extend(
            (node_memory.is_some() && file.other_nodes.is_none())
                .then(|| "YARN has no nodes without a daemon (give other_nodes)".to_owned()),
        );
        let (queue, am_share) = lookup.queue_and_share(
            file,
            node_memory.map(|each| Mib(each.0 * (nodes + other_nodes))),
            am_memory,
            &mut assumed,
        )?;
        let container = lookup.memory("hive.tez.container.size")?;
        let heaps =
            lookup.count("hive.llap.daemon.memory.per.instance.mb")?.zip(container.as_ref());
        let slots = heaps.map_or(nodes * executors, |(heap, container)| nodes * heap / container.0);
        let mut cluster = Self {
            has_hive_site: lookup.has_hive_site,
            nodes,
            other_nodes,
            executors,
            node_memory,
            daemon_memory: file
                .daemon_memory
                .or(lookup.count("hive.llap.daemon.yarn.container.mb")?.map(rounded)),
            cache: file.cache.or((!lookup.has_cache()).then_some(Mib(0))).or(lookup
                .bytes("hive.llap.io.memory.size")?
                .map(|bytes| Mib((*bytes >> 20).min(MAX_MIB)))),
            am_memory: am_memory.map(rounded),
            queue,
            am_share,
            servers: 1,
            files: sites.read.iter().map(|(_, path)| path.clone()).collect(),
            assumed,
            session_ams: lookup.session_ams(target)?,
            switches: lookup.switches(file.hive_version.as_ref(), target),
            warehouses: lookup.warehouses(),
            // Hive ignores these options unless the container's size is set.
            heap: lookup.heap().filter(|_| container.is_some()),
            container: container.or(lookup.memory("mapreduce.map.memory.mb")?),
            sort_buffer: lookup.memory("tez.runtime.io.sort.mb")?,
            map_join: lookup
                .bytes("hive.auto.convert.join.noconditionaltask.size")?
                .map(|bytes| bytes.span.holding(Mib(*bytes >> 20))),
            grouping: Grouping {
                wanted: Mib(slots)
                    .times(lookup.number("tez.grouping.split-waves")?.unwrap_or(1.7))
                    .0,
                min_bytes: lookup.bytes("tez.grouping.min-size")?.map_or(50 << 20, |bytes| *bytes),
                max_bytes: lookup.bytes("tez.grouping.max-size")?.map_or(1 << 30, |bytes| *bytes),
            },
        };
        cluster.add_doubts(&lookup)?;
        Ok(cluster)
    }

    /// Once `lookup` has been asked all else.
    fn add_doubts(&mut self, lookup: &Lookup<'_>) -> Result<(), Finding> {
        let largest = lookup
            .largest_container(None)?
            .map_or(USUAL_LARGEST_CONTAINER, |largest| largest.value);
        let is_too_large =
            self.daemon_memory.max(self.am_memory).is_some_and(|size| size > largest);
        let daemons = self
            .daemon_memory
            .map(|each| Mib(each.0 * self.nodes))
            .filter(|_| self.queue.has_daemons == Some(false));
        let doubts = [
            (is_too_large && self.queue.path.is_some())
                .then(|| format!("whether YARN gives containers this large: yarn.scheduler.maximum-allocation-mb is {largest}, or not given")),
            daemons.zip(self.queue.daemon_guarantee).filter(|(all, room)| all > room).map(|(all, room)| {
                format!("where the daemons find their {all}: their queue is guaranteed {}", room.about())
            }),
        ];
        let unknown = lookup
            .unresolved
            .take()
            .into_iter()
            .map(|key| format!("{key}, whose value has a variable in it"));
        self.queue.doubts.extend(doubts.into_iter().flatten().chain(unknown));
        Ok(())
    }
}

impl Lookup<'_> {
    fn queue_and_share(
        &self,
        file: &ClusterFile,
        total: Option<Mib>,
        am_memory: Option<i64>,
        assumed: &mut Vec<String>,
    ) -> Result<(AmQueue, (f64, f64)), Finding> {
        let mut queue = self.am_queue(total);
        if let Some(memory) = file.queue_memory {
            (queue.guaranteed, queue.ceiling) =
                (Some(memory), queue.ceiling.map(|ceiling| ceiling.max(memory)));
        }
        let number = |key: &str| {
            queue
                .path
                .as_ref()
                .map_or(Ok(None), |path| self.number(&format!("{SCHEDULER}.{path}.{key}")))
        };
        let percent = file
            .am_share
            .or(number("maximum-am-resource-percent")?)
            .or(self.number(&format!("{SCHEDULER}.maximum-am-resource-percent"))?);
        assumed.extend(
            (percent.is_none() && queue.guaranteed.is_some())
                .then(|| "maximum-am-resource-percent is 0.1, its default".to_owned()),
        );
        // All of a server's AMs are one user's.
        let of_one_user =
            number("user-limit-factor")?.filter(|&factor| factor > 0.0).unwrap_or(1.0).min(1.0);
        if let Some(own) =
            queue.guaranteed.filter(|_| of_one_user < 1.0).map(|size| size.times(of_one_user))
        {
            queue.ceiling = Some(queue.ceiling.map_or(own, |ceiling| ceiling.min(own)));
        }
        let largest = self.largest_container(queue.path.as_deref())?;
        if let Some((largest, am)) = largest.zip(am_memory).filter(|(largest, am)| *am > largest.0)
        {
            let why = format!(
                "YARN's containers end at {}, and an AM asks for {}",
                largest.value,
                Mib(am)
            );
            queue.refusal = Some(largest.span.holding(why));
        }
        Ok((queue, (percent.unwrap_or(0.1), of_one_user)))
    }
}
