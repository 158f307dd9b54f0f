//! A state of the server from files: a dump, or the plan files that were applied to it.

use std::path::{Path, PathBuf};

use super::{FileKind, Scope, Workspace, WorkspaceError, is_yaml, name_of};
use crate::change::options::Options;
use crate::hive::dump::{Dump, read_dump};
use crate::text::source::Source;

/// `sources` are the file at `path`, or the files of that folder.
pub(crate) fn dump_in(sources: &[Source], path: &Path) -> Result<Dump, WorkspaceError> {
    let (first, others) =
        sources.split_first().ok_or_else(|| WorkspaceError::EmptyFolder(path.to_owned()))?;
    Ok(read_dump(first, others).map_err(|finding| vec![finding])?)
}

impl Workspace<'_> {
    /// `None` if there are no paths. Another checkout of the repository stands for this environment's plans
    /// in it. `note` hears of one that lacks the environment.
    pub(crate) fn state(
        self,
        paths: &[PathBuf],
        scope: &Scope,
        options: &Options,
        note: &dyn Fn(&str),
    ) -> Result<Option<Dump>, WorkspaceError> {
        let Some(first) = paths.first() else { return Ok(None) };
        let from_plans = |sources: &[Source]| {
            let plans = self.load(sources, options.target(None)).valid()?;
            let stored = plans.iter().map(|plan| (plan.name.value.clone(), plan.lower())).collect();
            Ok(Some(Dump::of_plan_files(stored, &name_of(first))))
        };
        let from_files = |paths: &[PathBuf]| from_plans(&self.read_all(&self.plan_paths(paths)?)?);
        if let Some((environment, project)) =
            scope.environment.as_ref().zip(self.project_in(first)?)
        {
            let Some(then) = project.find(&environment.name) else {
                note(&format!(
                    "that checkout has no environment {}, so it counts as having no plans",
                    environment.name
                ));
                return from_plans(&[]);
            };
            return from_files(&[then.folder().to_owned()]);
        }
        let files =
            paths.iter().map(|path| self.expand(path)).collect::<Result<Vec<_>, _>>()?.concat();
        if files.iter().any(|file| is_yaml(file)) {
            return from_files(paths);
        }
        let sources = self.read_all(&files)?;
        if sources.first().is_some_and(|source| FileKind::of(source) == FileKind::Plan) {
            from_plans(&sources)
        } else {
            dump_in(&sources, first).map(Some)
        }
    }
}
