//! Which plans read each file: as their own, through a link, as a base or as an included file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Workspace, WorkspaceError};
use crate::plan::yaml::read_plan;
use crate::text::source::Source;

pub(crate) struct Readers<'f> {
    workspace: Workspace<'f>,
    /// By real path. A plan that reads a file twice is there twice.
    plans: BTreeMap<PathBuf, Vec<PathBuf>>,
}

impl Readers<'_> {
    pub(crate) fn of(&self, file: &Path) -> &[PathBuf] {
        self.plans.get(&self.workspace.real(file)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn has_one(&self, file: &Source) -> bool {
        self.of(Path::new(file.name())).len() == 1
    }
}

impl<'f> Workspace<'f> {
    pub(crate) fn real(self, path: &Path) -> PathBuf {
        self.files.real_path(path).unwrap_or_else(|| path.to_owned())
    }

    /// A link is another plan than the file that it leads to, so only the folder is resolved.
    pub(crate) fn place(self, path: &Path) -> Option<PathBuf> {
        Some(self.files.real_path(&path_clean::clean(path.parent()?))?.join(path.file_name()?))
    }

    /// Among `paths`, and the plans of every environment of their project.
    pub(crate) fn readers(self, paths: &[PathBuf]) -> Result<Readers<'f>, WorkspaceError> {
        let folder = paths.first().map(|path| path_clean::clean(path.parent().unwrap_or(path)));
        let project = folder.map(|folder| self.project_above(&folder)).transpose()?.flatten();
        let environments = project.iter().flat_map(|project| &project.environments);
        let elsewhere = environments
            .filter_map(|environment| self.plan_paths(&[environment.folder().to_owned()]).ok());
        let (mut seen, mut plans) = (BTreeSet::new(), BTreeMap::<PathBuf, Vec<PathBuf>>::new());
        for plan in paths
            .iter()
            .cloned()
            .chain(elsewhere.flatten())
            .filter(|path| seen.insert(self.place(path)))
        {
            let opened = Mutex::new(Vec::new());
            let open = |path: &Path| {
                opened
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .extend(self.files.real_path(path));
                self.open(path)
            };
            drop(open(&plan).map(|source| read_plan(&source, &open, &mut Vec::new())));
            for file in opened.into_inner().unwrap_or_else(PoisonError::into_inner) {
                plans.entry(file).or_default().push(plan.clone());
            }
        }
        Ok(Readers { workspace: self, plans })
    }
}
