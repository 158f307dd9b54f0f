//! `hiveplan apply`

use std::path::PathBuf;

use clap::Args;

use super::exit::CliResult;
use super::files::WORKSPACE;
use super::flags::{AtFlag, CleanupFlags, ServerFlags};
use super::plans::{PlanSet, read_state};
use super::run::RunFlags;
use super::terminal;
use crate::change::apply::prepare;
use crate::change::options::Options;
use crate::hive::stored::active_plan;
use crate::text::count;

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
        let options =
            self.cleanup.add_to(self.at.add_to(self.server.options(), &scope)?, &scope)?;
        let options = Options { reload: self.reload, drain: self.run.drain, ..options };
        let sources = WORKSPACE.read_all(&scope.files)?;
        let base = read_state(&self.base, &scope, &options)?;
        let _lock = self.run.drain.then(|| self.run.lock(&scope)).transpose()?;
        let (connected, dump) = self.run.connect(&scope, &options)?;
        let plans = WORKSPACE.load(&sources, options.target(Some(&dump))).valid()?;
        let script = prepare(&plans, &dump, &options)?;
        self.run.approve(&script, &plans, &scope, base.as_ref())?;
        let steps = script.steps();
        if steps.is_empty() {
            let verdict = if script.differs() {
                "The plans match, but the wrong one is active"
            } else {
                script.all_clear()
            };
            return terminal::print(&format!("{verdict}; nothing was changed.\n"));
        }
        self.run.carry_out(connected, &dump, &script)?;
        if let Some((timetable, at)) = options.timetable_at()
            && timetable.due(at) != timetable.due(self.at.moment(&scope)?)
        {
            terminal::warning(
                "another plan has become due meanwhile; run `hiveplan activate --due`",
            );
        }
        if active_plan(&script.migration.after).is_none() {
            terminal::note("no plan is active; `status: active` in a plan's file activates it");
        }
        let but = match (&script.wrong_active, script.unknown()) {
            (Some(_), _) => ", but the wrong one is active",
            (None, [_, ..]) => ", as far as a dump of it shows",
            (None, []) => "",
        };
        terminal::print(&format!(
            "Applied {}; the server now matches the plans{but}.\n",
            count(steps.len(), "statement")
        ))
    }
}
