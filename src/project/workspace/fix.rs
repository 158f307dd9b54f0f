//! Which fixes are safe for every plan that reads their file, and the texts that they make.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::guard::{Edit, MayChange, Rewrite};
use super::readers::Readers;
use super::{Workspace, WorkspaceError};
use crate::text::diagnostic::{Finding, Fix};
use crate::text::source::Source;

/// A file's name, and an offset in it.
type Place = (String, usize);

fn place_of(fix: &Fix) -> Place {
    (fix.span.source.name().to_owned(), fix.span.range.start)
}

/// `fixes` are all of `source`.
fn with_fixes(source: &Source, fixes: &[&Fix]) -> Source {
    let (mut text, mut copied) = (String::new(), 0);
    for fix in fixes.iter().sorted_by_key(|fix| fix.span.range.start) {
        // Two plans may report one slip in a base.
        if let Some(between) = source.text().get(copied..fix.span.range.start) {
            text.extend([between, &fix.text]);
            copied = fix.span.range.end;
        }
    }
    source.rewritten(&(text + &source.text()[copied..]))
}

/// A fix may change only plans that have errors.
const ONLY_INVALID: MayChange<'static> = MayChange::TheseAndInvalid(&NO_PLANS);
static NO_PLANS: BTreeSet<PathBuf> = BTreeSet::new();

impl Workspace<'_> {
    fn edits_for(self, fixes: &[&Fix]) -> Vec<Edit> {
        let mut by_file: BTreeMap<PathBuf, Vec<&Fix>> = BTreeMap::new();
        for fix in fixes {
            by_file.entry(self.real(Path::new(fix.span.source.name()))).or_default().push(fix);
        }
        let edits = by_file.into_values().map(|fixes| {
            let before = &fixes[0].span.source;
            Edit::new(before.clone(), with_fixes(before, &fixes))
        });
        edits.collect()
    }

    /// The files with the findings' safe fixes made. `plans` are those that were checked.
    pub(crate) fn fixed_files(
        self,
        findings: &[Finding],
        plans: &[PathBuf],
    ) -> Result<Vec<Rewrite>, WorkspaceError> {
        let fixes = findings.iter().filter_map(Finding::safe_fix).collect_vec();
        Ok(self.readers(plans).guard(self.edits_for(&fixes), ONLY_INVALID)?)
    }

    /// Leaves to a person each fix that cannot be written, that plans disagree about, or that would change a
    /// valid plan. `plans` are those that were checked.
    pub(crate) fn mark_unsafe_fixes(self, findings: &mut [Finding], plans: &[PathBuf]) {
        let mut by_place: BTreeMap<Place, Vec<&Fix>> = BTreeMap::new();
        for fix in findings.iter().filter_map(Finding::safe_fix) {
            by_place.entry(place_of(fix)).or_default().push(fix);
        }
        let mut candidates = Vec::new();
        for ((file, _), fixes) in by_place {
            // Standard input cannot be written.
            let is_file = self.files.real_path(Path::new(&file)).is_some();
            if is_file && fixes.iter().map(|fix| &fix.text).all_equal() {
                candidates.push(fixes[0]);
            }
        }
        let mut safe = Vec::new();
        if !candidates.is_empty() {
            self.add_harmless(&mut safe, &candidates, &self.readers(plans));
        }
        let safe: BTreeSet<Place> = safe.into_iter().map(place_of).collect();
        for finding in findings {
            if finding.safe_fix().is_some_and(|fix| !safe.contains(&place_of(fix))) {
                finding.mark_fix_unsafe();
            }
        }
    }

    /// Adds to `safe` the candidates that pass the guard. They are tried all at once, and in halves only if
    /// that fails, so that a plan is not loaded again for each of its files.
    fn add_harmless<'a>(
        self,
        safe: &mut Vec<&'a Fix>,
        candidates: &[&'a Fix],
        readers: &Readers<'_>,
    ) {
        let edits = self.edits_for(&[safe, candidates].concat());
        if readers.prove(self, &edits, ONLY_INVALID).is_ok() {
            safe.extend(candidates);
        } else if candidates.len() > 1 {
            let (first, second) = candidates.split_at(candidates.len() / 2);
            self.add_harmless(safe, first, readers);
            self.add_harmless(safe, second, readers);
        }
    }
}
