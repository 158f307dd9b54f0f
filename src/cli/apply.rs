//! `hiveplan apply`

use std::path::PathBuf;

use clap::Args;

use super::exit::CliResult;
use super::files::WORKSPACE;
use super::flags::{AtFlag, CleanupFlags, ServerFlags};
use super::plans::{PlanSet, read_state};
use super::run::RunFlags;
use super::terminal;
use crate::Options;
use crate::jobs::Change;

/// Change a server to match these plans, and confirm that it does
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hiveplan apply plans/ --url jdbc:hive2://hs2:10000 --allow kills-queries:etl\n  hiveplan apply --env prod --drain"
)]
pub(super) struct Apply {
    #[command(flatten)]
    plans: PlanSet,
    /// Refuse if a live plan matches neither its goal nor this: the reviewed dump, or the plans last applied
    #[arg(long, value_name = "FILE")]
    base: Vec<PathBuf>,
    /// Swap the active plan even if it is unchanged, so that this HiveServer2 loads it
    #[arg(long)]
    reload: bool,
    #[command(flatten)]
    at: AtFlag,
    #[command(flatten)]
    cleanup: CleanupFlags,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Apply {
    pub(super) fn run(self) -> CliResult {
        let scope = self.plans.scope()?;
        let options = Options {
            reload: self.reload,
            drain: self.run.drain,
            at: self.at.given(&scope)?,
            ..self.cleanup.add_to(self.server.options())
        };
        let deployment = WORKSPACE.deployment(&scope, &options)?;
        let base = read_state(&self.base, &scope, deployment.options())?;
        let (mut instances, approvals) =
            (self.run.instances(&deployment)?, self.run.approvals(base));
        Change::new(&deployment, &mut instances, &approvals, &terminal::tell).apply()?;
        Ok(())
    }
}
