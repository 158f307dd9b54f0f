//! `check` of several environments, and the edits that mend what has one right answer. Nothing is written here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::{Overlay, Rewrite, Workspace, WorkspaceError};
use crate::hive::stored::StoredPlan;
use crate::hive::version::Version;
use crate::text::diagnostic::{self, Finding, Fix};
use crate::text::source::Source;

/// Each round can uncover findings that those of the one before have hidden.
const MOST_ROUNDS: usize = 10;

/// Which plans to check, as the command's arguments say.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub paths: &'a [PathBuf],
    pub environment: Option<&'a str>,
    pub hive: Option<Version>,
}

pub(crate) struct Checked {
    pub files: Vec<PathBuf>,
    /// Exactly those that `--fix` would mend have a safe fix.
    pub findings: Vec<Finding>,
}

#[derive(Default)]
pub(crate) struct Mending {
    pub rewrites: Vec<Rewrite>,
    pub mended: Vec<Finding>,
}

/// `fixes` are all of one file, and in order.
fn applied(fixes: &[&Fix]) -> Option<Source> {
    let source = &fixes.first()?.span.source;
    let (mut text, mut copied) = (String::new(), 0);
    for fix in fixes {
        // Two plans may report one slip in a base.
        if let Some(between) = source.text().get(copied..fix.span.range.start) {
            text.extend([between, &fix.text]);
            copied = fix.span.range.end;
        }
    }
    Some(source.rewritten(&(text + &source.text()[copied..])))
}

fn by_file(findings: &[Finding]) -> BTreeMap<&str, Vec<&Fix>> {
    let mut files: BTreeMap<&str, Vec<&Fix>> = BTreeMap::new();
    for fix in
        findings.iter().filter_map(Finding::safe_fix).sorted_by_key(|fix| fix.span.range.start)
    {
        files.entry(fix.span.source.name()).or_default().push(fix);
    }
    files
}

impl Workspace<'_> {
    pub(crate) fn check_all(self, selection: Selection<'_>) -> Result<Checked, WorkspaceError> {
        let (scopes, mut findings) = match self.all_scopes(selection.paths, selection.environment) {
            Err(WorkspaceError::Findings(findings)) => (Vec::new(), findings),
            scopes => (scopes?, Vec::new()),
        };
        for scope in &scopes {
            findings.extend(self.check_scope(scope, selection.hive)?);
        }
        let files = scopes.into_iter().flat_map(|scope| scope.files).unique().collect_vec();
        let doubtful = self.doubtful(&findings, &files)?;
        for finding in &mut findings {
            let place = |fix: &Fix| (fix.span.source.name().to_owned(), fix.span.range.start);
            // Standard input cannot be written.
            if finding.safe_fix().is_some_and(|fix| {
                doubtful.contains(&place(fix))
                    || self.files.real_path(Path::new(finding.file())).is_none()
            }) {
                finding.doubt_fix();
            }
        }
        diagnostic::sort(&mut findings);
        Ok(Checked { files, findings })
    }

    /// The places of fixes that plans disagree about, or that would change another plan that is valid.
    fn doubtful(
        self,
        findings: &[Finding],
        files: &[PathBuf],
    ) -> Result<BTreeSet<(String, usize)>, WorkspaceError> {
        let (by_file, mut doubtful) = (by_file(findings), BTreeSet::new());
        if by_file.is_empty() {
            return Ok(doubtful);
        }
        let readers = self.readers(files)?;
        for (file, fixes) in by_file {
            let valid = readers
                .of(Path::new(file))
                .iter()
                .filter_map(|plan| Some((plan, self.meaning(plan)?)))
                .collect_vec();
            let is_harmless = |fixes: &[&Fix]| {
                let then = Overlay {
                    files: self.files,
                    texts: applied(fixes)
                        .map(|after| (self.real(Path::new(file)), after))
                        .into_iter()
                        .collect(),
                };
                valid.iter().all(|(plan, before)| {
                    Workspace::new(&then).meaning(plan).as_ref() == Some(before)
                })
            };
            let are_harmless = is_harmless(&fixes);
            for same_place in fixes.chunk_by(|a, b| a.span.range.start == b.span.range.start) {
                if !same_place.iter().map(|fix| &fix.text).all_equal()
                    || !(are_harmless || is_harmless(same_place))
                {
                    doubtful.insert((file.to_owned(), same_place[0].span.range.start));
                }
            }
        }
        Ok(doubtful)
    }

    /// If it is valid for any version.
    fn meaning(self, plan: &Path) -> Option<StoredPlan> {
        let source = [self.open(plan).ok()?];
        [None, Some(Version::Hive4), Some(Version::Hive3)].into_iter().find_map(|hive| {
            Some(self.load(&source, hive.map(|only| Some(only).into())).plans.first()?.lower())
        })
    }

    pub(crate) fn mend(self, selection: Selection<'_>) -> Result<Mending, WorkspaceError> {
        let mut edited = Overlay { files: self.files, texts: BTreeMap::new() };
        let (mut originals, mut mended) = (BTreeMap::new(), Vec::new());
        for _ in 0..MOST_ROUNDS {
            let mut findings = Workspace::new(&edited).check_all(selection)?.findings;
            findings.retain(|finding| finding.safe_fix().is_some());
            if findings.is_empty() {
                break;
            }
            for (file, fixes) in by_file(&findings) {
                let real = self.real(Path::new(file));
                originals.entry(real.clone()).or_insert_with(|| fixes[0].span.source.clone());
                edited.texts.extend(applied(&fixes).map(|after| (real, after)));
            }
            mended.extend(findings);
        }
        let rewrites = originals
            .into_values()
            .zip(edited.texts.into_values())
            .map(|(before, after)| Rewrite::new(before, after));
        Ok(Mending { rewrites: rewrites.collect(), mended })
    }
}
