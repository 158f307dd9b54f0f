//! `hiveplan init`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::exit::CliResult;
use super::{files, terminal};
use crate::plan::project::Project;
use crate::plan::schema;
use crate::project::workspace::starter;
use crate::report;

/// Write a starter repository: plans, schemas, a pre-commit hook and a pipeline
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan init hive-plans --ci gitlab")]
pub(super) struct Init {
    /// The folder to write in
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Whose pipeline to write
    #[arg(long, value_enum, default_value = "github")]
    ci: Forge,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Forge {
    Github,
    Gitlab,
}

impl Init {
    pub(super) fn run(self) -> CliResult {
        let schemas = [
            ("schemas/plan.schema.json", report::json(&schema::plan())),
            ("schemas/project.schema.json", report::json(&schema::of::<Project>())),
        ];
        let pipeline = match self.ci {
            Forge::Github => starter::GITHUB,
            Forge::Gitlab => starter::GITLAB,
        };
        let schemas = schemas.iter().map(|(path, text)| (*path, text.as_str()));
        let all =
            starter::PLANS.into_iter().chain(schemas).chain(starter::CHECKS).chain([pipeline]);
        let all: Vec<_> = all
            .map(|(path, text)| (path_clean::clean(self.folder.join(path)), text.to_owned()))
            .collect();
        files::write_new(&all, self.force, "Pass --force to overwrite them.")?;
        terminal::say(
            "Next: run `hiveplan check` there, and see ci/README.md for the pipeline's settings.",
        );
        Ok(())
    }
}
