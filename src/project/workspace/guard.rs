//! The one way from edits to files that can be written. It proves that each plan that was not asked to change
//! means what it did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::readers::Readers;
use super::search::Unsearched;
use super::{Overlay, Workspace};
use crate::hive::stored::StoredPlan;
use crate::hive::version::Version;
use crate::plan::{Tests, load_file};
use crate::text::diagnostic::decode;
use crate::text::source::Source;

/// A file as it was read, and as a command would have it. Nothing can write it until it has passed the guard.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub path: PathBuf,
    pub before: Source,
    pub after: Source,
    /// `None` if there is no such file yet.
    old_bytes: Option<Vec<u8>>,
}

impl Edit {
    pub(crate) fn new(before: Source, after: Source) -> Self {
        Self { path: before.name().into(), old_bytes: Some(before.bytes()), before, after }
    }
}

/// A file as it was read, and as it should be. Both have the same encoding and line endings.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub(crate) path: PathBuf,
    pub(crate) before: Source,
    pub(crate) after: Source,
    /// Private, so that only the guard makes a `Rewrite`.
    old_bytes: Option<Vec<u8>>,
}

impl Rewrite {
    /// What the file held when it was read. `None` if there was no such file.
    pub(super) fn old_bytes(&self) -> Option<&[u8]> {
        self.old_bytes.as_deref()
    }
}

/// The plans whose meaning a command may change.
#[derive(Clone, Copy)]
pub(crate) enum MayChange<'a> {
    /// By the paths that `Workspace::readers` was given.
    These(&'a BTreeSet<PathBuf>),
    /// These, and every plan that has errors: a fix to a base is for all the plans that it breaks.
    TheseAndInvalid(&'a BTreeSet<PathBuf>),
}

/// Why edits may not be written.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unproven {
    #[error("nothing was written, as an edit to {} would change {} too", file.display(), plan.display())]
    OtherPlan { plan: PathBuf, file: PathBuf },
    #[error(
        "nothing was written, as {} reads {} and has errors, so it may change too; fix those first",
        plan.display(),
        file.display()
    )]
    InvalidPlan { plan: PathBuf, file: PathBuf },
    #[error("nothing was written, as {0}, and plans there may read the files that would change")]
    Unsearched(Unsearched),
}

/// All that a plan file says to a server.
#[derive(PartialEq)]
struct Meaning {
    name: String,
    renamed_from: Option<String>,
    hive: Option<Version>,
    stored: StoredPlan,
}

impl<'f> Workspace<'f> {
    /// An edit that gives a file this text, whether there is such a file or not.
    pub(crate) fn edit_to(self, path: PathBuf, text: &str) -> Edit {
        let name = path.display().to_string();
        let old_bytes = self.files.read(&path).ok();
        let before = old_bytes.as_ref().and_then(|bytes| decode(&name, bytes).ok());
        let before = before.unwrap_or_else(|| Source::new(&name, ""));
        Edit { path, before, after: Source::new(name, text), old_bytes }
    }

    /// The files as they would be after the edits.
    pub(crate) fn with_edits(self, edits: &[Edit]) -> Overlay<'f> {
        let texts =
            edits.iter().map(|edit| (self.real_once_written(&edit.path), edit.after.clone()));
        Overlay { files: self.files, texts: texts.collect() }
    }

    /// `None` unless it is valid for some version.
    fn meaning_of(self, plan: &Path, tests: Tests) -> Option<Meaning> {
        let source = self.read(plan).ok()?;
        let targets = [None, Some(Version::Hive4), Some(Version::Hive3)]
            .map(|version| version.map(|only| Some(only).into()));
        let plan = targets
            .into_iter()
            .find_map(|target| load_file(&source, &|path| self.open(path), target, tests).plan)?;
        let stored = plan.lower();
        Some(Meaning {
            name: plan.name.value,
            renamed_from: plan.renamed_from,
            hive: plan.hive,
            stored,
        })
    }
}

impl Readers<'_> {
    /// The edits as files to write, if they change no plan but those that may change.
    pub(crate) fn guard(
        &self,
        edits: Vec<Edit>,
        may_change: MayChange<'_>,
    ) -> Result<Vec<Rewrite>, Unproven> {
        self.prove(self.workspace, &edits, may_change)?;
        let rewrites = edits.into_iter().map(|Edit { path, before, after, old_bytes }| Rewrite {
            path,
            before,
            after,
            old_bytes,
        });
        Ok(rewrites.collect())
    }

    /// The guard's proof alone, to choose among edits. `now` has the edits that are chosen already.
    pub(crate) fn prove(
        &self,
        now: Workspace<'_>,
        edits: &[Edit],
        may_change: MayChange<'_>,
    ) -> Result<(), Unproven> {
        let mut by_file: BTreeMap<PathBuf, &Edit> = BTreeMap::new();
        for edit in edits {
            let Some(real) = now.files.real_path(&edit.path) else { continue };
            // Through a link, two edits may be to one file, and the second would undo the first.
            if let Some(first) = by_file.insert(real, edit)
                && first.after.text() != edit.after.text()
            {
                return Err(Unproven::OtherPlan {
                    plan: first.path.clone(),
                    file: edit.path.clone(),
                });
            }
        }
        let changed: Vec<&Edit> =
            by_file.into_values().filter(|edit| edit.before.text() != edit.after.text()).collect();
        if changed.is_empty() {
            return Ok(());
        }
        if let Some(place) = self.unsearched.iter().find(|place| place.is_in_environment) {
            return Err(Unproven::Unsearched(place.clone()));
        }
        let (MayChange::These(asked) | MayChange::TheseAndInvalid(asked)) = may_change;
        let (mut seen, mut others) = (BTreeSet::new(), Vec::new());
        for edit in changed {
            for plan in self.of(&edit.path) {
                if !asked.contains(plan) && seen.insert(plan) {
                    others.push((plan, &edit.path));
                }
            }
        }
        // Tests change nothing on a server, but a fix to a shared test must not break it for another plan.
        let tests = match may_change {
            MayChange::These(_) => Tests::LeftOut,
            MayChange::TheseAndInvalid(_) => Tests::Kept,
        };
        let edited = now.with_edits(edits);
        let then = Workspace::new(&edited);
        let unproven = others.par_iter().find_map_first(|&(plan, file)| {
            let (plan, file) = (plan.clone(), file.to_owned());
            match now.meaning_of(&plan, tests) {
                Some(before) if then.meaning_of(&plan, tests).as_ref() == Some(&before) => None,
                Some(_) => Some(Unproven::OtherPlan { plan, file }),
                None if matches!(may_change, MayChange::TheseAndInvalid(_)) => None,
                None => Some(Unproven::InvalidPlan { plan, file }),
            }
        });
        unproven.map_or(Ok(()), Err)
    }
}
