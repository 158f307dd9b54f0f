//! What an editor asks: the findings in its open files, and what stands at a place in one of them.

mod answers;
mod cursor;
mod open_file;
mod vocabulary;
mod watched;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub(crate) use answers::{Completion, CompletionKind};
use itertools::Itertools as _;
use open_file::Declared;
pub(crate) use open_file::OpenFile;
use watched::WatchedDisk;

use super::check::{findings_in, plans_in};
use super::error::Error;
use crate::change::options::Options;
use crate::project::workspace::{Disk, Files, Overlay, PROJECT_FILE, Scope, Workspace, is_plan};
use crate::text::diagnostic::{self, Code, Finding, has_errors};
use crate::text::source::{Source, Span};

/// An editor gains nothing from more in one file.
const MAX_FINDINGS: usize = 500;

/// The files that an editor has open. Every path here is a [`real_path`].
#[derive(Default)]
pub(crate) struct Editor {
    disk: WatchedDisk,
    texts: BTreeMap<PathBuf, Source>,
    /// What each open file is a part of. Another tool's YAML has no entry.
    scopes: BTreeMap<PathBuf, Vec<Scope>>,
    /// Those of the last check.
    findings: BTreeMap<PathBuf, Vec<Finding>>,
    /// Each file's names as they were when it could last be read.
    declared: BTreeMap<PathBuf, Declared>,
}

/// With links followed. An editor may save into a folder that it has yet to make.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    for above in path.ancestors() {
        if let (Some(real), Ok(rest)) = (Disk.real_path(above), path.strip_prefix(above)) {
            return path_clean::clean(real.join(rest));
        }
    }
    path.to_owned()
}

pub(crate) fn file_of(span: &Span) -> PathBuf {
    real_path(Path::new(span.source.name()))
}

impl Editor {
    pub(crate) fn set_text(&mut self, file: &Path, text: &str) {
        self.texts.insert(file.to_owned(), Source::new(file.display().to_string(), text));
    }

    pub(crate) fn close(&mut self, file: &Path) {
        self.texts.remove(file);
        self.scopes.remove(file);
        self.declared.remove(file);
    }

    pub(crate) fn text(&self, file: &Path) -> Option<&Source> {
        self.texts.get(file)
    }

    pub(crate) fn findings(&self, file: &Path) -> &[Finding] {
        self.findings.get(file).map_or(&[], Vec::as_slice)
    }

    /// Those that have a fix and are wanted. To prove a fix safe loads each plan again, so no keystroke waits for it.
    pub(crate) fn fixable(
        &self,
        file: &Path,
        is_wanted: impl Fn(&Finding) -> bool,
    ) -> Vec<Finding> {
        let is_offered = |finding: &Finding| finding.details().fix.is_some() && is_wanted(finding);
        if !self.findings(file).iter().any(is_offered) {
            return Vec::new();
        }
        let files = Overlay { files: &self.disk, texts: self.texts.clone() };
        let (mut findings, plans) =
            (self.findings(file).to_vec(), plans_in(self.scopes.values().flatten()));
        Workspace::new(&files).mark_unsafe_fixes(&mut findings, &plans);
        findings.retain(is_offered);
        findings
    }

    /// Whether something that the last check looked at has changed on disk.
    pub(crate) fn is_stale(&self) -> bool {
        self.disk.has_changed()
    }

    /// `None` unless the file is open and ours. `cursor` is where the user may be typing.
    pub(crate) fn open_file(&mut self, file: &Path, cursor: Option<usize>) -> Option<OpenFile<'_>> {
        let (source, scopes) = (self.texts.get(file)?, self.scopes.get(file)?);
        let files = Overlay { files: &self.disk, texts: self.texts.clone() };
        let findings = self.findings.get(file).map_or(&[][..], Vec::as_slice);
        let remembered = self.declared.entry(file.to_owned()).or_default();
        Some(OpenFile::new(files, source, scopes, findings, cursor, remembered))
    }

    /// Returns the files whose findings may have changed.
    pub(crate) fn check(&mut self) -> BTreeSet<PathBuf> {
        self.disk = WatchedDisk::default();
        let files = Overlay { files: &self.disk, texts: self.texts.clone() };
        let (workspace, open) = (Workspace::new(&files), self.texts.keys().cloned().collect_vec());
        let mut findings = Vec::new();
        for (file, source) in &self.texts {
            match workspace.scopes_reading(file, &open) {
                Ok(Some(scopes)) => {
                    self.scopes.insert(file.clone(), scopes);
                }
                // A file that was ours stays so while its text is past recognition, but not in an environment that is gone.
                Ok(None) => {
                    if let Some(scopes) = self.scopes.get_mut(file) {
                        scopes.retain(|scope| scope.environment().is_none());
                    }
                }
                Err(error) => {
                    self.scopes.insert(file.clone(), Vec::new());
                    findings.extend(as_findings(&error.into(), source));
                }
            }
        }
        let distinct = self.scopes.iter().unique_by(|(_, scopes)| {
            scopes.iter().map(|scope| (scope.environment(), &scope.files)).collect_vec()
        });
        for (file, scopes) in distinct {
            match findings_in(workspace, scopes, None) {
                Ok(found) => findings.extend(found),
                Err(error) => findings.extend(as_findings(&error, &self.texts[file])),
            }
        }
        diagnostic::sort(&mut findings);
        if has_errors(&findings) {
            for (file, scopes) in self.scopes.iter().filter(|(file, _)| is_plan(file)) {
                findings.extend(inherited_errors(workspace, &self.texts[file], scopes));
            }
        }

        let mut by_file: BTreeMap<PathBuf, Vec<Finding>> =
            self.scopes.keys().map(|file| (file.clone(), Vec::new())).collect();
        for (name, same_file) in &findings.into_iter().chunk_by(|finding| finding.file().to_owned())
        {
            let file = real_path(Path::new(&name));
            by_file.entry(file).or_default().extend(same_file.take(MAX_FINDINGS));
        }
        let earlier = std::mem::replace(&mut self.findings, by_file);
        earlier.into_keys().chain(self.findings.keys().cloned()).collect()
    }
}

/// An open plan shows the errors of its bases, at its `extends`.
fn inherited_errors(workspace: Workspace<'_>, plan: &Source, scopes: &[Scope]) -> Vec<Finding> {
    if !plan.text().contains("extends") {
        return Vec::new();
    }
    let target = scopes.first().and_then(|scope| scope.complete(Options::default()).target(None));
    let loaded = workspace.load(std::slice::from_ref(plan), target);
    let is_in_plan = |span: &Span| span.source.name() == plan.name();
    let mut inherited = Vec::new();
    for details in loaded.findings.iter().take(MAX_FINDINGS).map(Finding::details) {
        if !is_in_plan(&details.span)
            && let Some((extends, _)) = details.related.iter().rfind(|(span, _)| is_in_plan(span))
        {
            let message = format!("in a base: {}", details.message);
            inherited.push(Finding::new(details.code, extends, message).see(&details.span, "here"));
        }
    }
    inherited
}

/// Trouble with no place of its own stands at the top of the open file, so that silence always means "no findings".
fn as_findings(error: &Error, open: &Source) -> Vec<Finding> {
    let at_top = |message: String| Finding::new(Code::InvalidValue, &open.span(0..0), message);
    let mut findings = error.findings().to_vec();
    match findings.first() {
        None => findings.push(at_top(error.to_string())),
        Some(_) if open.name().ends_with(PROJECT_FILE) => {}
        Some(first) => {
            let message = format!("this file is not checked while {} has errors", first.file());
            findings.push(at_top(message));
        }
    }
    findings
}
