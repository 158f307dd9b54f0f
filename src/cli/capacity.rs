//! `hiveplan capacity`

use std::path::PathBuf;

use clap::Args;

use super::exit::{CliResult, Exit, Stop};
use super::files::WORKSPACE;
use super::flags::TextOrJson;
use super::plans::OnePlan;
use super::terminal;
use crate::project::lint::{FATAL_ON_CLUSTER, cluster_findings};
use crate::project::workspace::{Chosen, WorkspaceError};
use crate::report::{self, capacity::CapacityReport};

/// Say whether a plan fits and works on a cluster, and what each pool is guaranteed
#[derive(Args)]
#[command(
    after_help = "It exits 1 if the plan does not fit, or workload management is off.\n\nExample:\n  hiveplan capacity plans/daytime.yaml --cluster examples/cluster/cluster.yaml"
)]
pub(super) struct Capacity {
    #[command(flatten)]
    plan: OnePlan,
    /// The cluster file, or a Hadoop configuration folder [default: that of the plan's environment]
    #[arg(long, value_name = "PATH")]
    cluster: Option<PathBuf>,
    /// With a folder: how many nodes run a daemon
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    nodes: Option<u32>,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
}

impl Capacity {
    pub(super) fn run(self) -> CliResult {
        let Chosen { plan, scope, options, .. } = self.plan.load()?;
        let path = self.cluster.or(scope.cluster()).ok_or(WorkspaceError::NoCluster)?;
        let cluster = WORKSPACE.cluster(&path, self.nodes, &scope, options.hive.or(plan.hive))?;
        let findings = cluster_findings(&plan, &cluster);
        let report = CapacityReport::new(&plan, &cluster, &findings);
        match self.format {
            TextOrJson::Text => {
                terminal::print_styled(&(report::findings::human(&findings) + &report.text()))?;
            }
            TextOrJson::Json => terminal::print(&report::json(&report))?,
        }
        if findings.iter().any(|finding| FATAL_ON_CLUSTER.contains(&finding.code())) {
            Err(Stop::Quietly(Exit::Invalid))
        } else {
            Ok(())
        }
    }
}
