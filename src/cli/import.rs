//! `hiveplan import`

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools as _;

use super::exit::{Code, Outcome, Stop};
use super::flags::ServerFlags;
use super::{files, live, terminal};
use crate::diagnostic::has_errors;
use crate::dump::is_dump;
use crate::hive::names::{DEFAULT_NAMESPACE, OldCopy, is_copy};
use crate::hive::stored::Plans;
use crate::hive::version::Target;
use crate::pipeline::{self, Imported, Request};
use crate::report::count;
use crate::source::Source;

const SCHEMA: &str = "schemas/plan.schema.json";

/// Write plan files from a dump, or from a SQL script that builds plans
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hiveplan import dump.tsv --out plans/\n  hiveplan import create-plans.sql --out plans/"
)]
pub(super) struct Import {
    /// A dump, a folder of its five tables, a SQL script, or `-` for standard input
    file: PathBuf,
    /// The folder to write <plan>.yaml in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Only this plan (repeatable)
    #[arg(long, value_name = "NAME")]
    plan: Vec<String>,
    /// Also the `_old_` copies that REPLACE leaves
    #[arg(long)]
    include_old: bool,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    server: ServerFlags,
}

impl Import {
    pub(super) fn run(self) -> Outcome {
        let request = self.server.request();
        let sources = live::read_all(&self.file)?;
        let (plans, target) = match &sources[..] {
            [script] if self.is_script(script) => from_script(script, &request)?,
            _ => self.read_dump(&sources, &request)?,
        };
        let names = self.chosen(&plans)?;
        self.write(&pipeline::import(&plans, &names, target, &self.out, &schema_path(&self.out)))
    }

    fn is_script(&self, source: &Source) -> bool {
        let extension = self.file.extension().unwrap_or_default().to_ascii_lowercase();
        extension == "sql"
            || extension == "hql"
            || !is_dump(source) && source.text().to_lowercase().contains("create ")
    }

    fn read_dump(&self, sources: &[Source], request: &Request) -> Outcome<(Plans, Target)> {
        let dump = live::dump_of(sources, &self.file)?;
        let plans = dump.plans(request.namespace.as_deref());
        self.chosen(&plans)?.into_iter().try_for_each(|name| dump.tells_about(name))?;
        if dump.gaps.is_from_show {
            terminal::warning(
                "SHOW does not tell the order of mappings, so the files have none; add `order` where you used WITH ORDER",
            );
        }
        tell_other_namespaces(
            dump.namespaces.keys().flatten(),
            request.namespace.as_deref().unwrap_or(dump.home_namespace()),
        );
        Ok((plans, request.target(Some(&dump)).unwrap_or_default()))
    }

    fn chosen<'a>(&self, plans: &'a Plans) -> Outcome<Vec<&'a str>> {
        let asked: Vec<String> = self.plan.iter().map(|name| name.to_lowercase()).collect();
        if let Some(missing) = asked.iter().find(|name| !plans.contains_key(*name)) {
            return Err(Stop::usage(format!(
                "there is no plan `{missing}` in {}",
                files::name(&self.file)
            )));
        }
        let is_wanted = |name: &&String| match asked[..] {
            [] => !is_copy(name) || self.include_old && OldCopy::parse(name).is_some(),
            _ => asked.contains(name),
        };
        Ok(plans.keys().filter(is_wanted).map(String::as_str).collect())
    }

    fn write(&self, imported: &[Imported]) -> Outcome {
        let paths: Vec<PathBuf> =
            imported.iter().map(|file| self.out.join(&file.file_name)).collect();
        let existing = paths
            .iter()
            .filter(|path| !self.force && path.exists())
            .map(|path| path.display())
            .join(", ");
        if !existing.is_empty() {
            return Err(Stop::usage(format!(
                "nothing was written, as these files exist: {existing}\nPass --force to overwrite them."
            )));
        }
        for (file, path) in imported.iter().zip(&paths) {
            files::write(path, &file.text)?;
            terminal::print(&format!("{}\n", path.display()))?;
        }
        imported.iter().for_each(|file| terminal::findings(&file.findings));
        let invalid = imported.iter().filter(|file| has_errors(&file.findings)).count();
        if invalid == 0 {
            terminal::say(&format!("Imported {}.", count(imported.len(), "plan")));
            return Ok(());
        }
        terminal::say(&format!(
            "Imported {}, {invalid} with errors to mend.",
            count(imported.len(), "plan")
        ));
        Err(Stop::Quietly(Code::Invalid))
    }
}

fn from_script(script: &Source, request: &Request) -> Outcome<(Plans, Target)> {
    let mut rehearsal = pipeline::rehearse(script, None, request, false)?;
    if has_errors(&rehearsal.findings) {
        return Err(Stop::Findings(rehearsal.findings));
    }
    terminal::findings(&rehearsal.findings);
    let only = rehearsal.namespaces.keys().exactly_one().ok().cloned();
    let namespace =
        request.namespace.clone().or(only).unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned());
    tell_other_namespaces(rehearsal.namespaces.keys(), &namespace);
    Ok((rehearsal.namespaces.remove(&namespace).unwrap_or_default(), rehearsal.target))
}

fn tell_other_namespaces<'a>(all: impl Iterator<Item = &'a String>, chosen: &str) {
    for other in all.filter(|name| *name != chosen) {
        terminal::note(&format!(
            "the plans in namespace {other} are not imported; choose it with --namespace"
        ));
    }
}

/// The way from `folder` to the repository's schema, or to where `hiveplan schema` is usually put.
fn schema_path(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let levels = folder.ancestors().position(|above| above.join(SCHEMA).exists()).unwrap_or(1);
    format!("{}{SCHEMA}", "../".repeat(levels))
}
