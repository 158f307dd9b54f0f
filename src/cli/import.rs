//! `hiveplan import`

use std::path::{Path, PathBuf};

use clap::Args;

use super::connection::ConnectionFlags;
use super::exit::{CliResult, Exit, Stop};
use super::files::{self, WORKSPACE};
use super::flags::ServerFlags;
use super::plans::EnvFlag;
use super::terminal;
use crate::change::options::Options;
use crate::jobs::{Depth, variable};
use crate::plan::yaml::is_base;
use crate::project::import::{self, Choice, Imported, Intake};
use crate::project::workspace::{FileKind, Scope, WorkspaceError, dump_in, replace_all};
use crate::report;
use crate::text::count;
use crate::text::diagnostic::has_errors;
use crate::text::source::Source;

const SCHEMA: &str = "schemas/plan.schema.json";

/// Write plan files from a server, a dump, a SQL script, or YARN's queues
#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag of its own")]
#[command(
    after_help = "Examples:\n  hiveplan import dump.tsv --out plans/\n  hiveplan import create-plans.sql --out plans/\n  hiveplan import capacity-scheduler.xml --out plans/ --ams 20\n  hiveplan import --env prod --update"
)]
pub(super) struct Import {
    /// A dump, a folder of its five tables, a SQL script, a capacity-scheduler.xml, or `-` for standard input [default: ask the server]
    file: Option<PathBuf>,
    /// The folder to write <plan>.yaml in
    #[arg(long, value_name = "DIR", required_unless_present = "env")]
    out: Option<PathBuf>,
    /// Only this plan (repeatable)
    #[arg(long, value_name = "NAME")]
    plan: Vec<String>,
    /// Also the `_old_` copies that REPLACE leaves, as _<name>.yaml, which no command takes for a plan
    #[arg(long)]
    include_old: bool,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
    /// Edit the plan files that exist to match, and keep their comments, descriptions and tests
    #[arg(long, conflicts_with = "force")]
    update: bool,
    /// Write shared bases, defaults and weights in place of near-copies, as `factor` does
    #[arg(long, conflicts_with = "update")]
    factor: bool,
    /// For a capacity-scheduler.xml: the plan's name [default: main]
    #[arg(long, requires = "file", conflicts_with = "update")]
    name: Option<String>,
    /// For a capacity-scheduler.xml: how many Tez AMs to split among the pools [default: 4 for each]
    #[arg(long, value_name = "N", requires = "file", conflicts_with = "update", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    ams: Option<u32>,
    /// Let --force overwrite an environment's plans with those of another server
    #[arg(long, requires = "force")]
    from_other_server: bool,
    #[command(flatten)]
    env: EnvFlag,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
}

const OR_A_DUMP: &str = ", or name a dump";

impl Import {
    pub(super) fn run(self) -> CliResult {
        let scope = match self.out.as_ref().filter(|_| self.update) {
            Some(folder) => WORKSPACE.one_scope(std::slice::from_ref(folder), self.env.name())?,
            None => self.env.scope()?,
        };
        let options = scope.complete(self.server.options());
        let own_folder =
            scope.environment.as_ref().map(|environment| environment.folder().to_owned());
        let folder = self.out.clone().or(own_folder).unwrap_or_default();
        self.check_destination(&scope, &folder)?;
        let sources = self
            .file
            .as_ref()
            .map(|path| WORKSPACE.read_all(&WORKSPACE.expand(path)?))
            .transpose()?;
        match sources.as_deref() {
            Some([scheduler]) if FileKind::of(scheduler) == FileKind::Queues && !self.update => {
                let wishes = (self.name.as_deref().unwrap_or("main"), self.ams);
                return self.write(
                    &folder,
                    vec![import::file_of_queues(
                        scheduler,
                        wishes,
                        &folder,
                        &schema_path(&folder),
                    )?],
                );
            }
            _ if self.name.is_some() || self.ams.is_some() => {
                return Err(Stop::Usage("--name and --ams are for a capacity-scheduler.xml"));
            }
            _ => {}
        }
        let mut intake = self.read(sources.as_deref(), &scope, &options)?;
        terminal::findings(&intake.findings);
        intake.warnings.iter().for_each(|warning| terminal::warning(warning));
        intake.notes.iter().for_each(|note| terminal::note(note));
        let example =
            if intake.chosen.is_empty() { None } else { WORKSPACE.remove_example(&folder)? };
        if let Some(path) = &example {
            terminal::note(&format!(
                "removed {}, the example plan that `init` wrote",
                path.display()
            ));
        }
        let is_all_adopted =
            match self.update.then(|| WORKSPACE.plan_paths(std::slice::from_ref(&folder))) {
                Some(Err(WorkspaceError::NoPlans(_))) if example.is_some() => true,
                Some(paths) => update(&paths?, &mut intake, &options)?,
                None => true,
            };
        if !self.update || !intake.chosen.is_empty() {
            self.write(&folder, import::new_files(&intake, &folder, &schema_path(&folder)))?;
        }
        if is_all_adopted { Ok(()) } else { Err(Stop::Quietly(Exit::Invalid)) }
    }

    /// The next apply of an environment would put whatever is imported there on its server.
    fn check_destination(&self, scope: &Scope, folder: &Path) -> CliResult {
        if self.file.is_some() || self.from_other_server {
            return Ok(());
        }
        match WORKSPACE.environment_of_other_server(
            folder,
            &self.connection.connection().url(scope, OR_A_DUMP)?,
            &variable,
        )? {
            Some(environment) if self.force => {
                return Err(
                    WorkspaceError::OtherServer { folder: folder.to_owned(), environment }.into()
                );
            }
            Some(name) => terminal::warning(&format!(
                "{} holds the plans of environment {name}, and this is not its server",
                folder.display()
            )),
            None => {}
        }
        Ok(())
    }

    fn read(
        &self,
        sources: Option<&[Source]>,
        scope: &Scope,
        options: &Options,
    ) -> CliResult<Intake> {
        let choice = Choice { names: &self.plan, with_old_copies: self.include_old };
        let dump = if let Some((path, sources)) = self.file.as_ref().zip(sources) {
            match sources {
                [script] if FileKind::of(script) == FileKind::Script => {
                    return Ok(Intake::of_script(script, options, choice)?);
                }
                sources => dump_in(sources, path)?,
            }
        } else {
            let depth = if self.include_old || !self.plan.is_empty() {
                Depth::WithOldCopies
            } else {
                Depth::InUse
            };
            self.connection.connection().dump(scope, options, depth, OR_A_DUMP)?
        };
        Ok(Intake::of_dump(&dump, options, choice)?)
    }

    fn write(&self, folder: &Path, imported: Vec<Imported>) -> CliResult {
        let (files, findings): (Vec<_>, Vec<_>) = imported
            .into_iter()
            .map(|file| ((folder.join(file.file_name), file.text), file.findings))
            .unzip();
        let advice = "Pass --update to edit them and keep their comments and tests, or --force to overwrite them.";
        files::write_new(&files, self.force, advice)?;
        terminal::findings(&findings.concat());
        let invalid = findings.iter().filter(|findings| has_errors(findings)).count();
        if invalid == 0 {
            terminal::say(&format!("Imported {}.", count(files.len(), "plan")));
            let plans = files
                .into_iter()
                .map(|(path, _)| path)
                .filter(|path| !is_base(path))
                .collect::<Vec<_>>();
            return if self.factor && !plans.is_empty() {
                super::factor::run(&plans, None, false)
            } else {
                Ok(())
            };
        }
        terminal::say(&format!(
            "Imported {}, {invalid} with errors to mend.",
            count(files.len(), "plan")
        ));
        Err(Stop::Quietly(Exit::Invalid))
    }
}

/// Leaves in `intake` the plans that have no file yet. Returns whether nothing is left to the user.
fn update(paths: &[PathBuf], intake: &mut Intake, options: &Options) -> CliResult<bool> {
    let update = import::update(WORKSPACE, paths, intake, options)?;
    update.notes.iter().for_each(|note| terminal::note(note));
    replace_all(&update.rewrites)?;
    for rewrite in &update.rewrites {
        terminal::print_styled(&report::diff::patch(&rewrite.before, &rewrite.after))?;
    }
    for file in &update.left_alone {
        terminal::error(&format!("{file}\nMake this change by hand:"));
        terminal::print_styled(&report::diff::plans(
            &file.name,
            ("file", Some(&file.in_file)),
            ("live", Some(&file.live)),
        ))?;
    }
    terminal::findings(&update.errors);
    terminal::say(&format!("Updated {}.", count(update.rewrites.len(), "file")));
    intake.chosen.retain(|name| !update.declared.contains(name));
    Ok(update.left_alone.is_empty() && update.errors.is_empty())
}

/// The way from `folder` to the repository's schema, or to where `hiveplan schema` is usually put.
fn schema_path(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let levels = folder.ancestors().position(|above| above.join(SCHEMA).exists()).unwrap_or(1);
    format!("{}{SCHEMA}", "../".repeat(levels))
}
