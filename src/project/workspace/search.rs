//! Every file of a repository that may be a plan, however few of them a command names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::kind::usual_folder;
use super::{PROJECT_FILE, Workspace, is_plan, is_yaml};

/// A folder or a file that may hold plans, and could not be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{} cannot be read ({cause})", path.display())]
pub(crate) struct Unsearched {
    pub path: PathBuf,
    pub cause: String,
    /// So it is known to hold plans.
    pub is_in_environment: bool,
}

impl Unsearched {
    /// For a command that has written files all the same.
    pub(crate) fn warning(&self) -> String {
        format!("{self}, so plans there were not looked at; any that read these files may change")
    }
}

pub(super) struct Found {
    /// The plans of every environment, but for those that were named.
    pub plans: Vec<PathBuf>,
    /// YAML in no environment. It may be another tool's.
    pub other_yaml: Vec<PathBuf>,
    pub unsearched: Vec<Unsearched>,
}

/// The folder that a search starts from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    /// Its links to folders are not followed. They lead to what is searched anyway, or out of the repository.
    Repository,
    /// Its links are followed wherever they lead, as every command follows them.
    Environment,
}

impl Workspace<'_> {
    /// `named` has the real paths of the files that each named plan reads.
    pub(super) fn search(self, named: &[(PathBuf, Vec<PathBuf>)]) -> Found {
        let (mut unsearched, mut yaml) = (Vec::new(), Vec::new());
        for top in self.repository_tops(named) {
            yaml.extend(self.yaml_below(&self.relative(&top), Start::Repository, &mut unsearched));
        }
        let mut in_environments = Vec::new();
        for folder in self.environment_folders(&yaml, &mut unsearched) {
            let files = self.yaml_below(&folder, Start::Environment, &mut unsearched);
            in_environments.extend(files.into_iter().filter(|file| is_plan(file)));
        }
        let named = named.iter().map(|(plan, _)| plan).collect_vec();
        let plans = self.without_named(in_environments, &named);
        let known = plans.iter().chain(named);
        let mut seen: BTreeSet<_> = known.map(|plan| self.place_or_path(plan)).collect();
        yaml.retain(|file| is_plan(file) && seen.insert(self.place_or_path(file)));
        Found { plans, other_yaml: yaml, unsearched }
    }

    /// Two paths with one place are one plan, whichever links to folders they take.
    fn place_or_path(self, path: &Path) -> PathBuf {
        self.place(path).unwrap_or_else(|| path.to_owned())
    }

    /// A file that two environments reach by a linked folder is a plan of each. A named file is one of those.
    fn without_named(self, in_environments: Vec<PathBuf>, named: &[&PathBuf]) -> Vec<PathBuf> {
        let here = self.real(Path::new("."));
        let absolute = |path: &PathBuf| path_clean::clean(here.join(path));
        let mut by_place: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
        for plan in in_environments.into_iter().unique_by(absolute) {
            by_place.entry(self.place_or_path(&plan)).or_default().push(plan);
        }
        for &plan in named {
            if let Some(same) = by_place.get_mut(&self.place_or_path(plan))
                && !same.is_empty()
            {
                let position = same.iter().position(|other| absolute(other) == absolute(plan));
                same.remove(position.unwrap_or(0));
            }
        }
        by_place.into_values().flatten().collect()
    }

    /// Real paths, of which none is inside another. A file that is a link may be in two repositories.
    fn repository_tops(self, named: &[(PathBuf, Vec<PathBuf>)]) -> Vec<PathBuf> {
        let mut read_from: BTreeMap<PathBuf, Vec<&PathBuf>> = BTreeMap::new();
        for (plan, files) in named.iter().filter(|(plan, _)| plan != Path::new("-")) {
            read_from.entry(folder_of(plan)).or_default().extend(files);
            read_from.entry(folder_of(&self.real(plan))).or_default();
        }
        let mut tops = BTreeSet::new();
        for (folder, files) in &read_from {
            // A linked folder may lead out of the repository that it is written in.
            let paths = self.both_paths(folder);
            let marked = paths.iter().filter_map(|path| self.marked_top(path)).collect_vec();
            if marked.is_empty() {
                tops.extend(self.files.real_path(folder).map(|real| unmarked_top(&real, files)));
            }
            tops.extend(marked.into_iter().map(|top| self.real(top)));
        }
        let is_inside_another =
            |top: &PathBuf| top.ancestors().skip(1).any(|above| tops.contains(above));
        tops.iter().filter(|top| !is_inside_another(top)).cloned().collect()
    }

    /// The top of the Git repository. Without Git, the outermost folder with a hiveplan.yaml.
    fn marked_top(self, folder: &Path) -> Option<&Path> {
        let has = |above: &Path, name: &str| self.files.real_path(&above.join(name)).is_some();
        let git = folder.ancestors().find(|above| has(above, ".git"));
        git.or_else(|| folder.ancestors().filter(|above| has(above, PROJECT_FILE)).last())
    }

    fn environment_folders(
        self,
        yaml: &[PathBuf],
        unsearched: &mut Vec<Unsearched>,
    ) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::new();
        for file in yaml.iter().filter(|file| file.ends_with(PROJECT_FILE)) {
            match self.project_in(&folder_of(file)) {
                Ok(project) => {
                    let environments = project.iter().flat_map(|project| &project.environments);
                    folders.extend(environments.map(|each| each.folder().to_owned()));
                }
                Err(error) => unsearched.push(Unsearched {
                    path: file.clone(),
                    cause: error.to_string(),
                    is_in_environment: false,
                }),
            }
        }
        folders
    }

    /// Each real folder is entered once, so links cannot make it loop.
    fn yaml_below(
        self,
        top: &Path,
        start: Start,
        unsearched: &mut Vec<Unsearched>,
    ) -> Vec<PathBuf> {
        let (mut files, mut entered) = (Vec::new(), BTreeSet::new());
        let mut pending = vec![top.to_owned()];
        while let Some(folder) = pending.pop() {
            let Some(real) = self.files.real_path(&folder) else { continue };
            if !self.files.is_folder(&folder) {
                files.push(folder);
                continue;
            }
            let is_link = folder != top && self.place(&folder).as_ref() != Some(&real);
            if is_link && start == Start::Repository || !entered.insert(real) {
                continue;
            }
            let entries = self.files.folders_and_yaml(&folder).unwrap_or_else(|cause| {
                unsearched.push(Unsearched {
                    path: folder,
                    cause: cause.to_string(),
                    is_in_environment: start == Start::Environment,
                });
                Vec::new()
            });
            for entry in entries.into_iter().map(path_clean::clean) {
                if self.files.is_folder(&entry) {
                    pending.push(entry);
                } else if is_yaml(&entry) {
                    files.push(entry);
                }
            }
        }
        files
    }
}

/// With no Git and no hiveplan.yaml: `plans` or the folder itself, widened to hold the files that its plans read.
fn unmarked_top(folder: &Path, files: &[&PathBuf]) -> PathBuf {
    let mut top = usual_folder(folder).unwrap_or(folder);
    for file in files {
        let common = top.ancestors().find(|above| file.starts_with(above)).unwrap_or(top);
        // The whole disk is nobody's repository.
        if common.parent().is_some() {
            top = common;
        }
    }
    top.to_owned()
}

/// `.` for a bare name.
pub(super) fn folder_of(file: &Path) -> PathBuf {
    match file.parent() {
        Some(folder) if folder != "" => folder.to_owned(),
        _ => PathBuf::from("."),
    }
}
