//! Finding hiveplan.yaml, and telling which environment a file belongs to.

use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::exit::{Outcome, Stop};
use super::files::{self, PROJECT_FILE};
use crate::plan::project::Environment;
use crate::yaml::read_project;

pub(super) struct Project {
    folder: PathBuf,
    pub environments: Vec<Environment>,
}

impl Project {
    pub(super) fn in_folder(folder: &Path) -> Outcome<Option<Self>> {
        let file = path_clean::clean(folder.join(PROJECT_FILE));
        if !file.is_file() {
            // Passing over it would send an environment's plans to any URL.
            if file.with_extension("yml").is_file() {
                return Err(Stop::usage(format!(
                    "rename {} to {PROJECT_FILE}",
                    file.with_extension("yml").display()
                )));
            }
            return Ok(None);
        }
        let project = read_project(&files::read(&file)?).map_err(Stop::Findings)?;
        Ok(Some(Self { folder: folder.to_owned(), environments: project.environments }))
    }

    /// The nearest at or above `start`, up to the top of its Git repository.
    pub(super) fn above(start: &Path) -> Outcome<Option<Self>> {
        let Ok(real) = start.canonicalize() else { return Ok(None) };
        let Some(folder) = real.ancestors().find(|folder| {
            [PROJECT_FILE, "hiveplan.yml", ".git"].iter().any(|name| folder.join(name).exists())
        }) else {
            return Ok(None);
        };
        Self::in_folder(&files::from_here(folder))
    }

    pub(super) fn find(&self, name: &str) -> Option<&Environment> {
        self.environments.iter().find(|environment| environment.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn environment(&self, name: &str) -> Outcome<&Environment> {
        let known = || self.environments.iter().map(|environment| &environment.name).join(", ");
        self.find(name).ok_or_else(|| {
            Stop::usage(format!("{PROJECT_FILE} has no environment `{name}`; it has {}", known()))
        })
    }

    /// A path written in hiveplan.yaml.
    pub(super) fn path(&self, written: &str) -> PathBuf {
        path_clean::clean(self.folder.join(written))
    }

    pub(super) fn has(&self, environment: &Environment, file: &Path) -> bool {
        // The file itself may be a link to one that environments share.
        let in_real_folder = |file: &Path| {
            Some(
                std::path::absolute(file)
                    .ok()?
                    .parent()?
                    .canonicalize()
                    .ok()?
                    .join(file.file_name()?),
            )
        };
        let folder = self.path(&environment.plans).canonicalize().ok();
        in_real_folder(file).zip(folder).is_some_and(|(file, folder)| file.starts_with(folder))
    }
}
