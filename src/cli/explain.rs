//! `hiveplan explain`

use clap::Args;

use super::exit::{CliResult, Stop};
use super::terminal;
use crate::report::explain;
use crate::text::diagnostic::Code;
use crate::text::nearest;

/// Explain an error, a warning or a hazard: what happens on the cluster, and the fix
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan explain move-may-kill")]
pub(super) struct Explain {
    /// The name in a finding's brackets [default: list them all]
    rule: Option<String>,
}

impl Explain {
    pub(super) fn run(self) -> CliResult {
        let Some(name) = self.rule else { return terminal::print(&explain::index()) };
        let Some(code) = Code::named(&name) else {
            let near = nearest(&name, Code::ALL.iter().map(|code| code.name()));
            return Err(Stop::UnknownCode { name, near });
        };
        terminal::print(&format!("{}: {}\n", code.name(), code.page()))
    }
}
