//! `hiveplan suggest`

use clap::Args;

use super::exit::CliResult;
use super::history::{HistoryFiles, progress};
use super::terminal;
use crate::sizing::suggest::{Aim, Wishes, suggest};

/// Propose a first plan from past queries, with the evidence in its comments
#[derive(Args)]
#[command(
    after_help = "Example:\n  hiveplan suggest --history /var/log/hive --ams 12 > plans/main.yaml"
)]
#[command(mut_arg("history", |history| history.num_args(1..)))]
pub(super) struct Suggest {
    /// How many Tez AMs the cluster can run: the slots of all pools
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    ams: u16,
    /// The plan's name
    #[arg(long, default_value = "main")]
    name: String,
    /// Such as 'interactive: p95 wait < 2s' or 'kill after 2h'; the pools are interactive, standard and batch (repeatable)
    #[arg(long)]
    goal: Vec<Aim>,
    #[command(flatten)]
    history: HistoryFiles,
}

impl Suggest {
    pub(super) fn run(self) -> CliResult {
        let history = self.history.read(&[], false, true)?;
        let spinner = progress("Trying pools", None);
        spinner.enable_steady_tick(std::time::Duration::from_millis(100));
        let suggestion = suggest(
            &history,
            &Wishes { name: &self.name, ams: self.ams.into(), goals: &self.goal },
        )?;
        spinner.finish_and_clear();
        terminal::print(suggestion.source.text())?;
        terminal::say(&suggestion.verdict.join("\n"));
        Ok(())
    }
}
