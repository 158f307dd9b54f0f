//! `hiveplan compile`

use clap::Args;

use super::exit::Outcome;
use super::flags::ServerFlags;
use super::plans::{self, PlanSet};
use super::terminal;
use crate::{pipeline, report};

/// Print the SQL that creates plans on a server that has none of them
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan compile plans/daytime.yaml > create.sql")]
pub(super) struct Compile {
    #[command(flatten)]
    plans: PlanSet,
    #[command(flatten)]
    server: ServerFlags,
}

impl Compile {
    pub(super) fn run(self) -> Outcome {
        let scope = self.plans.scope()?;
        let request = scope.complete(self.server.request());
        let plans = plans::load(&scope.read()?, &request, None)?;
        terminal::print(&report::sql::script(&pipeline::script(&plans, None, &request)?)?)
    }
}
