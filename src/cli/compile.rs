//! `hiveplan compile`

use std::path::PathBuf;

use clap::Args;

use super::exit::Outcome;
use super::flags::ServerFlags;
use super::{files, terminal};
use crate::{pipeline, report};

/// Print the SQL that creates plans on a server that has none of them
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan compile plans/daytime.yaml > create.sql")]
pub(super) struct Compile {
    /// Plan files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    server: ServerFlags,
}

impl Compile {
    pub(super) fn run(self) -> Outcome {
        let request = self.server.request();
        let plans =
            pipeline::load(&files::read_plans(&self.paths)?, request.target(None)).valid()?;
        terminal::print(&report::sql::script(&pipeline::script(&plans, None, &request)?)?)
    }
}
