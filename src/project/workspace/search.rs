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
    /// The named files as they were named, then the other plans of every environment.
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
    pub(super) fn search(self, named: &[PathBuf]) -> Found {
        let (mut unsearched, mut yaml) = (Vec::new(), Vec::new());
        for top in self.repository_tops(named) {
            yaml.extend(self.yaml_below(&self.relative(&top), Start::Repository, &mut unsearched));
        }
        let mut in_environments = Vec::new();
        for folder in self.environment_folders(&yaml, &mut unsearched) {
            let files = self.yaml_below(&folder, Start::Environment, &mut unsearched);
            in_environments.extend(files.into_iter().filter(|file| is_plan(file)));
        }
        let plans = self.named_and_others(named, in_environments);
        let mut seen: BTreeSet<_> = plans.iter().map(|plan| self.place_or_path(plan)).collect();
        yaml.retain(|file| is_plan(file) && seen.insert(self.place_or_path(file)));
        Found { plans, other_yaml: yaml, unsearched }
    }

    /// Two paths with one place are one plan, whichever links to folders they take.
    fn place_or_path(self, path: &Path) -> PathBuf {
        self.place(path).unwrap_or_else(|| path.to_owned())
    }

    /// A file that two environments reach by a linked folder is a plan of each. A named file is one of those.
    fn named_and_others(self, named: &[PathBuf], in_environments: Vec<PathBuf>) -> Vec<PathBuf> {
        let here = self.real(Path::new("."));
        let absolute = |path: &PathBuf| path_clean::clean(here.join(path));
        let mut others: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
        for plan in in_environments.into_iter().unique_by(absolute) {
            others.entry(self.place_or_path(&plan)).or_default().push(plan);
        }
        let mut plans = named.iter().cloned().unique_by(absolute).collect_vec();
        for plan in &plans {
            let Some(same) = others.get_mut(&self.place_or_path(plan)) else { continue };
            let position = same.iter().position(|other| absolute(other) == absolute(plan));
            if !same.is_empty() {
                same.remove(position.unwrap_or(0));
            }
        }
        plans.extend(others.into_values().flatten());
        plans
    }

    /// Real paths, of which none is inside another. A file that is a link may be in two repositories.
    fn repository_tops(self, named: &[PathBuf]) -> Vec<PathBuf> {
        let files = named.iter().filter(|path| *path != Path::new("-"));
        let folders: BTreeSet<PathBuf> =
            files.flat_map(|file| [folder_of(file), folder_of(&self.real(file))]).collect();
        let mut tops = BTreeSet::new();
        for folder in &folders {
            tops.extend(self.repository_top(folder));
            // A linked folder may lead out of the repository that it is written in.
            let written = path_clean::clean(self.real(Path::new(".")).join(folder));
            tops.extend(self.marked_top(&written).map(|top| self.real(top)));
        }
        let is_inside_another =
            |top: &PathBuf| top.ancestors().skip(1).any(|above| tops.contains(above));
        tops.iter().filter(|top| !is_inside_another(top)).cloned().collect()
    }

    /// Where nothing marks a top, it is the folder `plans`, or else the folder itself.
    fn repository_top(self, folder: &Path) -> Option<PathBuf> {
        let real = self.files.real_path(folder)?;
        Some(self.marked_top(&real).or(usual_folder(&real)).unwrap_or(&real).to_owned())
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

/// `.` for a bare name.
pub(super) fn folder_of(file: &Path) -> PathBuf {
    match file.parent() {
        Some(folder) if folder != "" => folder.to_owned(),
        _ => PathBuf::from("."),
    }
}
