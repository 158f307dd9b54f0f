//! The files that an editor has open, and what `check` finds in them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Uri,
};

use super::wire::{path_of, range_of, uri_of};
use crate::change::options::Options;
use crate::project::workspace::{
    Disk, Overlay, PROJECT_FILE, Scope, Workspace, WorkspaceError, is_plan,
};
use crate::report::ci::with_help;
use crate::text::diagnostic::{self, Code, Finding, Severity};
use crate::text::source::{Source, Span};

/// An editor gains nothing from more in one file.
const MOST_FINDINGS: usize = 500;

pub(super) struct Documents {
    pub files: Overlay<'static>,
    /// By real path, as the editor spells them.
    uris: BTreeMap<PathBuf, Uri>,
    /// What each open file is a part of. That is nothing for another tool's YAML.
    scopes: BTreeMap<PathBuf, Vec<Scope>>,
    /// By real path, as last published.
    pub findings: BTreeMap<PathBuf, Vec<Finding>>,
}

impl Documents {
    pub(super) fn new() -> Self {
        let files = Overlay { files: &Disk, texts: BTreeMap::new() };
        Self { files, uris: BTreeMap::new(), scopes: BTreeMap::new(), findings: BTreeMap::new() }
    }

    pub(super) fn workspace(&self) -> Workspace<'_> {
        Workspace::new(&self.files)
    }

    pub(super) fn real(uri: &Uri) -> Option<PathBuf> {
        let (path, disk) = (path_of(uri)?, Workspace::new(&Disk));
        // An editor may save into a folder that it has yet to make.
        path.ancestors().find_map(|above| {
            Some(
                disk.files
                    .real_path(above)?
                    .join(path.strip_prefix(above).ok()?)
                    .components()
                    .collect(),
            )
        })
    }

    pub(super) fn set(&mut self, uri: &Uri, text: Option<&str>) {
        let Some(path) = Self::real(uri) else { return };
        if let Some(text) = text {
            self.files.texts.insert(path.clone(), Source::new(path.display().to_string(), text));
            self.uris.insert(path, uri.clone());
        } else {
            self.files.texts.remove(&path);
            self.scopes.remove(&path);
        }
    }

    /// The text of a file that is open and ours, and the plans that it is a part of.
    pub(super) fn get(&self, uri: &Uri) -> Option<(&Source, &[Scope])> {
        let path = Self::real(uri)?;
        self.files.texts.get(&path).zip(self.scopes.get(&path).map(Vec::as_slice))
    }

    pub(super) fn file_of(&self, span: &Span) -> PathBuf {
        self.workspace().real(Path::new(span.source.name()))
    }

    pub(super) fn uri(&self, path: &Path) -> Option<Uri> {
        self.uris.get(path).cloned().or_else(|| uri_of(path))
    }

    pub(super) fn location(&self, span: &Span) -> Option<Location> {
        let path = self.file_of(span);
        Some(Location {
            uri: self.uri(&path)?,
            range: range_of(span, self.files.texts.contains_key(&path)),
        })
    }

    /// Returns the files whose findings may have changed.
    pub(super) fn check(&mut self) -> BTreeSet<PathBuf> {
        let (workspace, open) =
            (Workspace::new(&self.files), self.files.texts.keys().cloned().collect_vec());
        let mut findings = Vec::new();
        for file in &open {
            match workspace.scopes_reading(file, &open) {
                // A file that was ours stays so while its text is past recognition, but not in an environment that is gone.
                Ok(None) => self
                    .scopes
                    .get_mut(file)
                    .into_iter()
                    .for_each(|scopes| scopes.retain(|scope| scope.environment.is_none())),
                Ok(Some(scopes)) => drop(self.scopes.insert(file.clone(), scopes)),
                Err(error) => {
                    self.scopes.insert(file.clone(), Vec::new());
                    findings.extend(as_findings(error, &self.files.texts[file]));
                }
            }
        }
        let scopes = self
            .scopes
            .iter()
            .flat_map(|(file, scopes)| scopes.iter().map(move |scope| (file, scope)));
        for (file, scope) in scopes.unique_by(|(_, scope)| (scope.environment(), &scope.files)) {
            findings.extend(
                workspace
                    .check_scope(scope, None)
                    .unwrap_or_else(|error| as_findings(error, &self.files.texts[file])),
            );
        }
        let mut by_file: BTreeMap<PathBuf, Vec<Finding>> =
            self.scopes.keys().map(|file| (file.clone(), Vec::new())).collect();
        diagnostic::sort(&mut findings);
        let echoes = if findings.iter().any(|finding| finding.severity() == Severity::Error) {
            self.echoes()
        } else {
            Vec::new()
        };
        for (_, same_file) in
            &findings.into_iter().chain(echoes).chunk_by(|finding| finding.file().to_owned())
        {
            let same_file = same_file.take(MOST_FINDINGS).collect_vec();
            by_file
                .entry(self.file_of(&same_file[0].details().span))
                .or_default()
                .extend(same_file);
        }
        let earlier = std::mem::replace(&mut self.findings, by_file);
        earlier.into_keys().chain(self.findings.keys().cloned()).collect()
    }

    /// An open plan shows the errors that it inherits, at its `extends`.
    fn echoes(&self) -> Vec<Finding> {
        let plans = self
            .scopes
            .keys()
            .filter(|file| is_plan(file) && self.files.texts[*file].text().contains("extends"));
        let findings = plans.flat_map(|file| {
            let target = self.scopes[file]
                .first()
                .and_then(|scope| scope.complete(Options::default()).target(None));
            let loaded = self
                .workspace()
                .load(std::slice::from_ref(&self.files.texts[file]), target)
                .findings;
            loaded.into_iter().take(MOST_FINDINGS).filter_map(|finding| {
                let is_own = |span: &&Span| span.source.name() == self.files.texts[file].name();
                let details = Some(finding.details()).filter(|details| !is_own(&&details.span))?;
                let at = details.related.iter().map(|(span, _)| span).rfind(is_own)?;
                Some(
                    Finding::new(details.code, at, format!("in a base: {}", details.message))
                        .see(&details.span, "here"),
                )
            })
        });
        findings.collect()
    }

    pub(super) fn diagnostic(&self, finding: &Finding) -> Option<Diagnostic> {
        let related = finding.details().related.iter().filter_map(|(span, label)| {
            let message = if label.is_empty() { "also here" } else { label }.to_owned();
            Some(DiagnosticRelatedInformation { location: self.location(span)?, message })
        });
        Some(Diagnostic {
            range: self.location(&finding.details().span)?.range,
            severity: Some(if finding.severity() == Severity::Error {
                DiagnosticSeverity::ERROR
            } else {
                DiagnosticSeverity::WARNING
            }),
            code: Some(NumberOrString::String(finding.rule().to_owned())),
            source: Some("hiveplan".to_owned()),
            message: with_help(finding),
            related_information: Some(related.collect()),
            ..Diagnostic::default()
        })
    }
}

/// Trouble with no place of its own stands at the top of the open file, so that silence always means "no findings".
fn as_findings(error: WorkspaceError, open: &Source) -> Vec<Finding> {
    let at_top = |message: String| Finding::new(Code::InvalidValue, &open.span(0..0), message);
    match error {
        WorkspaceError::Findings(findings) if open.name().ends_with(PROJECT_FILE) => findings,
        WorkspaceError::Findings(findings) => {
            let blocked = findings.first().map(|first| {
                at_top(format!("this file is not checked while {} has errors", first.file()))
            });
            findings.into_iter().chain(blocked).collect()
        }
        other => vec![at_top(other.to_string())],
    }
}
