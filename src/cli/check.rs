//! `hiveplan check`

use clap::{Args, ValueEnum};
use itertools::Itertools as _;

use super::exit::{CliResult, Exit, Stop};
use super::files::WORKSPACE;
use super::flags::HiveFlag;
use super::plans::PlanSet;
use super::terminal;
use crate::project::workspace::{Checked, Selection, name_of, replace_all};
use crate::report;
use crate::text::count;
use crate::text::diagnostic::{Finding, Severity};

/// Check plans against Hive's constraints and your policies, and run their tests
#[derive(Args)]
#[command(
    after_help = "With no PATH, it checks every environment of hiveplan.yaml, or plans/.\n\nExample:\n  hiveplan check plans/ --deny warnings"
)]
pub(super) struct Check {
    #[command(flatten)]
    plans: PlanSet,
    /// How to print the findings
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Exit 1 on warnings too
    #[arg(long, value_enum, value_name = "LEVEL")]
    deny: Option<Denied>,
    /// Make the edits that have one right answer, and then check
    #[arg(long)]
    fix: bool,
    /// Print those edits in place of the findings, and write nothing
    #[arg(long, conflicts_with = "format")]
    diff: bool,
    #[command(flatten)]
    version: HiveFlag,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Human,
    Json,
    Github,
    Sarif,
    Junit,
}

#[derive(Clone, Copy, ValueEnum)]
enum Denied {
    Warnings,
}

impl Check {
    fn mend(&self, selection: Selection<'_>) -> CliResult {
        let mending = WORKSPACE.mend(selection)?;
        if self.diff {
            return mending.rewrites.iter().try_for_each(|file| {
                terminal::print_styled(&report::diff::patch(&file.before, &file.after))
            });
        }
        replace_all(&mending.rewrites)?;
        mending
            .mended
            .iter()
            .filter_map(report::findings::mended)
            .for_each(|line| terminal::say(&line));
        Ok(())
    }

    pub(super) fn run(self) -> CliResult {
        let selection = Selection {
            paths: &self.plans.paths,
            environment: self.plans.env.name(),
            hive: self.version.hive,
        };
        if self.fix || self.diff {
            self.mend(selection)?;
        }
        let Checked { files, findings } = WORKSPACE.check_all(selection)?;
        let files = files.iter().map(|path| name_of(path)).collect_vec();
        match self.format {
            _ if self.diff => {}
            Format::Human => terminal::print_styled(&report::findings::human(&findings))?,
            Format::Json => terminal::print(&report::findings::json(&findings))?,
            Format::Github => terminal::print(&report::ci::github(&findings))?,
            Format::Sarif => terminal::print(&report::ci::sarif(&findings))?,
            Format::Junit => {
                terminal::print(&report::ci::junit(&findings, &files, self.deny.is_some()))?;
            }
        }
        let errors =
            findings.iter().filter(|finding| finding.severity() == Severity::Error).count();
        let warnings = findings.len() - errors;
        let more = findings
            .first()
            .map(|first| format!(" For more, try `hiveplan explain {}`.", first.rule()))
            .unwrap_or_default();
        let fixable = match findings.iter().filter_map(Finding::safe_fix).count() {
            0 => String::new(),
            some => format!(" `--fix` would mend {some}."),
        };
        terminal::say(&format!(
            "Checked {}: {}, {}.{fixable}{more}",
            count(files.len(), "plan"),
            count(errors, "error"),
            count(warnings, "warning")
        ));
        if errors > 0 || warnings > 0 && self.deny.is_some() {
            Err(Stop::Quietly(Exit::Invalid))
        } else {
            Ok(())
        }
    }
}
