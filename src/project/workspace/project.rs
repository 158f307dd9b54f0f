//! Finding hiveplan.yaml, and telling which environments a file belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::{PROJECT_FILE, Workspace, WorkspaceError};
use crate::plan::project::{Environment, Project, is_url};
use crate::plan::yaml::read_project;

/// Passing over one of these would drop its policies, and send an environment's plans to any URL.
const MISNAMED: [&str; 5] =
    ["hiveplan.yml", "Hiveplan.yaml", "HivePlan.yaml", "hiveplan.YAML", "HIVEPLAN.YAML"];

impl<'f> Workspace<'f> {
    /// Its paths are made usable from the current folder.
    pub(crate) fn project_in(self, folder: &Path) -> Result<Option<Project>, WorkspaceError> {
        let file = path_clean::clean(folder.join(PROJECT_FILE));
        if self.files.real_path(&file).is_none() {
            let mut misnamed = MISNAMED.iter().map(|name| file.with_file_name(name));
            return misnamed
                .find(|path| self.files.real_path(path).is_some())
                .map_or(Ok(None), |path| Err(WorkspaceError::MisnamedProject(path)));
        }
        let mut project = read_project(&self.read(&file)?)?;
        for environment in &mut project.environments {
            let metrics =
                environment.instances.iter_mut().flat_map(|instance| &mut instance.metrics);
            let metrics = metrics.chain(&mut environment.metrics).filter(|source| !is_url(source));
            for path in std::iter::once(&mut environment.plans)
                .chain(&mut environment.cluster)
                .chain(metrics)
            {
                path.value = path_clean::clean(folder.join(&path.value)).display().to_string();
            }
        }
        Ok(Some(project))
    }

    /// The nearest at or above `start`, up to the top of its Git repository.
    pub(crate) fn project_above(self, start: &Path) -> Result<Option<Project>, WorkspaceError> {
        self.top_above(start).map_or(Ok(None), |folder| self.project_in(&folder))
    }

    /// Those of the files' folders, each once. Without any, the one of the current folder.
    pub(super) fn projects_of(self, files: &[PathBuf]) -> Result<Vec<Project>, WorkspaceError> {
        let folders = files.iter().filter_map(|file| file.parent()).unique().map(path_clean::clean);
        let tops = folders.filter_map(|folder| self.top_above(&folder)).unique();
        let projects: Vec<_> = tops.map(|top| self.project_in(&top)).flatten_ok().try_collect()?;
        if projects.is_empty() {
            return Ok(self.project_above(Path::new("."))?.into_iter().collect());
        }
        Ok(projects)
    }

    fn top_above(self, start: &Path) -> Option<PathBuf> {
        let real = self.files.real_path(start)?;
        let top = real.ancestors().find(|folder| {
            [PROJECT_FILE, ".git"]
                .iter()
                .chain(&MISNAMED)
                .any(|name| self.files.real_path(&folder.join(name)).is_some())
        });
        top.map(|folder| self.relative(folder))
    }

    /// For a folder, the positions of the environments whose plans it holds. It need not exist.
    pub(super) fn owners(
        self,
        environments: &[&Environment],
    ) -> impl Fn(&Path) -> Vec<usize> + use<'f> {
        let mut by_folder: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
        for (index, environment) in environments.iter().enumerate() {
            if let Some(folder) = self.files.real_path(environment.folder()) {
                by_folder.entry(folder).or_default().push(index);
            }
        }
        move |folder| {
            let mut folders = folder.ancestors().chain([Path::new(".")]);
            let real = folders.find_map(|folder| self.files.real_path(folder)).unwrap_or_default();
            real.ancestors().filter_map(|above| by_folder.get(above)).flatten().copied().collect()
        }
    }

    /// The environment whose plans `folder` holds, unless `url` is its own server's.
    pub(crate) fn environment_of_other_server(
        self,
        folder: &Path,
        url: &str,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<String>, WorkspaceError> {
        let existing = folder.ancestors().find(|above| self.files.is_folder(above));
        let Some(project) = self.project_above(existing.unwrap_or(Path::new(".")))? else {
            return Ok(None);
        };
        let all: Vec<&Environment> = project.environments.iter().collect();
        let owners: Vec<&Environment> =
            self.owners(&all)(folder).into_iter().map(|index| all[index]).collect();
        let mut own_urls =
            owners.iter().flat_map(|owner| owner.url_variables()).filter_map(|name| variable(name));
        Ok(owners
            .first()
            .filter(|_| !own_urls.any(|own| own.trim() == url))
            .map(|owner| owner.name.clone()))
    }
}
