//! A cluster file. Its JSON Schema is derived from this type.

use std::collections::BTreeMap;

use schemars::JsonSchema;

use super::memory::Mib;
use super::settings::Properties;
use super::yarn::Hadoop;
use crate::hive::version::Release;
use crate::plan::draft::Text;
use crate::plan::shapes;
use crate::text::source::Spanned;

/// An LLAP cluster. Keys here go before `settings`, and those before the XML files. What none of them tells is not checked.
#[derive(Debug, JsonSchema)]
#[schemars(title = "hiveplan cluster", deny_unknown_fields)]
pub(crate) struct ClusterFile {
    /// How many LLAP daemons there are, one to a node.
    #[schemars(with = "u32", range(min = 1))]
    pub nodes: Spanned<u32>,
    /// The server's answer to `SELECT version()`, such as `4.1.0`. Some of Hive's defaults depend on it.
    #[schemars(with = "Option<shapes::Scalar>")]
    pub hive_version: Option<Release>,
    /// `3.1` or `3.4`: the Apache Hadoop release whose rules YARN follows. Without it, a verdict holds for both.
    #[schemars(with = "Option<shapes::Scalar>")]
    pub hadoop_version: Option<Hadoop>,
    /// The user that HiveServer2 and the daemons run as, for YARN's ACLs and its limits on one user.
    pub user: Option<String>,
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
    #[schemars(with = "Option<shapes::Fraction>")]
    pub am_share: Option<f64>,
    /// A Hadoop configuration folder, or a list of them, from this file's folder. Its XML files are read by their usual names.
    #[schemars(with = "Option<shapes::OneOrMore>")]
    pub conf_dir: Vec<Text>,
    /// The path of hiveserver2-site.xml.
    #[schemars(with = "Option<String>")]
    pub hiveserver2_site: Option<Text>,
    /// The path of yarn-site.xml.
    #[schemars(with = "Option<String>")]
    pub yarn_site: Option<Text>,
    /// The path of core-site.xml.
    #[schemars(with = "Option<String>")]
    pub core_site: Option<Text>,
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
    #[schemars(with = "Option<BTreeMap<String, shapes::Scalar>>")]
    pub settings: Properties,
}
