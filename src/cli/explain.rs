//! `hiveplan explain`

use clap::Args;

use super::exit::{Outcome, Stop};
use super::terminal;
use crate::diagnostic::nearest;
use crate::report::explain;

/// Explain an error or a warning: what happens on the cluster, and the fix
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan explain move-may-kill")]
pub(super) struct Explain {
    /// The name in a finding's brackets [default: list them all]
    rule: Option<String>,
}

impl Explain {
    pub(super) fn run(self) -> Outcome {
        let Some(name) = self.rule else { return terminal::print(&explain::index()) };
        let Some(page) = explain::page(&name) else {
            let near = nearest(&name, explain::pages().map(|(name, _)| name));
            let help = near.map_or("`hiveplan explain` lists them".to_owned(), |near| {
                format!("did you mean `{near}`?")
            });
            return Err(Stop::usage(format!("there is no rule `{name}`; {help}")));
        };
        terminal::print(&format!("{}: {page}\n", name.to_lowercase()))
    }
}
