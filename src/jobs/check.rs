//! `check`, and the edits of `check --fix`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;
use rayon::prelude::*;

use super::error::Error;
use crate::hive::version::Version;
use crate::project::workspace::{
    Overlay, Part, Rewrite, Scope, Workspace, WorkspaceError, is_plan, is_yaml, name_of,
};
use crate::text::diagnostic::{self, Finding, Unreadable};

/// Each round can uncover findings that those of the one before have hidden.
const MAX_FIX_ROUNDS: usize = 10;

/// Which plans to check, as the command's arguments say.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub paths: &'a [PathBuf],
    pub environment: Option<&'a str>,
    pub hive: Option<Version>,
}

#[derive(Default)]
pub(crate) struct Checked {
    pub plans: Vec<PathBuf>,
    /// Exactly those that `--fix` would fix have a safe fix.
    pub findings: Vec<Finding>,
    /// The files that were named, and that none of the plans reads.
    pub unread: Vec<PathBuf>,
}

impl Checked {
    /// As findings call them.
    pub(crate) fn plan_names(&self) -> Vec<String> {
        self.plans.iter().map(|path| name_of(path)).collect()
    }
}

pub(crate) struct Fixes {
    pub rewrites: Vec<Rewrite>,
    pub fixed: Vec<Finding>,
}

pub(crate) fn check(workspace: Workspace<'_>, selection: Selection<'_>) -> Result<Checked, Error> {
    match select(workspace, selection) {
        Ok((scopes, unread)) => {
            Ok(Checked { unread, ..check_scopes(workspace, &scopes, selection.hive)? })
        }
        // The faults of hiveplan.yaml are findings like any other, and may have fixes.
        Err(WorkspaceError::Findings(mut findings)) => {
            diagnostic::sort(&mut findings);
            workspace.mark_unsafe_fixes(&mut findings, &[]);
            Ok(Checked { findings, ..Checked::default() })
        }
        Err(other) => Err(other.into()),
    }
}

pub(crate) fn check_scopes(
    workspace: Workspace<'_>,
    scopes: &[Scope],
    hive: Option<Version>,
) -> Result<Checked, Error> {
    let (mut findings, plans) = (findings_in(workspace, scopes, hive)?, plans_in(scopes));
    workspace.mark_unsafe_fixes(&mut findings, &plans);
    Ok(Checked { plans, findings, unread: Vec::new() })
}

/// Their fixes have yet to pass `mark_unsafe_fixes`.
pub(super) fn findings_in(
    workspace: Workspace<'_>,
    scopes: &[Scope],
    hive: Option<Version>,
) -> Result<Vec<Finding>, Error> {
    let each: Vec<_> = scopes.par_iter().map(|scope| workspace.check_scope(scope, hive)).collect();
    let mut findings: Vec<Finding> = each.into_iter().flatten_ok().try_collect()?;
    diagnostic::sort(&mut findings);
    Ok(findings)
}

pub(super) fn plans_in<'a>(scopes: impl IntoIterator<Item = &'a Scope>) -> Vec<PathBuf> {
    scopes.into_iter().flat_map(|scope| &scope.files).unique().cloned().collect()
}

/// Nothing is written.
pub(crate) fn fix(workspace: Workspace<'_>, selection: Selection<'_>) -> Result<Fixes, Error> {
    let mut edited = Overlay { files: workspace.files, texts: BTreeMap::new() };
    let (mut rewrites, mut fixed) = (BTreeMap::<PathBuf, Rewrite>::new(), Vec::new());
    for _ in 0..MAX_FIX_ROUNDS {
        let Checked { plans, mut findings, .. } = check(Workspace::new(&edited), selection)?;
        findings.retain(|finding| finding.safe_fix().is_some());
        if findings.is_empty() {
            break;
        }
        for rewrite in Workspace::new(&edited).fixed_files(&findings, &plans)? {
            let (file, after) = (workspace.real(&rewrite.path), rewrite.after.clone());
            edited.texts.insert(file.clone(), after.clone());
            rewrites.entry(file).or_insert(rewrite).after = after;
        }
        fixed.extend(findings);
    }
    Ok(Fixes { rewrites: rewrites.into_values().collect(), fixed })
}

/// The scopes to check, in which a named part stands for its plans, and the parts that stand for none.
fn select(
    workspace: Workspace<'_>,
    Selection { paths, environment, .. }: Selection<'_>,
) -> Result<(Vec<Scope>, Vec<PathBuf>), WorkspaceError> {
    let parts = named_parts(workspace, paths)?;
    if parts.is_empty() {
        return Ok((workspace.all_scopes(paths, environment)?, Vec::new()));
    }
    let part_files: BTreeSet<&PathBuf> = parts.iter().map(|part| &part.file).collect();
    let mut together = Vec::new();
    for path in paths {
        if !part_files.contains(path) && !has_no_plan(workspace, path)? {
            together.push(path.clone());
        }
    }
    let readers = parts.iter().flat_map(|part| &part.plans).unique().cloned().collect_vec();
    let mut alone = Vec::new();
    for scope in workspace.separate_scopes(&readers)? {
        if !is_selected(workspace, &scope, environment)? {
            continue;
        }
        if scope.environment().is_some() {
            together.extend(scope.files);
        } else {
            alone.push(scope);
        }
    }

    let mut scopes = Vec::new();
    if !together.is_empty() {
        scopes = workspace.all_scopes(&together, environment)?;
    }
    let files = scopes.iter().flat_map(Scope::files);
    let mut checked: BTreeSet<PathBuf> = files.map(|file| workspace.real(file)).collect();
    for scope in alone {
        if scope.files().all(|file| checked.insert(workspace.real(file))) {
            scopes.push(scope);
        }
    }
    if scopes.is_empty() {
        return Err(WorkspaceError::NoPlans(paths.to_vec()));
    }
    let is_read =
        |part: &Part| part.plans.iter().any(|plan| checked.contains(&workspace.real(plan)));
    let unread = parts.iter().filter(|part| !is_read(part)).map(|part| part.file.clone());
    Ok((scopes, unread.collect()))
}

/// Whether it is a folder such as `teams`, with nothing but parts in it.
fn has_no_plan(workspace: Workspace<'_>, path: &Path) -> Result<bool, WorkspaceError> {
    if !workspace.files.is_folder(path) {
        return Ok(false);
    }
    Ok(!workspace.expand(path)?.iter().any(|file| is_yaml(file) && is_plan(file)))
}

fn named_parts(workspace: Workspace<'_>, paths: &[PathBuf]) -> Result<Vec<Part>, WorkspaceError> {
    let mut files = Vec::new();
    for path in paths {
        if has_no_plan(workspace, path)? {
            files.extend(workspace.expand(path)?.into_iter().filter(|file| is_yaml(file)));
        } else if !workspace.files.is_folder(path) {
            files.push(path.clone());
        }
    }
    // A missing part is refused, as a missing plan is.
    for file in files.iter().filter(|file| !is_plan(file)) {
        if let Err(missing @ Unreadable::Io { .. }) = workspace.read(file) {
            return Err(missing.into());
        }
    }
    workspace.parts_among(&files, &files)
}

/// Whether `--env` leaves the scope's plans in.
fn is_selected(
    workspace: Workspace<'_>,
    scope: &Scope,
    environment: Option<&str>,
) -> Result<bool, WorkspaceError> {
    if environment.is_none() {
        return Ok(true);
    }
    match workspace.all_scopes(&scope.files, environment) {
        Ok(_) => Ok(true),
        Err(WorkspaceError::NotInEnvironment { .. }) => Ok(false),
        Err(other) => Err(other),
    }
}
