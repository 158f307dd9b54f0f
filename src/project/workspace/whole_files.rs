//! Writing files whole, as `import` and `init` do: all of them, or none.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{MayChange, Unsearched, Workspace, WorkspaceError, WriteError, replace_all};

/// What to do where a file exists.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    Refuse,
    /// With `--force`. It still must not change a plan in another file.
    Overwrite,
}

pub(crate) struct Written {
    pub paths: Vec<PathBuf>,
    pub unsearched: Vec<Unsearched>,
}

impl Workspace<'_> {
    /// `advice` is for when a file exists.
    pub(crate) fn write_whole(
        self,
        files: Vec<(PathBuf, &str)>,
        existing: Existing,
        advice: &'static str,
    ) -> Result<Written, WorkspaceError> {
        let paths: Vec<PathBuf> = files.iter().map(|(path, _)| path.clone()).collect();
        let mut taken = paths.clone();
        taken.retain(|path| self.files.real_path(path).is_some());
        if existing == Existing::Refuse && !taken.is_empty() {
            return Err(WriteError::Exist { paths: taken, advice }.into());
        }
        // No valid plan reads a file that is not there, so new files need no search.
        taken.retain(|path| super::is_yaml(path));
        let readers = self.readers(&taken);
        let edits = files.into_iter().map(|(path, text)| self.edit_to(path, text)).collect();
        let overwritten: BTreeSet<PathBuf> = taken.into_iter().collect();
        replace_all(&readers.guard(edits, MayChange::These(&overwritten))?)?;
        Ok(Written { paths, unsearched: readers.unsearched })
    }
}
