//! Which environments a plan file belongs to: each that reaches it, by the path as written or through a link.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools as _;

use super::{Workspace, WorkspaceError};
use crate::plan::policy::PoolPolicy;
use crate::plan::project::{Environment, Project};

/// The hiveplan.yaml files that bear on some plan files, and the plans of their environments.
pub(super) struct Membership<'f> {
    workspace: Workspace<'f>,
    /// By the real path of the folder.
    projects: IndexMap<PathBuf, Project>,
    /// What `project_folders` has said of a folder.
    projects_above: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// By the real path of its folder.
    by_folder: BTreeMap<PathBuf, Vec<Key>>,
    /// By the real path of each of its plans, with the path by which it reaches that.
    by_plan: BTreeMap<PathBuf, Vec<(Key, PathBuf)>>,
}

/// An environment, by the positions of its project and of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub project: usize,
    environment: usize,
}

/// An environment that has a file.
#[derive(Clone)]
pub(super) struct Owner {
    pub key: Key,
    /// The path by which it has the file. Bases are looked for from there.
    pub path: PathBuf,
    /// The file was named by a path in its folder.
    pub is_named_inside: bool,
}

fn folder_of(file: &Path) -> PathBuf {
    path_clean::clean(file.parent().unwrap_or(file))
}

impl<'f> Membership<'f> {
    pub(super) fn new(workspace: Workspace<'f>) -> Self {
        Self {
            workspace,
            projects: IndexMap::new(),
            projects_above: BTreeMap::new(),
            by_folder: BTreeMap::new(),
            by_plan: BTreeMap::new(),
        }
    }

    /// Reads each hiveplan.yaml at or above the folder.
    pub(super) fn add_folder(&mut self, folder: &Path) -> Result<(), WorkspaceError> {
        if self.projects_above.contains_key(folder) {
            return Ok(());
        }
        let tops = self.workspace.project_folders(folder);
        for top in &tops {
            if !self.projects.contains_key(top)
                && let Some(project) = self.workspace.project_in(&self.workspace.relative(top))?
            {
                self.add_project(top.clone(), project);
            }
        }
        self.projects_above.insert(folder.to_owned(), tops);
        Ok(())
    }

    pub(super) fn add_files(&mut self, files: &[PathBuf]) -> Result<(), WorkspaceError> {
        for file in files {
            for folder in self.folders_of(file) {
                self.add_folder(&folder)?;
            }
        }
        Ok(())
    }

    fn add_project(&mut self, top: PathBuf, project: Project) {
        let workspace = self.workspace;
        for (index, environment) in project.environments.iter().enumerate() {
            let key = Key { project: self.projects.len(), environment: index };
            if let Some(folder) = workspace.files.real_path(environment.folder()) {
                self.by_folder.entry(folder).or_default().push(key);
            }
            // A missing or empty folder is an error of the jobs that are about that environment.
            for plan in workspace.plan_paths(&[environment.folder().to_owned()]).unwrap_or_default()
            {
                self.by_plan.entry(workspace.real(&plan)).or_default().push((key, plan));
            }
        }
        self.projects.insert(top, project);
    }

    /// The file's own folder and, if it is a link, that of the file behind it.
    fn folders_of(&self, file: &Path) -> Vec<PathBuf> {
        let mut folders = vec![folder_of(file)];
        if let Some(real) = self.workspace.files.real_path(file)
            && self.workspace.place(file).as_ref() != Some(&real)
        {
            folders.push(folder_of(&real));
        }
        folders
    }

    /// In the order in which they were found, so the nearest comes first.
    pub(super) fn projects(&self) -> impl Iterator<Item = &Project> {
        self.projects.values()
    }

    pub(super) fn keys(&self) -> Vec<Key> {
        let mut keys = Vec::new();
        for (project, contents) in self.projects().enumerate() {
            let environments = 0..contents.environments.len();
            keys.extend(environments.map(|environment| Key { project, environment }));
        }
        keys
    }

    pub(super) fn environment(&self, key: Key) -> &Environment {
        &self.projects[key.project].environments[key.environment]
    }

    /// The environments whose folders are or hold `folder`, on the path as it is written, the innermost first.
    /// It need not exist.
    pub(super) fn holding(&self, folder: &Path) -> Vec<Key> {
        self.holding_path(&self.workspace.both_paths(folder)[0])
    }

    fn holding_path(&self, absolute: &Path) -> Vec<Key> {
        let folders =
            absolute.ancestors().filter_map(|above| self.workspace.files.real_path(above));
        folders.filter_map(|real| self.by_folder.get(&real)).flatten().copied().unique().collect()
    }

    /// Each environment that has the file, once. Those in whose folder it is named come first.
    pub(super) fn owners(&self, file: &Path) -> Vec<Owner> {
        let as_named = |key| Owner { key, path: file.to_owned(), is_named_inside: true };
        let inside = self.holding(&folder_of(file));
        let mut owners = inside.into_iter().map(as_named).collect_vec();
        let real = self.workspace.real(file);
        for (key, path) in self.by_plan.get(&real).into_iter().flatten() {
            owners.push(Owner { key: *key, path: path.clone(), is_named_inside: false });
        }
        // A hidden file, or one with another ending, is in no listing.
        owners.extend(
            self.holding_path(&real)
                .into_iter()
                .map(|key| Owner { is_named_inside: false, ..as_named(key) }),
        );
        owners.into_iter().unique_by(|owner| owner.key).collect()
    }

    /// The policies that hold for a file of this environment besides the environment's own.
    pub(super) fn further_policies(&self, file: &Path, own: Key) -> Vec<PoolPolicy> {
        let mut policies: Vec<&PoolPolicy> = Vec::new();
        for owner in self.owners(file) {
            policies.extend(&self.environment(owner.key).policies);
        }
        for folder in self.folders_of(file) {
            let tops = self.projects_above.get(&folder).into_iter().flatten();
            let projects = tops.filter_map(|top| self.projects.get(top));
            policies.extend(projects.flat_map(|project| &project.policies));
        }
        let place = |policy: &PoolPolicy| {
            (policy.name.span.source.name().to_owned(), policy.name.span.range.start)
        };
        let own_places = self.environment(own).policies.iter().map(place).collect_vec();
        policies.retain(|policy| !own_places.contains(&place(policy)));
        policies.into_iter().unique_by(|policy| place(policy)).cloned().collect()
    }
}
