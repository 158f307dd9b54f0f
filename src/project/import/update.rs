//! `import --update`: the edits that make plan files match the server. Nothing is written here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::Intake;
use super::rewrite::{meaning, rewrite};
use crate::change::options::Options;
use crate::hive::stored::{Status, StoredPlan};
use crate::plan::yaml::Uneditable;
use crate::project::workspace::{Overlay, Rewrite, Workspace, WorkspaceError};
use crate::text::diagnostic::{Finding, Severity};

#[derive(Default)]
pub(crate) struct Update {
    pub rewrites: Vec<Rewrite>,
    pub left_alone: Vec<LeftAlone>,
    pub notes: Vec<String>,
    /// The plans that have a file, under their name or one that they are yet to be renamed from.
    pub declared: BTreeSet<String>,
    /// Those that the files have once they are rewritten.
    pub errors: Vec<Finding>,
}

/// A change that a person has to make.
#[derive(Debug, thiserror::Error)]
#[error("{} is left alone, as {cause}", path.display())]
pub(crate) struct LeftAlone {
    path: PathBuf,
    cause: Uneditable,
    pub name: String,
    pub in_file: StoredPlan,
    pub live: StoredPlan,
}

pub(crate) fn update(
    workspace: Workspace<'_>,
    paths: &[PathBuf],
    intake: &Intake,
    options: &Options,
) -> Result<Update, WorkspaceError> {
    let (sources, live) = (workspace.read_all(paths)?, &intake.plans);
    let target = options
        .target(None)
        .or(Some(intake.target).filter(|target| target.versions().count() == 1));
    let plans = workspace.load(&sources, target).valid()?;
    let adopted =
        plans.iter().zip(paths).filter(|(plan, _)| intake.chosen.contains(&plan.name.value));
    let adopted: BTreeSet<&PathBuf> = adopted.map(|(_, path)| path).collect();
    let readers = workspace.readers(paths)?;

    let (mut update, mut edited) =
        (Update::default(), Overlay { files: workspace.files, texts: BTreeMap::new() });
    // A plan that another extends goes first, so that the other can override what it then inherits.
    for (plan, (path, source)) in
        plans.iter().zip(paths.iter().zip(&sources)).sorted_by_key(|(plan, _)| plan.depth)
    {
        let name = &plan.name.value;
        update.declared.extend(
            plan.renamed_from.iter().filter(|_| !live.contains_key(name)).chain([name]).cloned(),
        );
        let Some(stored) = live.get(name) else {
            update.notes.push(format!(
                "plan `{name}` is not on the server; {} is left alone",
                path.display()
            ));
            continue;
        };
        if !intake.chosen.contains(name) {
            continue;
        }
        // `enabled` covers ACTIVE too.
        let status = if stored.status == Status::Active && plan.status != Status::Active {
            Status::Enabled
        } else {
            stored.status
        };
        let new = StoredPlan { status, ..stored.clone() };
        let open = |base: &Path| Workspace::new(&edited).open(base);
        let rewritten = rewrite(source, &open, target, &new, &|file| readers.has_one(file))
            .and_then(|rewrites| {
                let texts =
                    rewrites.iter().map(|file| (workspace.real(&file.path), file.after.clone()));
                let then = Overlay { files: &edited, texts: texts.collect() };
                let means = |files: &Overlay<'_>, other: &Path| {
                    let workspace = Workspace::new(files);
                    meaning(&workspace.open(other).ok()?, &|base| workspace.open(base), None).ok()
                };
                let mut others = readers.of(path).iter().filter(|other| !adopted.contains(other));
                let affected = others.find(|other| means(&edited, other) != means(&then, other));
                affected.map_or(Ok(rewrites), |other| Err(Uneditable::SharedWith(other.clone())))
            });
        match rewritten {
            Ok(rewrites) => {
                edited.texts.extend(
                    rewrites.iter().map(|file| (workspace.real(&file.path), file.after.clone())),
                );
                update.rewrites.extend(rewrites);
            }
            Err(cause) => {
                update.left_alone.push(LeftAlone {
                    path: path.clone(),
                    cause,
                    name: name.clone(),
                    in_file: plan.lower(),
                    live: new,
                });
            }
        }
    }
    let edited = Workspace::new(&edited);
    update.errors = edited.check_sources(
        &edited.read_all(paths)?,
        target,
        &options.completed_by.clone().unwrap_or_default().without_schedule(),
        None,
    );
    update.errors.retain(|finding| finding.severity() == Severity::Error);
    Ok(update)
}
