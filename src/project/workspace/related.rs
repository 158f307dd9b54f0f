//! For one file in an editor: whether it is ours, and which plans it is a part of.

use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::kind::usual_folder;
use super::{FileKind, PROJECT_FILE, Scope, Workspace, WorkspaceError, is_plan, is_yaml};
use crate::plan::yaml::is_base;
use crate::text::diagnostic::{Code, Finding};

impl Workspace<'_> {
    /// What `check` must look at to find all that bears on the file. `None` for another tool's YAML.
    /// `neighbours` are plans outside any environment that may read it.
    pub(crate) fn scopes_reading(
        self,
        file: &Path,
        neighbours: &[PathBuf],
    ) -> Result<Option<Vec<Scope>>, WorkspaceError> {
        if !is_yaml(file) {
            return Ok(None);
        }
        let is_plan_like = |path: &Path| {
            self.read(path).is_ok_and(|source| FileKind::of(&source) == FileKind::Plan)
        };
        let project = match self.project_above(file) {
            Err(_) if !file.ends_with(PROJECT_FILE) && !is_plan_like(file) => None,
            project => project?,
        };
        let environments = project
            .iter()
            .flat_map(|project| &project.environments)
            .filter(|_| file.ends_with(PROJECT_FILE));
        let missing =
            environments.filter(|environment| self.files.real_path(environment.folder()).is_none());
        let missing = missing
            .map(|environment| {
                Finding::new(Code::InvalidValue, &environment.plans.span, "there is no such folder")
            })
            .collect_vec();
        if !missing.is_empty() {
            return Err(missing.into());
        }
        let scopes = project.into_iter().flat_map(|project| project.environments).filter_map(
            |environment| {
                let files = self.plan_paths(&[environment.folder().to_owned()]).ok()?;
                Some(Scope {
                    files,
                    is_whole: true,
                    environment: Some(environment),
                    ..Scope::default()
                })
            },
        );
        let mut scopes = scopes.collect_vec();
        if file.ends_with(PROJECT_FILE) {
            return Ok(Some(scopes));
        }
        let (real, place) = (self.real(file), self.place(file));
        let has_it = |scope: &Scope| {
            scope
                .files
                .iter()
                .any(|own| own.file_name() == file.file_name() && self.place(own) == place)
        };
        let is_owned = scopes.iter().any(has_it);
        if is_owned {
            scopes.retain(has_it);
            return Ok(Some(scopes));
        }
        let alone = |plan: PathBuf| Scope { files: vec![plan], ..Scope::default() };
        let is_cluster = |scope: &Scope| {
            scope.cluster().is_some_and(|path| {
                [self.real(&path), self.real(&path.join("cluster.yaml"))].contains(&real)
            })
        };
        if is_plan(file) && is_plan_like(file) && !scopes.iter().any(is_cluster) {
            return Ok(Some(vec![alone(file.to_owned())]));
        }
        if scopes.is_empty() {
            let folder = usual_folder(file).or(file.parent().filter(|_| is_plan_like(file)));
            let nearby = folder
                .and_then(|folder| self.plan_paths(&[folder.to_owned()]).ok())
                .unwrap_or_default();
            scopes.extend(
                nearby
                    .into_iter()
                    .chain(neighbours.iter().cloned())
                    .unique()
                    .filter(|path| is_plan(path) && is_plan_like(path))
                    .map(alone),
            );
        }
        let plans = scopes.iter().flat_map(|scope| scope.files.clone()).collect_vec();
        let readers = self.readers(&plans)?;
        scopes.retain(|scope| {
            is_cluster(scope) || scope.files.iter().any(|plan| readers.of(file).contains(plan))
        });
        // A new base is ours before any plan extends it.
        Ok(Some(scopes).filter(|scopes| !scopes.is_empty() || is_base(file) && is_plan_like(file)))
    }
}
