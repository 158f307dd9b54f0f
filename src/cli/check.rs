//! `hiveplan check`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::exit::{Code, Outcome, Stop};
use super::flags::HiveFlag;
use super::{files, terminal};
use crate::diagnostic::{self, Severity};
use crate::pipeline;
use crate::report::{self, count};

/// Check plans against all that Hive would refuse or choke on
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan check plans/")]
pub(super) struct Check {
    /// Plan files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    version: HiveFlag,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Human,
    Json,
}

impl Check {
    pub(super) fn run(self) -> Outcome {
        let paths = files::plan_paths(&self.paths)?;
        let (sources, mut findings) = files::read_each(&paths)?;
        findings.extend(
            pipeline::check(&sources, self.version.hive.map(|version| Some(version).into()))
                .findings,
        );
        diagnostic::sort(&mut findings);
        match self.format {
            Format::Human => terminal::print_styled(&report::findings::human(&findings))?,
            Format::Json => terminal::print(&report::findings::json(&findings))?,
        }
        let errors =
            findings.iter().filter(|finding| finding.severity() == Severity::Error).count();
        terminal::say(&format!(
            "Checked {}: {}.",
            count(paths.len(), "plan"),
            count(errors, "error")
        ));
        if errors > 0 { Err(Stop::Quietly(Code::Invalid)) } else { Ok(()) }
    }
}
