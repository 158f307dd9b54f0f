//! A state of the server from files: a dump, or the plan files that were applied to it.

use std::path::{Path, PathBuf};

use super::exit::{Outcome, Stop};
use super::plans::{self, Scope};
use super::project::Project;
use super::{files, terminal};
use crate::dump::{Dump, is_dump, read_dump};
use crate::pipeline::{self, Request};
use crate::source::Source;

/// The texts of a file, or of all files in a folder.
pub(super) fn read_all(path: &Path) -> Outcome<Vec<Source>> {
    let paths = if path.is_dir() { files::files_in(path)? } else { vec![path.to_owned()] };
    paths.iter().map(|path| files::read(path)).collect()
}

pub(super) fn dump_of(sources: &[Source], path: &Path) -> Outcome<Dump> {
    let (first, others) =
        sources.split_first().ok_or_else(|| Stop::usage(format!("{} is empty", path.display())))?;
    let dump = read_dump(first, others)?;
    terminal::findings(&dump.warnings);
    Ok(dump)
}

/// `None` if there are no paths. Another checkout of the repository stands for this environment's plans in it.
pub(super) fn read_state(
    paths: &[PathBuf],
    scope: &Scope,
    request: &Request,
) -> Outcome<Option<Dump>> {
    let Some(first) = paths.first() else { return Ok(None) };
    let from_plans = |sources: &[Source]| {
        Ok(Some(pipeline::plans_as_dump(
            &plans::load(sources, request, None)?,
            &files::name(first),
        )))
    };
    if let Some((environment, project)) = scope.environment.as_ref().zip(Project::in_folder(first)?)
    {
        let Some(then) = project.find(&environment.name) else {
            terminal::note(&format!(
                "that checkout has no environment {}, so it counts as having no plans",
                environment.name
            ));
            return from_plans(&[]);
        };
        return from_plans(&files::read_plans(&files::plan_paths(&[project.path(&then.plans)])?)?);
    }
    for path in paths {
        if files::is_yaml(path)
            || path.is_dir() && files::files_in(path)?.iter().any(|file| files::is_yaml(file))
        {
            return from_plans(&files::read_plans(&files::plan_paths(paths)?)?);
        }
    }
    let sources = paths.iter().map(|path| read_all(path)).collect::<Outcome<Vec<_>>>()?.concat();
    // A plan may come through a pipe, which has no extension.
    let is_plan = |source: &Source| {
        source.text().lines().any(|line| line.starts_with("name:")) && !is_dump(source)
    };
    if sources.first().is_some_and(is_plan) {
        from_plans(&sources)
    } else {
        dump_of(&sources, first).map(Some)
    }
}
