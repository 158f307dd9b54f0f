//! `hiveplan runs`

use std::path::PathBuf;

use clap::Args;

use super::exit::CliResult;
use super::flags::TextOrJson;
use super::terminal;
use crate::jobs::runs::records;
use crate::report;

/// List the runs that have changed a cluster: who, when, why and how each ended
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hiveplan runs\n  hiveplan runs --save-to /var/lib/hiveplan --format json"
)]
pub(super) struct Runs {
    /// Where the runs were saved
    #[arg(long, value_name = "DIR", default_value = ".hiveplan")]
    save_to: PathBuf,
    /// How to print them
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
}

impl Runs {
    pub(super) fn run(self) -> CliResult {
        let runs = records(&self.save_to)?;
        if runs.is_empty() {
            terminal::note(&format!("no run is saved in {}", self.save_to.display()));
        }
        terminal::print(&match self.format {
            TextOrJson::Text => report::runs::text(&runs),
            TextOrJson::Json => report::runs::json(&runs),
        })
    }
}
