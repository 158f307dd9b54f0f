//! `hiveplan show`

use clap::{Args, ValueEnum};

use super::exit::CliResult;
use super::files::WORKSPACE;
use super::plans::OnePlan;
use super::terminal;
use crate::jobs::show;
use crate::report::{self, outline::Outline};

/// Show the pool tree, with each pool's share of the cluster
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan show plans/teams.yaml --format mermaid")]
pub(super) struct Show {
    #[command(flatten)]
    plan: OnePlan,
    /// How to print the plan
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Mermaid,
    Json,
    /// The plan file with its bases and included files merged in
    Yaml,
    /// Each value, with the file and the line that it comes from
    Origins,
}

impl Show {
    pub(super) fn run(self) -> CliResult {
        let chosen = self.plan.load()?;
        let outline = Outline::of(&chosen.plan);
        terminal::print(&match self.format {
            Format::Text => report::show::text(&outline),
            Format::Mermaid => report::show::mermaid(&outline),
            Format::Yaml => show::merged_yaml(WORKSPACE, &chosen)?,
            Format::Origins => show::origins(WORKSPACE, &chosen)?,
            Format::Json => report::json(&outline),
        })
    }
}
