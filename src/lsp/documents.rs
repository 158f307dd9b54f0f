//! The editor's documents: each request about one goes to the job, and its answer into the protocol's shape.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::{
    CodeActionKind, CompletionItemKind, DiagnosticSeverity, MarkupKind, Position, Range,
};
use serde_json::{Value, json};

use super::wire::{offset_of, path_of, range_of, uri_of};
use crate::jobs::editor::{Completion, CompletionKind, Editor, OpenFile, file_of, real_path};
use crate::report::ci::with_help;
use crate::text::diagnostic::{Finding, Severity};
use crate::text::source::Span;

#[derive(Default)]
pub(super) struct Documents {
    editor: Editor,
    /// By real path, as the editor spells them.
    uris: BTreeMap<PathBuf, String>,
}

fn file_at(uri: &str) -> Option<PathBuf> {
    Some(real_path(&path_of(uri)?))
}

impl Documents {
    pub(super) fn set_text(&mut self, uri: &str, text: &str) {
        if let Some(file) = file_at(uri) {
            self.editor.set_text(&file, text);
            self.uris.insert(file, uri.to_owned());
        }
    }

    /// So that completion has the file's names once typing has broken its text.
    pub(super) fn remember_names(&mut self, uri: &str) {
        if let Some(file) = file_at(uri) {
            self.editor.open_file(&file, None);
        }
    }

    pub(super) fn close(&mut self, uri: &str) {
        if let Some(file) = file_at(uri) {
            self.editor.close(&file);
        }
    }

    pub(super) fn is_stale(&self) -> bool {
        self.editor.is_stale()
    }

    /// Returns the parameters of a `publishDiagnostics` for each file whose findings may have changed.
    pub(super) fn check(&mut self) -> Vec<Value> {
        let mut published = Vec::new();
        for file in self.editor.check() {
            let Some(uri) = self.uri(&file) else { continue };
            let findings = self.editor.findings(&file).iter();
            let diagnostics: Vec<_> = findings.map(|finding| self.diagnostic(finding)).collect();
            published.push(json!({"uri": uri, "diagnostics": diagnostics}));
        }
        published
    }

    fn uri(&self, file: &Path) -> Option<String> {
        self.uris.get(file).cloned().or_else(|| uri_of(file))
    }

    fn range(&self, span: &Span) -> Range {
        range_of(span, self.editor.text(&file_of(span)))
    }

    fn location(&self, span: &Span) -> Option<Value> {
        Some(json!({"uri": self.uri(&file_of(span))?, "range": self.range(span)}))
    }

    fn diagnostic(&self, finding: &Finding) -> Value {
        let related = finding.details().related.iter().filter_map(|(span, label)| {
            let message = if label.is_empty() { "also here" } else { label };
            Some(json!({"location": self.location(span)?, "message": message}))
        });
        let severity = match finding.severity() {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        };
        json!({
            "range": self.range(&finding.details().span),
            "severity": severity,
            "code": finding.rule(),
            "source": "hiveplan",
            "message": with_help(finding),
            "relatedInformation": related.collect::<Vec<_>>(),
        })
    }

    /// The file, if it is open and ours, and the offset of the position in it.
    fn at(&mut self, uri: &str, position: Position) -> Option<(OpenFile<'_>, usize)> {
        let file = file_at(uri)?;
        let offset = offset_of(self.editor.text(&file)?, position);
        Some((self.editor.open_file(&file, Some(offset))?, offset))
    }

    pub(super) fn completion(&mut self, uri: &str, position: Position) -> Option<Value> {
        let completions = self.at(uri, position).map(|(file, offset)| file.complete(offset))?;
        let range = self.range(&completions.span);
        let items = completions.iter().map(|Completion { kind, label, text, description }| {
            let kind = match kind {
                CompletionKind::Key => CompletionItemKind::PROPERTY,
                CompletionKind::Value => CompletionItemKind::VALUE,
            };
            let mut item =
                json!({"label": label, "kind": kind, "textEdit": {"range": range, "newText": text}});
            if let Some(description) = description {
                item["documentation"] = json!(description);
            }
            item
        });
        Some(items.collect())
    }

    pub(super) fn hover(&mut self, uri: &str, position: Position) -> Option<Value> {
        let text = self.at(uri, position).and_then(|(file, offset)| file.hover(offset))?;
        let contents = json!({"kind": MarkupKind::Markdown, "value": text.value});
        Some(json!({"contents": contents, "range": self.range(&text.span)}))
    }

    pub(super) fn definition(&mut self, uri: &str, position: Position) -> Option<Value> {
        let span = self.at(uri, position).and_then(|(file, offset)| file.definition(offset))?;
        self.location(&span)
    }

    /// Those on the lines asked about.
    pub(super) fn inlay_hints(&mut self, uri: &str, asked: Range) -> Vec<Value> {
        let Some(file) = file_at(uri) else { return Vec::new() };
        let shares = self.editor.open_file(&file, None).map(|open| open.shares());
        let mut hints = Vec::new();
        for share in shares.unwrap_or_default() {
            let position = range_of(&share.span, self.editor.text(&file)).end;
            if (asked.start.line..=asked.end.line).contains(&position.line) {
                hints.push(json!({
                    "position": position,
                    "label": share.value,
                    "tooltip": "Its share of the cluster",
                    "paddingLeft": true,
                }));
            }
        }
        hints
    }

    /// Those of the findings on the lines asked about.
    pub(super) fn quick_fixes(&self, uri: &str, asked: Range) -> Vec<Value> {
        let Some(file) = file_at(uri) else { return Vec::new() };
        let is_asked = |finding: &Finding| {
            let range = self.range(&finding.details().span);
            asked.start.line <= range.end.line && range.start.line <= asked.end.line
        };
        let mut actions = Vec::new();
        for finding in &self.editor.fixable(&file, is_asked) {
            let Some(fix) = &finding.details().fix else { continue };
            let caution = if fix.is_safe { "" } else { " (may change what the plan does)" };
            actions.push(json!({
                "title": format!("Write {}{caution}", fix.text),
                "kind": CodeActionKind::QUICKFIX,
                "isPreferred": fix.is_safe,
                "diagnostics": [self.diagnostic(finding)],
                "edit": {"changes": {uri: [{"range": self.range(&fix.span), "newText": fix.text}]}},
            }));
        }
        actions
    }
}
