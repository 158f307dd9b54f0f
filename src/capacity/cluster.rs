//! A cluster file, and what its settings say. The JSON Schema is derived from `ClusterFile`.

use std::collections::BTreeMap;

use schemars::JsonSchema;

use super::memory::{GIB, MAX_MIB, Mib};
use super::settings::Settings;
use crate::diagnostic::{Fault, Finding};
use crate::hive::names::QUEUE_SETTING;
use crate::hive::trigger::CounterKind;
use crate::hive::version::{Target, Version};
use crate::plan::draft::Text;
use crate::plan::{schema, units};
use crate::source::{Span, Spanned};

const SCHEDULER: &str = "yarn.scheduler.capacity";

/// An LLAP cluster. Keys here go before `settings`, and those before the XML files. What none of them tells is not checked.
#[derive(Debug, JsonSchema)]
#[schemars(title = "hiveplan cluster", deny_unknown_fields)]
pub(crate) struct ClusterFile {
    /// How many LLAP daemons there are, one to a node.
    #[schemars(with = "u32", range(min = 1))]
    pub nodes: Spanned<u32>,
    /// Executors per daemon. Otherwise `hive.llap.daemon.num.executors`.
    #[schemars(range(min = 1))]
    pub executors: Option<u32>,
    /// The memory that YARN has on each node, such as `196g`.
    #[schemars(with = "Option<String>")]
    pub node_memory: Option<Mib>,
    /// How many more YARN nodes there are, with no daemon.
    pub other_nodes: Option<u32>,
    /// A daemon's container. Otherwise `hive.llap.daemon.yarn.container.mb`.
    #[schemars(with = "Option<String>")]
    pub daemon_memory: Option<Mib>,
    /// A daemon's cache. Otherwise `hive.llap.io.memory.size`.
    #[schemars(with = "Option<String>")]
    pub cache: Option<Mib>,
    /// A Tez AM's container. Otherwise `tez.am.resource.memory.mb`.
    #[schemars(with = "Option<String>")]
    pub am_memory: Option<Mib>,
    /// The memory that the AMs' YARN queue is guaranteed. Otherwise worked out from the scheduler's capacities.
    #[schemars(with = "Option<String>")]
    pub queue_memory: Option<Mib>,
    /// The part of that queue that AMs may take. Otherwise `maximum-am-resource-percent`.
    #[schemars(with = "Option<schema::Fraction>")]
    pub am_share: Option<f64>,
    /// The path of hive-site.xml, from this file's folder.
    #[schemars(with = "Option<String>")]
    pub hive_site: Option<Text>,
    /// The path of tez-site.xml.
    #[schemars(with = "Option<String>")]
    pub tez_site: Option<Text>,
    /// The path of capacity-scheduler.xml.
    #[schemars(with = "Option<String>")]
    pub capacity_scheduler: Option<Text>,
    /// Hive, Tez and YARN settings by name.
    #[schemars(with = "Option<BTreeMap<String, schema::Scalar>>")]
    pub settings: Settings,
}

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
    pub queue_memory: Option<Mib>,
    pub am_share: f64,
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

impl Cluster {
    /// `settings` are those of the XML files and of the cluster file together.
    pub(crate) fn new(
        file: &ClusterFile,
        settings: &Settings,
        target: Target,
    ) -> Result<Self, Finding> {
        let lookup =
            Lookup { settings, has_hive_site: file.hive_site.is_some(), span: &file.nodes.span };
        let or_default = |is_given: bool, value: i64| is_given.then_some(value);
        let executors = file
            .executors
            .map(i64::from)
            .or(lookup.count("hive.llap.daemon.num.executors")?)
            .or(or_default(lookup.has_hive_site, 4));
        let executors = executors.ok_or_else(|| {
            Finding::error(
                Fault::MissingKey,
                lookup.span,
                "a cluster needs `executors`, or a `hive_site` that has them",
            )
        })?;
        let (nodes, other_nodes) = (i64::from(*file.nodes), file.other_nodes.map_or(0, i64::from));
        let node_memory =
            file.node_memory.or(lookup.count("yarn.nodemanager.resource.memory-mb")?.map(Mib));
        let am_memory = file.am_memory.or(lookup
            .count("tez.am.resource.memory.mb")?
            .or(or_default(file.tez_site.is_some(), GIB))
            .map(Mib));
        let step = lookup.count("yarn.scheduler.minimum-allocation-mb")?.unwrap_or(GIB);
        let queue = lookup.queue_path();
        let of_queue = |key: &str| {
            queue
                .as_ref()
                .map(|path| lookup.number(&format!("{SCHEDULER}.{path}.{key}")))
                .transpose()
                .map(Option::flatten)
        };
        let am_share = file
            .am_share
            .or(of_queue("maximum-am-resource-percent")?)
            .or(lookup.number(&format!("{SCHEDULER}.maximum-am-resource-percent"))?);
        let total_memory = node_memory.map(|each| Mib(each.0 * (nodes + other_nodes)));
        let container = lookup.memory("hive.tez.container.size")?;
        let heaps =
            lookup.count("hive.llap.daemon.memory.per.instance.mb")?.zip(container.as_ref());
        let slots = heaps.map_or(nodes * executors, |(heap, container)| nodes * heap / container.0);
        Ok(Self {
            has_hive_site: lookup.has_hive_site,
            nodes,
            other_nodes,
            executors,
            node_memory,
            daemon_memory: file
                .daemon_memory
                .or(lookup.count("hive.llap.daemon.yarn.container.mb")?.map(Mib)),
            cache: file.cache.or(lookup
                .bytes("hive.llap.io.memory.size")?
                .map(|bytes| Mib((*bytes >> 20).min(MAX_MIB)))),
            // YARN rounds each container up.
            am_memory: am_memory.map(|memory| Mib((memory.0.max(1) + step - 1) / step * step)),
            queue_memory: file
                .queue_memory
                .or(queue.as_ref().and_then(|path| lookup.queue_memory(path, total_memory))),
            // All of a server's AMs are one user's.
            am_share: am_share.unwrap_or(0.1)
                * of_queue("user-limit-factor")?
                    .filter(|&factor| factor > 0.0)
                    .unwrap_or(1.0)
                    .min(1.0),
            session_ams: lookup.session_ams(target)?,
            switches: lookup.switches(),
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
        })
    }
}

struct Lookup<'a> {
    settings: &'a Settings,
    /// If so, a setting of Hive's that is absent has its default.
    has_hive_site: bool,
    span: &'a Span,
}

impl Lookup<'_> {
    /// A value that refers to a variable is not known.
    fn text(&self, key: &str) -> Option<&Text> {
        self.settings.get(key).filter(|value| !value.is_empty() && !value.contains("${"))
    }

    fn parsed<T>(
        &self,
        key: &str,
        what: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<Spanned<T>>, Finding> {
        let Some(text) = self.text(key) else { return Ok(None) };
        let value = parse(text).ok_or_else(|| {
            Finding::error(Fault::InvalidCluster, &text.span, format!("{key} is not {what}"))
        })?;
        Ok(Some(text.span.holding(value)))
    }

    /// Hadoop writes -1 for unset.
    fn memory(&self, key: &str) -> Result<Option<Spanned<Mib>>, Finding> {
        let value = self.parsed(key, "a whole number", |text| {
            text.parse().ok().filter(|&number| number <= MAX_MIB).map(Mib)
        })?;
        Ok(value.filter(|value| value.0 > 0))
    }

    fn count(&self, key: &str) -> Result<Option<i64>, Finding> {
        Ok(self.memory(key)?.map(|value| value.0))
    }

    fn number(&self, key: &str) -> Result<Option<f64>, Finding> {
        Ok(self
            .parsed(key, "a number", |text| {
                text.parse().ok().filter(|number: &f64| number.abs() < 1e6)
            })?
            .map(|number| *number))
    }

    fn bytes(&self, key: &str) -> Result<Option<Spanned<i64>>, Finding> {
        self.parsed(key, "a size", |text| units::amount(text, CounterKind::Size).ok())
    }

    fn heap(&self) -> Option<Spanned<Mib>> {
        let options = self.settings.get("hive.tez.java.opts")?;
        let xmx = options
            .split_whitespace()
            .filter_map(|option| option.strip_prefix("-Xmx"))
            .next_back()?;
        Some(options.span.holding(Mib(units::amount(xmx, CounterKind::Size).ok()? >> 20)))
    }

    /// Hive names a queue by its last part, or by its path.
    fn queue_path(&self) -> Option<String> {
        let name = self.text(QUEUE_SETTING)?;
        let mut paths = self.settings.keys().filter_map(|key| {
            key.strip_prefix(SCHEDULER)?.strip_prefix('.')?.strip_suffix(".capacity")
        });
        paths
            .find(|path| {
                !path.contains("node-labels")
                    && (*path == name.value || path.ends_with(&format!(".{}", name.value)))
            })
            .map(str::to_owned)
    }

    fn queue_memory(&self, path: &str, total: Option<Mib>) -> Option<Mib> {
        let Some((above, _)) = path.rsplit_once('.') else { return total };
        let capacity = |path: &str| {
            self.text(&format!("{SCHEDULER}.{path}.capacity")).map(|text| text.as_str())
        };
        let written = capacity(path)?;
        if let Some((_, absolute)) = written.split_once("memory=") {
            return absolute.split([',', ']']).next()?.trim().parse().ok().map(Mib);
        }
        let weight = |written: &str| written.strip_suffix('w')?.parse::<f64>().ok();
        let siblings = self
            .text(&format!("{SCHEDULER}.{above}.queues"))
            .into_iter()
            .flat_map(|names| names.split(','));
        let all_weights = || {
            siblings
                .filter_map(|name| weight(capacity(&format!("{above}.{}", name.trim()))?))
                .sum::<f64>()
        };
        let share = weight(written)
            .map(|own| own / all_weights())
            .or(written.parse().ok().map(|percent: f64| percent / 100.0))?;
        Some(
            self.queue_memory(above, total)?
                .times(Some(share).filter(|share| (0.0..=1.0).contains(share))?),
        )
    }

    fn session_ams(&self, target: Target) -> Result<(i64, i64), Finding> {
        let by_default = target.includes(Version::Hive4);
        let is_on = self
            .text("hive.server2.tez.initialize.default.sessions")
            .map_or(by_default, |value| value.eq_ignore_ascii_case("true"));
        let queues = self
            .text("hive.server2.tez.default.queues")
            .filter(|_| is_on)
            .into_iter()
            .flat_map(|names| names.split(','));
        let each = self.count("hive.server2.tez.sessions.per.default.queue")?.unwrap_or(1);
        let is_shared = |name: &str| {
            self.text(QUEUE_SETTING)
                .is_some_and(|queue| queue.rsplit('.').next() == name.trim().rsplit('.').next())
        };
        Ok(queues.fold((0, 0), |(all, shared), name| {
            (all + each, shared + if is_shared(name) { each } else { 0 })
        }))
    }

    fn switches(&self) -> Vec<Spanned<(String, String)>> {
        // The key, its default, the value that it needs, and what happens otherwise.
        let needs = [
            (
                QUEUE_SETTING,
                "",
                None,
                "there is no workload manager, so pools and mappings do nothing",
            ),
            (
                "hive.server2.enable.doAs",
                "true",
                Some("false"),
                "the workload manager fails every query",
            ),
            (
                "hive.execution.engine",
                "mr",
                Some("tez"),
                "there is no workload manager, as only Tez work meets a pool",
            ),
            (
                "hive.llap.daemon.service.hosts",
                "",
                None,
                "no daemons are found, so every pool's guarantee is 0",
            ),
        ];
        let switches = needs.into_iter().filter_map(|(key, default, needed, effect)| {
            let given = self.settings.get(key);
            let value =
                given.map(|value| value.as_str()).or(self.has_hive_site.then_some(default))?;
            let is_off = needed.map_or(value.is_empty(), |needed| {
                !value.eq_ignore_ascii_case(needed) && !value.contains("${")
            });
            let state = if value.is_empty() {
                "not set".to_owned()
            } else {
                format!("{value}{}", if given.is_some() { "" } else { " by default" })
            };
            let fix =
                needed.map_or(format!("set {key}"), |needed| format!("set {key} to {needed}"));
            is_off.then(|| {
                given
                    .map_or(self.span, |value| &value.span)
                    .holding((format!("{key} is {state}: {effect}"), fix))
            })
        });
        switches.collect()
    }

    /// A path with no scheme is on the default file system, which is taken to be HDFS unless it is set.
    fn warehouses(&self) -> Vec<Text> {
        let scheme = |uri: &Text| uri.split_once(":/").map(|(scheme, _)| scheme.to_uppercase());
        let default =
            self.text("fs.defaultFS").and_then(scheme).unwrap_or_else(|| "HDFS".to_owned());
        let folders = ["hive.metastore.warehouse.dir", "hive.metastore.warehouse.external.dir"]
            .into_iter()
            .filter_map(|key| self.text(key));
        folders
            .map(|folder| folder.span.holding(scheme(folder).unwrap_or_else(|| default.clone())))
            .collect()
    }
}
