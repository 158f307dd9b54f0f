//! `hiveplan init`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::exit::Outcome;
use super::{files, terminal};
use crate::plan::project::Project;
use crate::plan::schema;
use crate::report;

macro_rules! template {
    ($path:literal) => {
        template!($path, $path)
    };
    ($path:literal, $source:literal) => {
        ($path, include_str!(concat!("../../templates/", $source)).to_owned())
    };
}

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
    pub(super) fn run(self) -> Outcome {
        let starter = [
            template!("hiveplan.yaml"),
            template!("plans/_base.yaml"),
            template!("plans/dev/main.yaml"),
            template!("plans/prod/main.yaml"),
            ("schemas/plan.schema.json", report::json(&schema::plan())),
            ("schemas/project.schema.json", report::json(&schema::of::<Project>())),
            template!(".pre-commit-config.yaml", "pre-commit-config.yaml"),
            template!("ci/README.md"),
            template!("ci/hiveplan.sh"),
            match self.ci {
                Forge::Github => template!(".github/workflows/hiveplan.yml", "github.yml"),
                Forge::Gitlab => template!(".gitlab-ci.yml", "gitlab.yml"),
            },
        ];
        files::write_new(
            &starter.map(|(path, text)| (path_clean::clean(self.folder.join(path)), text)),
            self.force,
            "Pass --force to overwrite them.",
        )?;
        terminal::say(
            "Next: run `hiveplan check` there, and see ci/README.md for the pipeline's settings.",
        );
        Ok(())
    }
}
