//! The repository that `init` writes. Until somebody edits its example plan, that is nobody's plan.

use std::path::{Path, PathBuf};

use super::{Workspace, WorkspaceError};

macro_rules! template {
    ($path:literal) => {
        template!($path, $path)
    };
    ($path:literal, $source:literal) => {
        ($path, include_str!(concat!("../../../templates/", $source)))
    };
}

type Template = (&'static str, &'static str);

pub(crate) const PLAN_SCHEMA: &str = "schemas/plan.schema.json";
pub(crate) const PROJECT_SCHEMA: &str = "schemas/project.schema.json";

const BASE: Template = template!("plans/_base.yaml");
const EXAMPLES: [Template; 2] =
    [template!("plans/dev/main.yaml"), template!("plans/prod/main.yaml")];
pub(crate) const PLANS: [Template; 4] =
    [template!("hiveplan.yaml"), BASE, EXAMPLES[0], EXAMPLES[1]];
pub(crate) const CHECKS: [Template; 3] = [
    template!(".pre-commit-config.yaml", "pre-commit-config.yaml"),
    template!("ci/README.md"),
    template!("ci/hiveplan.sh"),
];
pub(crate) const GITHUB: Template = template!(".github/workflows/hiveplan.yml", "github.yml");
pub(crate) const GITLAB: Template = template!(".gitlab-ci.yml", "gitlab.yml");

/// GitHub Enterprise Server has no hosted runners, and refuses the version of the action that github.com demands.
pub(crate) fn github_enterprise() -> String {
    GITHUB
        .1
        .replace("runs-on: ubuntu-latest", "runs-on:\n      group: hiveplan-review")
        .replace("upload-artifact@v6", "upload-artifact@v3.2.2")
        .replace("GH_TOKEN:", "GH_ENTERPRISE_TOKEN:")
}

impl Workspace<'_> {
    pub(crate) fn is_untouched_example(self, path: &Path) -> bool {
        let holds = |path: &Path, templates: &[Template]| {
            self.read(path).is_ok_and(|file| templates.iter().any(|(_, text)| *text == file.text()))
        };
        path.ends_with("main.yaml")
            && holds(path, &EXAMPLES)
            && holds(&path.with_file_name("../_base.yaml"), &[BASE])
    }

    /// Imported plans take its place, unless another plan reads it. Returns its path, if it is removed.
    pub(crate) fn remove_example(self, folder: &Path) -> Result<Option<PathBuf>, WorkspaceError> {
        let path = folder.join("main.yaml");
        if !self.is_untouched_example(&path) {
            return Ok(None);
        }
        if self.readers(std::slice::from_ref(&path)).of(&path).len() > 1 {
            return Ok(None);
        }
        super::write::remove(&path)?;
        Ok(Some(path))
    }
}
