//! `import --update`: the edits that make plan files match the server. Nothing is written here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::LivePlans;
use super::rewrite::{meaning, rewrite};
use crate::hive::stored::{Status, StoredPlan};
use crate::hive::version::Target;
use crate::plan::Plan;
use crate::plan::yaml::Uneditable;
use crate::project::workspace::{
    MayChange, Overlay, Rewrite, Scope, Unproven, Unsearched, Workspace, WorkspaceError,
};
use crate::text::diagnostic::{Finding, Severity};

#[derive(Default)]
pub(crate) struct Update {
    pub rewrites: Vec<Rewrite>,
    pub left_alone: Vec<LeftAlone>,
    pub notes: Vec<String>,
    pub unsearched: Vec<Unsearched>,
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

/// `target` is the version that the flags or the environment name.
pub(crate) fn update(
    workspace: Workspace<'_>,
    scope: &Scope,
    live: &LivePlans,
    target: Option<Target>,
) -> Result<Update, WorkspaceError> {
    let target = match target {
        None if live.target.versions().count() == 1 => Some(live.target),
        named => named,
    };
    let paths = &scope.files;
    let sources = workspace.read_all(paths)?;
    let plans = workspace.load(&sources, target).valid()?;
    let chosen = plans.iter().zip(paths).filter(|(plan, _)| live.chosen.contains(&*plan.name));
    let chosen: BTreeSet<PathBuf> = chosen.map(|(_, path)| path.clone()).collect();
    let (readers, may_change) = (workspace.readers(paths), MayChange::These(&chosen));

    let (mut update, mut edits) = (Update::default(), Vec::new());
    let mut edited = Overlay { files: workspace.files, texts: BTreeMap::new() };
    // A plan that another extends goes first, so that the other can override what it then inherits.
    let files = itertools::izip!(&plans, paths, &sources).sorted_by_key(|(plan, ..)| plan.depth);
    for (plan, path, source) in files {
        let name = &plan.name.value;
        update.declared.insert(name.clone());
        let Some(stored) = live.plans.get(name) else {
            update.declared.extend(plan.renamed_from.clone());
            let path = path.display();
            update.notes.push(format!("plan `{name}` is not on the server; {path} is left alone"));
            continue;
        };
        if !live.chosen.contains(name) {
            continue;
        }
        let (new, now) = (as_declared(stored, plan), Workspace::new(&edited));
        let open = |base: &Path| now.open(base);
        let result = match rewrite(source, &open, target, &new, &|file| readers.has_one(file)) {
            Ok(own) => match readers.prove(now, &own, may_change) {
                Ok(()) => Ok(own),
                Err(Unproven::OtherPlan { plan, .. }) => Err(Uneditable::SharedWith(plan)),
                Err(Unproven::InvalidPlan { plan, .. }) => Err(Uneditable::SharedWithInvalid(plan)),
                Err(other) => return Err(other.into()),
            },
            Err(cause) => Err(cause),
        };
        match result {
            Ok(own) => {
                edited.texts.extend(workspace.with_edits(&own).texts);
                edits.extend(own);
            }
            Err(cause) => update.left_alone.push(LeftAlone {
                path: path.clone(),
                cause,
                name: name.clone(),
                // It may inherit from a plan that has just been edited.
                in_file: meaning(source, &open, target).unwrap_or_else(|_| plan.lower()),
                live: new,
            }),
        }
    }
    update.errors = errors(Workspace::new(&edited), scope, target)?;
    update.rewrites = readers.guard(edits, may_change)?;
    update.unsearched = readers.unsearched;
    Ok(update)
}

/// `enabled` in a file covers ACTIVE too.
fn as_declared(stored: &StoredPlan, in_file: &Plan) -> StoredPlan {
    let status = match stored.status {
        Status::Active if in_file.status != Status::Active => Status::Enabled,
        other => other,
    };
    StoredPlan { status, ..stored.clone() }
}

fn errors(
    workspace: Workspace<'_>,
    scope: &Scope,
    target: Option<Target>,
) -> Result<Vec<Finding>, WorkspaceError> {
    let sources = workspace.read_all(&scope.files)?;
    let mut findings = workspace.check_sources(&sources, target, &scope.without_schedule(), None);
    findings.retain(|finding| finding.severity() == Severity::Error);
    Ok(findings)
}
