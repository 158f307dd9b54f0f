//! Finding hiveplan.yaml. This is the only route to one.

use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::{PROJECT_FILE, Workspace, WorkspaceError};
use crate::hive::metrics::{AUTO, is_url};
use crate::plan::project::Project;
use crate::plan::yaml::read_project;

/// Passing over one of these would drop its policies, and send an environment's plans to any URL.
const MISNAMED: [&str; 5] =
    ["hiveplan.yml", "Hiveplan.yaml", "HivePlan.yaml", "hiveplan.YAML", "HIVEPLAN.YAML"];

impl Workspace<'_> {
    /// Its paths are made usable from the current folder.
    pub(crate) fn project_in(self, folder: &Path) -> Result<Option<Project>, WorkspaceError> {
        let file = path_clean::clean(folder.join(PROJECT_FILE));
        if !self.exists(&file) {
            let mut misnamed = MISNAMED.iter().map(|name| file.with_file_name(name));
            return match misnamed.find(|path| self.exists(path)) {
                Some(path) => Err(WorkspaceError::MisnamedProject(path)),
                None => Ok(None),
            };
        }
        let mut project = read_project(&self.read(&file)?)?;
        for environment in &mut project.environments {
            let metrics =
                environment.instances.iter_mut().flat_map(|instance| &mut instance.metrics);
            let metrics = metrics
                .chain(&mut environment.metrics)
                .filter(|source| !is_url(source) && source.value != AUTO);
            for path in std::iter::once(&mut environment.plans)
                .chain(&mut environment.cluster)
                .chain(&mut environment.password_file)
                .chain(metrics)
            {
                path.value = path_clean::clean(folder.join(&path.value)).display().to_string();
            }
        }
        Ok(Some(project))
    }

    /// The nearest at or above `start`.
    pub(crate) fn project_above(self, start: &Path) -> Result<Option<Project>, WorkspaceError> {
        match self.project_folders(start).first() {
            Some(folder) => self.project_in(&self.relative(folder)),
            None => Ok(None),
        }
    }

    /// The real paths of the folders that have a hiveplan.yaml, at or above `start` and within its Git
    /// repository. The nearest on the path as it is written comes first, and those behind a link come last.
    pub(super) fn project_folders(self, start: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for path in self.both_paths(start) {
            for folder in path.ancestors() {
                let mut names = MISNAMED.iter().chain(&[PROJECT_FILE]);
                if names.any(|name| self.exists(&folder.join(name))) {
                    found.extend(self.files.real_path(folder));
                }
                if self.exists(&folder.join(".git")) {
                    break;
                }
            }
        }
        found.into_iter().unique().collect()
    }

    /// The absolute path as it is written, and the real one if a link makes that another. It need not exist.
    pub(super) fn both_paths(self, path: &Path) -> Vec<PathBuf> {
        let here = self.files.real_path(Path::new(".")).unwrap_or_default();
        let written = path_clean::clean(here.join(path));
        let mut existing = path.ancestors().chain([Path::new(".")]);
        let real = existing.find_map(|above| self.files.real_path(above));
        [written].into_iter().chain(real).dedup().collect()
    }

    fn exists(self, path: &Path) -> bool {
        self.files.real_path(path).is_some()
    }
}
