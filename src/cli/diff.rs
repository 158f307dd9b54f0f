//! `hiveplan diff`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::connection::Connection;
use super::exit::{CliResult, Exit, Stop};
use super::files::WORKSPACE;
use super::flags::{AtFlag, CleanupFlags, ServerFlags};
use super::plans::{PlanSet, read_state};
use super::terminal;
use crate::change::hazard::Pattern;
use crate::change::migrate::Script;
use crate::change::options::Options;
use crate::connect::beeline::Depth;
use crate::plan::project::Project;
use crate::project::workspace::Scope;
use crate::report;
use crate::report::summary::{Reviewed, Revision, summary};
use crate::report::timetable::moved_switches;

/// Print the SQL that turns the live plans into these
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hiveplan diff plans/ --live dump.tsv > migration.sql\n  hiveplan diff plans/ --url jdbc:hive2://hs2:10000 --format text --check"
)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag of its own")]
pub(super) struct Diff {
    #[command(flatten)]
    plans: PlanSet,
    /// The live state: a dump, a folder of its five tables, `-` for standard input, or plan files (repeatable)
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    live: Vec<PathBuf>,
    /// How to print the migration
    #[arg(long, value_enum, default_value = "sql")]
    format: Format,
    /// Exit 3 if there is a difference
    #[arg(long)]
    check: bool,
    /// Exit 4 on this hazard: kills-queries, drops-plan, switches-plan, shrinks-pool or reroutes (repeatable)
    #[arg(long, value_name = "HAZARD[:NAME]", value_delimiter = ',')]
    deny: Vec<Pattern>,
    /// Print the migration that leads back to the dumped state, once this one has run
    #[arg(long)]
    reverse: bool,
    /// Print the change in stages, with the waits between them that keep it from killing a query
    #[arg(long, conflicts_with = "reverse")]
    drain: bool,
    /// Start the script with queries that stop it if the server has changed since the dump
    #[arg(long)]
    guard: bool,
    #[command(flatten)]
    at: AtFlag,
    #[command(flatten)]
    cleanup: CleanupFlags,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Sql,
    /// A unified diff of the plans
    Text,
    /// A summary for a pull request. Against another checkout it covers all environments, or `--env a,b`
    Markdown,
    Json,
}

impl Diff {
    pub(super) fn run(self) -> CliResult {
        let mut servers = Vec::new();
        let checkout = self.live.first().filter(|_| matches!(self.format, Format::Markdown));
        let checkout = checkout.map(|folder| WORKSPACE.project_in(folder)).transpose()?.flatten();
        for scope in self.scopes(checkout.is_some())? {
            let script = self.script(&scope)?;
            tell_notes(&script, &scope)?;
            let revision = checkout
                .as_ref()
                .zip(scope.environment.clone())
                .map(|(then, after)| Revision { before: then.find(&after.name).cloned(), after });
            let moved = match revision.as_ref().and_then(|revision| revision.before.as_ref()) {
                Some(then) => moved_switches(
                    then.timetable.as_ref(),
                    script.options.timetable.as_ref(),
                    self.at.moment(&scope)?,
                ),
                None => Vec::new(),
            };
            let environment = scope.environment().unwrap_or_default().to_owned();
            servers.push(Reviewed { environment, script, moved, revision });
        }
        let scripts = || servers.iter().map(|server| &server.script);
        let hazards = scripts().flat_map(Script::hazards);
        let denied: Vec<_> =
            hazards.filter(|hazard| hazard.matches_any(&self.deny)).cloned().collect();
        let each = |text: fn(&Script) -> String| scripts().map(text).collect::<String>();
        match self.format {
            // A pipeline that ignores the exit code must not be handed the script.
            Format::Sql if !denied.is_empty() => {}
            Format::Sql => terminal::print(&each(Script::sql))?,
            Format::Text => terminal::print_styled(&each(report::diff::text))?,
            Format::Markdown => {
                terminal::print(&summary(&servers, &self.removed(checkout.as_ref())?))?;
            }
            Format::Json => terminal::print(&each(report::diff::json))?,
        }
        if !denied.is_empty() {
            return Err(Stop::Denied(denied));
        }
        if !scripts().any(Script::differs) {
            let least_known = scripts().max_by_key(|script| script.unknown.len());
            terminal::say(&format!("{}.", least_known.map_or("", Script::all_clear)));
        } else if self.check {
            terminal::say("The live plans differ from these.");
            return Err(Stop::Quietly(Exit::Differs));
        }
        Ok(())
    }

    fn removed<'a>(&self, checkout: Option<&'a Project>) -> CliResult<Vec<&'a str>> {
        let Some(then) = checkout else { return Ok(Vec::new()) };
        let here = self.plans.paths.first().map_or(Path::new("."), PathBuf::as_path);
        Ok(WORKSPACE.project_above(here)?.map(|now| then.lacking_in(&now)).unwrap_or_default())
    }

    /// Only a summary against another checkout can be of several environments.
    fn scopes(&self, has_checkout: bool) -> CliResult<Vec<Scope>> {
        if !has_checkout {
            return Ok(vec![self.plans.scope()?]);
        }
        let names =
            self.plans.env.name().map_or(vec![None], |names| names.split(',').map(Some).collect());
        let scopes = names.into_iter().map(|name| WORKSPACE.all_scopes(&self.plans.paths, name));
        Ok(scopes.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn script(&self, scope: &Scope) -> CliResult<Script> {
        let options = Options {
            guard: self.guard,
            drain: self.drain,
            ..self.cleanup.add_to(self.at.add_to(self.server.options(), scope)?, scope)?
        };
        let sources = WORKSPACE.read_all(&scope.files)?;
        let dump = match read_state(&self.live, scope, &options)? {
            Some(dump) => dump,
            None => self
                .connection
                .open(scope, &options, ", or give a dump with --live")?
                .dump(options.namespace.as_deref(), Depth::InUse)?,
        };
        let plans = WORKSPACE.load(&sources, options.target(Some(&dump))).valid()?;
        let script = Script::of(&plans, Some(&dump), &options)?;
        Ok(if self.reverse { script.reversed()? } else { script })
    }
}

pub(super) fn tell_notes(script: &Script, scope: &Scope) -> CliResult {
    let shortage = WORKSPACE.am_shortage(scope, script.options.hive, script.peak_ams())?;
    script.remarks().chain(&shortage).for_each(|warning| terminal::warning(warning));
    script.migration.notes.iter().for_each(|note| terminal::note(note));
    Ok(())
}
