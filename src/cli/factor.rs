//! `hiveplan factor`

use std::path::PathBuf;

use clap::Args;

use super::exit::CliResult;
use super::files::WORKSPACE;
use super::plans::PlanSet;
use super::terminal;
use crate::project::factor::{factor, lines};
use crate::project::workspace::replace_all;
use crate::report;
use crate::text::count;

/// Rewrite plan files with bases, defaults and weights in place of repetition
#[derive(Args)]
#[command(
    after_help = "With no PATH, it takes every environment of hiveplan.yaml, or plans/.\n\nExample:\n  hiveplan factor --diff"
)]
pub(super) struct Factor {
    #[command(flatten)]
    plans: PlanSet,
    /// Print the edits, and write nothing
    #[arg(long)]
    diff: bool,
}

impl Factor {
    pub(super) fn run(self) -> CliResult {
        run(&self.plans.paths, self.plans.env.name(), self.diff)
    }
}

pub(super) fn run(paths: &[PathBuf], environment: Option<&str>, only_prints: bool) -> CliResult {
    let factoring = factor(WORKSPACE, &WORKSPACE.all_scopes(paths, environment)?)?;
    let files = &factoring.rewrites;
    if files.is_empty() {
        terminal::say(&match factoring.notes.len() {
            0 => "Nothing to factor.".to_owned(),
            _ => "Nothing to factor. Plans that share files already are left alone.".to_owned(),
        });
        return Ok(());
    }
    factoring.notes.iter().for_each(|note| terminal::note(note));
    if only_prints {
        files.iter().try_for_each(|file| {
            terminal::print_styled(&report::diff::patch(&file.before, &file.after))
        })?;
    } else {
        replace_all(files)?;
        files.iter().try_for_each(|file| terminal::print(&format!("{}\n", file.path.display())))?;
    }
    let before: usize = files.iter().map(|file| lines(file.before.text())).sum();
    let after: usize = files.iter().map(|file| lines(file.after.text())).sum();
    terminal::say(&format!(
        "{} {}: {before} lines become {after}. Every plan means what it did.",
        if only_prints { "This would write" } else { "Wrote" },
        count(files.len(), "file")
    ));
    Ok(())
}
