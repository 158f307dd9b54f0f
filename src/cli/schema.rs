//! `hiveplan schema`

use clap::Args;

use super::exit::CliResult;
use super::terminal;
use crate::jobs::schema::{Name, schema};

/// Print a JSON Schema: of plan files, for editors, or of a command's JSON output
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan schema > schemas/plan.schema.json")]
pub(super) struct Schema {
    /// Which schema
    #[arg(value_enum, default_value = "plan")]
    name: Name,
}

impl Schema {
    pub(super) fn run(self) -> CliResult {
        terminal::print(&schema(self.name))
    }
}
