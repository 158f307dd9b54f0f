//! `hiveplan capacity`

use std::path::{Path, PathBuf};

use clap::Args;

use super::exit::{Code, Outcome, Stop};
use super::flags::TextOrJson;
use super::plans::{Chosen, OnePlan};
use super::{files, terminal};
use crate::capacity::cluster::Cluster;
use crate::lint::cluster_findings;
use crate::report::{self, capacity::CapacityReport};

/// With one of these, the plan does not work on the cluster.
const FATAL: [&str; 2] = ["does-not-fit", "management-off"];

/// Say whether a plan fits and works on a cluster, and what each pool is guaranteed
#[derive(Args)]
#[command(
    after_help = "It exits 1 if the plan does not fit, or workload management is off.\n\nExample:\n  hiveplan capacity plans/daytime.yaml --cluster examples/cluster/cluster.yaml"
)]
pub(super) struct Capacity {
    #[command(flatten)]
    plan: OnePlan,
    /// The cluster file [default: that of the plan's environment]
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
}

impl Capacity {
    pub(super) fn run(self) -> Outcome {
        let Chosen { plan, scope, request, .. } = self.plan.load()?;
        let path = self
            .cluster
            .or(scope.cluster())
            .ok_or_else(|| Stop::usage("name the cluster file with --cluster"))?;
        let cluster = read(&path, request.hive.or(plan.hive))?;
        let findings = cluster_findings(&plan, &cluster);
        let report = CapacityReport::new(&plan, &cluster, &findings);
        match self.format {
            TextOrJson::Text => {
                terminal::print_styled(&(report::findings::human(&findings) + &report.text()))?;
            }
            TextOrJson::Json => terminal::print(&report::json(&report))?,
        }
        if findings.iter().any(|finding| FATAL.contains(&finding.rule())) {
            Err(Stop::Quietly(Code::Invalid))
        } else {
            Ok(())
        }
    }
}

pub(super) fn read(
    path: &Path,
    version: Option<crate::hive::version::Version>,
) -> Outcome<Cluster> {
    crate::yaml::read_cluster(&files::read(path)?, &files::read_base, version.into())
        .map_err(Stop::Findings)
}
