//! `hiveplan status`

use std::path::PathBuf;

use clap::Args;

use super::connection::Connection;
use super::exit::{CliResult, Exit, Stop};
use super::files::WORKSPACE;
use super::flags::{AtFlag, ServerFlags, TextOrJson};
use super::plans::{PlanSet, read_state};
use super::terminal;
use super::watch::MetricsFlags;
use crate::change::apply::Watch as _;
use crate::change::migrate::Script;
use crate::change::status::ClusterStatus;
use crate::connect::beeline::Depth;
use crate::project::workspace::{Scope, WorkspaceError};
use crate::report;

/// Show the active plan, and how many queries run and wait in each pool
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hiveplan status --env prod\n  hiveplan status --metrics http://hs2:10002/jmx"
)]
pub(super) struct StatusCommand {
    #[command(flatten)]
    plans: PlanSet,
    /// A dump to read the plans from, in place of the server (repeatable)
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    live: Vec<PathBuf>,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
    /// Exit 3 if the active plan is not as the files have it, or an instance runs another
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    at: AtFlag,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    metrics: MetricsFlags,
    #[command(flatten)]
    connection: Connection,
}

impl StatusCommand {
    pub(super) fn run(self) -> CliResult {
        let names_plans = !self.plans.paths.is_empty() || self.plans.env.env.is_some();
        let names_server = !self.live.is_empty() || self.connection.has_url_flag();
        let is_alone =
            !(self.metrics.metrics.is_empty() || names_plans || names_server || self.check);
        let scope = match (!is_alone)
            .then(|| WORKSPACE.one_scope(&self.plans.paths, self.plans.env.name()))
        {
            Some(Err(WorkspaceError::NothingNamed)) if !self.check => Scope::default(),
            scope => scope.transpose()?.unwrap_or_default(),
        };
        let options = self.at.add_to(scope.complete(self.server.options()), &scope)?;
        let (namespace, mut watch) = (options.namespace.as_deref(), self.metrics.watch(&scope)?);
        let dump = match read_state(&self.live, &scope, &options)? {
            None if !is_alone => {
                let or = ", give a dump with --live, or pass --metrics alone";
                Some(self.connection.open(&scope, &options, or)?.dump(namespace, Depth::InUse)?)
            }
            dump => dump,
        };
        options.check(dump.as_ref())?;
        let script =
            dump.as_ref().filter(|_| !scope.files.is_empty()).map(|dump| -> CliResult<Script> {
                let sources = WORKSPACE.read_all(&scope.files)?;
                let plans = WORKSPACE.load(&sources, options.target(Some(dump))).valid()?;
                Ok(Script::of(&plans, Some(dump), &options)?)
            });
        let (script, readings) = (script.transpose()?, watch.read());
        let live = dump.map(|dump| dump.plans(namespace));
        let status = ClusterStatus::of(live.as_ref(), script.as_ref(), &readings);
        status.notes.iter().for_each(|note| terminal::note(note));
        terminal::print(&match self.format {
            TextOrJson::Text => report::status::text(&status),
            TextOrJson::Json => report::status::json(&status),
        })?;
        let unread = status.unread(&readings);
        for failure in &unread {
            terminal::error(failure);
        }
        match (unread.is_empty(), self.check && status.differs()) {
            (false, _) => Err(Stop::Quietly(Exit::Usage)),
            (true, true) => Err(Stop::Quietly(Exit::Differs)),
            (true, false) => Ok(()),
        }
    }
}
