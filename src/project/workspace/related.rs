//! From a file to the plans that it bears on: those that read it, or those of its environments.

use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::kind::{has_name, usual_folder};
use super::readers::Readers;
use super::search::folder_of;
use super::{FileKind, PROJECT_FILE, Scope, Workspace, WorkspaceError, is_plan, is_yaml};
use crate::plan::project::Environment;
use crate::plan::yaml::is_base;
use crate::text::diagnostic::{Code, Finding, Unreadable};

/// A file that counts only through plans: a base, an included file, a cluster file or hiveplan.yaml.
pub(crate) struct Part {
    pub file: PathBuf,
    pub plans: Vec<PathBuf>,
}

impl Workspace<'_> {
    fn looks_like_plan(self, file: &Path) -> bool {
        self.read(file).is_ok_and(|source| FileKind::of(&source) == FileKind::Plan)
    }

    /// The name of a base or an included file need not start with `_`, but it has no `name` inside.
    fn may_be_part(self, file: &Path) -> bool {
        if !is_plan(file) {
            return true;
        }
        // Anything else may be a pipe, which can be read only once.
        is_yaml(file) && self.read(file).is_ok_and(|source| !has_name(&source))
    }

    fn is_plan_of_an_environment(self, file: &Path) -> Result<bool, WorkspaceError> {
        if !is_plan(file) {
            return Ok(false);
        }
        let scopes = self.all_scopes(&[file.to_owned()], None)?;
        Ok(scopes.iter().any(|scope| scope.environment.is_some()))
    }

    /// `cluster` is a cluster file, or a folder with a cluster.yaml.
    pub(crate) fn is_cluster_file(self, file: &Path, cluster: &Path) -> bool {
        [self.real(cluster), self.real(&cluster.join("cluster.yaml"))].contains(&self.real(file))
    }

    fn plans_of(self, environment: &Environment) -> Result<Vec<PathBuf>, WorkspaceError> {
        if self.files.real_path(environment.folder()).is_none() {
            let place = &environment.plans.span;
            return Err(
                vec![Finding::new(Code::InvalidValue, place, "there is no such folder")].into()
            );
        }
        self.plan_paths(&[environment.folder().to_owned()])
    }

    /// The plans of all environments of a hiveplan.yaml, or of those that have this cluster file.
    fn plans_configured_by(self, file: &Path) -> Result<Vec<PathBuf>, WorkspaceError> {
        let Some(project) = self.project_above(&folder_of(file))? else { return Ok(Vec::new()) };
        let mut plans = Vec::new();
        for environment in &project.environments {
            let has_this_cluster = (environment.cluster.iter())
                .any(|cluster| self.is_cluster_file(file, Path::new(&cluster.value)));
            if file.ends_with(PROJECT_FILE) || has_this_cluster {
                plans.extend(self.plans_of(environment)?);
            }
        }
        Ok(plans)
    }

    /// The plans that read the file, other than itself.
    fn other_readers(self, file: &Path, readers: &Readers<'_>) -> Vec<PathBuf> {
        let place = self.place(file);
        readers.of(file).iter().filter(|reader| self.place(reader) != place).cloned().collect()
    }

    /// The parts among `files`. `neighbours` are plans outside any environment that may read them.
    pub(crate) fn parts_among(
        self,
        files: &[PathBuf],
        neighbours: &[PathBuf],
    ) -> Result<Vec<Part>, WorkspaceError> {
        let (mut parts, mut candidates) = (Vec::new(), Vec::new());
        for file in files {
            if file.ends_with(PROJECT_FILE) {
                parts.push(Part { file: file.clone(), plans: self.plans_configured_by(file)? });
            } else if self.may_be_part(file) && !self.is_plan_of_an_environment(file)? {
                candidates.push(file.clone());
            }
        }
        if candidates.is_empty() {
            return Ok(parts);
        }
        let neighbours = neighbours.iter().filter(|file| is_yaml(file));
        let readers = self.readers(&candidates.iter().chain(neighbours).cloned().collect_vec());
        if let Some(place) = readers.unsearched.iter().find(|place| place.is_in_environment) {
            // A plan there may read one of the files.
            let cause = std::io::Error::other(place.cause.clone());
            return Err(Unreadable::Io { path: place.path.clone(), cause }.into());
        }

        for file in candidates {
            let mut plans = self.other_readers(&file, &readers);
            // A file that passes this one on to a plan is no plan itself.
            plans.retain(|plan| {
                self.other_readers(plan, &readers).is_empty() || !self.may_be_part(plan)
            });
            if plans.is_empty() {
                plans = self.plans_configured_by(&file)?;
            }
            if !plans.is_empty() || !is_plan(&file) {
                parts.push(Part { file, plans });
            }
        }
        Ok(parts)
    }

    /// Plans outside every environment get a scope each, as nothing says that they are for one server.
    pub(crate) fn separate_scopes(self, plans: &[PathBuf]) -> Result<Vec<Scope>, WorkspaceError> {
        if plans.is_empty() {
            return Ok(Vec::new());
        }
        let mut scopes = Vec::new();
        for scope in self.all_scopes(plans, None)? {
            if scope.environment.is_some() {
                scopes.push(scope);
            } else {
                for plan in scope.files {
                    scopes.extend(self.all_scopes(&[plan], None)?);
                }
            }
        }
        Ok(scopes)
    }

    /// For an editor: what `check` must look at to find all that bears on the file. `None` for another tool's
    /// YAML. `open` are the files that the editor has open.
    pub(crate) fn scopes_reading(
        self,
        file: &Path,
        open: &[PathBuf],
    ) -> Result<Option<Vec<Scope>>, WorkspaceError> {
        if !is_yaml(file) {
            return Ok(None);
        }
        let is_ours = file.ends_with(PROJECT_FILE) || self.looks_like_plan(file);
        let has_project = match self.project_above(file) {
            Ok(project) => project.is_some(),
            Err(error) if is_ours => return Err(error),
            Err(_) => return Ok(None),
        };
        let open_plans =
            open.iter().filter(|other| self.looks_like_plan(other)).cloned().collect_vec();
        // Another tool's repository is not searched on each keystroke.
        if !has_project && !is_ours && usual_folder(file).is_none() && open_plans.is_empty() {
            return Ok(None);
        }
        let plans = match self.parts_among(&[file.to_owned()], &open_plans)?.pop() {
            Some(part) => part.plans,
            None if is_ours || self.is_plan_of_an_environment(file)? => vec![file.to_owned()],
            None => Vec::new(),
        };
        // A new base is ours before any plan extends it.
        if plans.is_empty() && !(is_ours && is_base(file)) {
            return Ok(None);
        }
        let (mut scopes, mut folders) = (Vec::new(), Vec::new());
        for scope in self.separate_scopes(&plans)? {
            match &scope.environment {
                Some(environment) => folders.push(environment.folder().to_owned()),
                None => scopes.push(scope),
            }
        }
        // Some findings need all the plans of an environment.
        scopes.extend(self.separate_scopes(&folders)?);
        Ok(Some(scopes))
    }
}
