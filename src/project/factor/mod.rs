//! `factor`: plan files with less repetition, each read back to prove that it means the same. Nothing is
//! written here.

mod bases;
mod shorthand;
mod standalone;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;
use standalone::{Standalone, standalone_plans};

use crate::change::options::Options;
use crate::project::workspace::{
    Edit, MayChange, Rewrite, Scope, Unsearched, Workspace, WorkspaceError,
};
use crate::text::source::Source;

pub(crate) struct Factoring {
    /// New bases come before the plans that need them.
    pub rewrites: Vec<Rewrite>,
    pub notes: Vec<String>,
    pub unsearched: Vec<Unsearched>,
}

impl Factoring {
    /// Of the files that change, before and after.
    pub(crate) fn line_counts(&self) -> (usize, usize) {
        let before = self.rewrites.iter().map(|file| lines(file.before.text()));
        let after = self.rewrites.iter().map(|file| lines(file.after.text()));
        (before.sum(), after.sum())
    }
}

pub(crate) fn factor(
    workspace: Workspace<'_>,
    scopes: &[Scope],
) -> Result<Factoring, WorkspaceError> {
    let files = scopes.iter().flat_map(|scope| {
        let target = scope.complete(Options::default()).target(None);
        scope.files.iter().map(move |path| (path.clone(), target))
    });
    let (paths, targets): (Vec<_>, Vec<_>) = files.unique_by(|(path, _)| path.clone()).unzip();
    let readers = workspace.readers(&paths);
    let (candidates, notes) = standalone_plans(workspace, &paths, targets, &readers)?;
    let no_plan = BTreeSet::new();
    let rewrites = readers.guard(edits(workspace, candidates), MayChange::These(&no_plan))?;
    Ok(Factoring { rewrites, notes, unsearched: readers.unsearched })
}

fn edits(workspace: Workspace<'_>, mut candidates: Vec<Standalone>) -> Vec<Edit> {
    let (mut edits, mut taken) = (Vec::new(), BTreeSet::new());
    // Those that one round leaves may make a family of their own, which a second run must not find.
    loop {
        let before = edits.len();
        for family in bases::families(&candidates).into_iter().filter(|family| family.len() > 1) {
            edits.extend(with_bases(workspace, family, &mut taken));
        }
        if edits.len() == before {
            break;
        }
        let done: BTreeSet<&str> = edits.iter().map(|edit| edit.before.name()).collect();
        candidates.retain(|candidate| !done.contains(candidate.source.name()));
    }
    for candidate in &candidates {
        let text = candidate.file.text();
        if lines(&text) < lines(candidate.source.text()) {
            edits.extend(candidate.as_text(&text, &|path| workspace.open(path)));
        }
    }
    edits
}

/// A plan that would change its meaning, as by the order of pools that say `rest`, leaves the family.
/// `taken` has the paths of the bases so far.
fn with_bases(
    workspace: Workspace<'_>,
    mut family: Vec<&Standalone>,
    taken: &mut BTreeSet<PathBuf>,
) -> Vec<Edit> {
    while family.len() > 1 {
        let mut chosen = BTreeSet::new();
        let mut free_path = |folder: &Path, name: &str| {
            let path = unused_base_path(folder, name, |path| {
                workspace.files.real_path(path).is_some()
                    || taken.contains(path)
                    || chosen.contains(path)
            });
            chosen.insert(path.clone());
            path
        };
        let (bases, texts) = bases::extract(&family, &mut free_path);
        let alone: usize = family.iter().map(|plan| lines(&plan.file.text())).sum();
        let in_bases: usize = bases.iter().map(|base| lines(base.text())).sum();
        let in_plans: usize = texts.iter().map(|text| lines(text)).sum();
        if in_bases + in_plans >= alone {
            break;
        }
        let by_path: BTreeMap<&Path, &Source> =
            bases.iter().map(|base| (Path::new(base.name()), base)).collect();
        let open = |path: &Path| match by_path.get(&*path_clean::clean(path)) {
            Some(&base) => Ok(base.clone()),
            None => workspace.open(path),
        };
        let (alike, edits): (Vec<&Standalone>, Vec<Edit>) = family
            .iter()
            .zip(&texts)
            .filter_map(|(&plan, text)| Some((plan, plan.as_text(text, &open)?)))
            .unzip();
        if alike.len() < family.len() {
            family = alike;
            continue;
        }
        taken.extend(chosen);
        let created = bases
            .iter()
            .map(|base| workspace.edit_to(workspace.relative(Path::new(base.name())), base.text()));
        // A plan that gains no base is left to the next round.
        let has_base =
            |edit: &Edit| edit.after.text().lines().any(|line| line.starts_with("extends:"));
        return created.chain(edits.into_iter().filter(has_base)).collect();
    }
    Vec::new()
}

fn unused_base_path(folder: &Path, name: &str, is_taken: impl Fn(&Path) -> bool) -> PathBuf {
    let stem = name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
    let (mut path, mut number) = (folder.join(format!("_{stem}.yaml")), 1);
    while is_taken(&path) {
        number += 1;
        path = folder.join(format!("_{stem}-{number}.yaml"));
    }
    path
}

/// Those that are not blank.
fn lines(text: &str) -> usize {
    text.lines().filter(|line| !line.trim().is_empty()).count()
}

/// With how often it comes. Of equally common values, the first.
fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = BTreeMap::new();
    for (position, value) in values.enumerate() {
        counts.entry(value).or_insert((0, Reverse(position))).0 += 1;
    }
    counts.into_iter().max_by_key(|(_, rank)| *rank).map(|(value, (count, _))| (value, count))
}
