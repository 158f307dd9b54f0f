//! `hiveplan explain`

use clap::Args;

use super::exit::{CliResult, Stop};
use super::terminal;
use crate::jobs::explain::{UnknownRule, explain};
use crate::report;

/// Explain an error, a warning or a hazard: what happens on the cluster, and the fix
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan explain move-may-kill")]
pub(super) struct Explain {
    /// The name in a finding's brackets [default: list them all]
    rule: Option<String>,
}

impl Explain {
    pub(super) fn run(self) -> CliResult {
        let Some(name) = self.rule else { return terminal::print(&report::explain::index()) };
        match explain(&name) {
            Ok(code) => terminal::print(&format!("{}: {}\n", code.name(), code.page())),
            Err(UnknownRule { near }) => Err(Stop::UnknownCode { name, near }),
        }
    }
}
