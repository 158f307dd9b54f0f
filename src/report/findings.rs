//! Findings in the style of rustc, and as JSON.

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;

use super::JSON_VERSION;
use crate::text::diagnostic::{Code, Finding, Fix, Severity};
use crate::text::printable;
use crate::text::source::Span;

/// Labels further apart than this get a snippet each, so that a large file is not scanned for each finding.
const NEAR_LINES: usize = 200;
/// How much of a long line is kept on each side of a label.
const CONTEXT_BYTES: usize = 400;

/// With colours, which the stream that prints it strips where they are not wanted.
pub(crate) fn human(findings: &[Finding]) -> String {
    findings.iter().map(|finding| render(finding, &Renderer::styled()) + "\n\n").join("")
}

pub(crate) fn plain(findings: &[Finding]) -> String {
    findings.iter().map(|finding| render(finding, &Renderer::plain()) + "\n\n").join("")
}

fn render(finding: &Finding, renderer: &Renderer) -> String {
    let details = finding.details();
    let level = if finding.severity() == Severity::Error { Level::ERROR } else { Level::WARNING };
    let primary = (&details.span, None);
    let is_near = |span: &Span| {
        span.source.name() == finding.file()
            && span.line().abs_diff(finding.line()) <= NEAR_LINES
            && span.range.start.abs_diff(details.span.range.start) <= NEAR_LINES * CONTEXT_BYTES
            && !is_far_along(span)
            && !is_far_along(&details.span)
    };
    let related = details.related.iter().map(|(span, label)| (span, Some(label.as_str())));
    let (near, far): (Vec<_>, Vec<_>) = related.partition(|(span, _)| is_near(span));
    let snippets = std::iter::once(snippet(&details.span, &[vec![primary], near].concat()));
    let snippets = snippets.chain(far.iter().map(|label| snippet(label.0, &[*label])));
    let help =
        details.help.iter().map(|help| Level::HELP.message(help.lines().map(printable).join("\n")));
    let report = level
        .primary_title(printable(&details.message))
        .id(details.code.name())
        .elements(snippets.flatten())
        .elements(help);
    renderer.render(&[report])
}

/// A snippet starts with its line, unless that would cost a long line's length for each finding on it.
fn is_far_along(span: &Span) -> bool {
    span.range.start - span.whole_line().range.start > CONTEXT_BYTES
}

/// A label with no text is the finding's own place.
fn snippet<'a>(main: &'a Span, labels: &[(&'a Span, Option<&'a str>)]) -> Vec<Element<'a>> {
    let (mut start, mut end) = (usize::MAX, 0);
    for (span, _) in labels {
        let last_line = span.end().whole_line();
        start = start.min(if is_far_along(span) {
            span.range.start - CONTEXT_BYTES
        } else {
            span.whole_line().range.start
        });
        end = end.max(
            last_line
                .range
                .end
                .min(span.range.end.min(span.range.start + 4 * CONTEXT_BYTES) + CONTEXT_BYTES),
        );
    }
    let shown = main.source.span(start..end);
    let start = shown.range.start;
    let annotations = labels.iter().map(|(span, label)| {
        let range = span.range.start - start..span.range.end.min(shown.range.end) - start;
        match label {
            None => AnnotationKind::Primary.span(range),
            Some(label) => AnnotationKind::Context
                .span(range)
                .label(Some(*label).filter(|label| !label.is_empty())),
        }
    });
    let text = &main.source.text()[shown.range.clone()];
    let (snippet, path) = (
        Snippet::source(text).line_start(shown.line()).annotations(annotations),
        printable(main.source.name()),
    );
    if is_far_along(main) {
        vec![Origin::path(path).line(main.line()).char_column(main.column()).into(), snippet.into()]
    } else {
        vec![snippet.path(path).into()]
    }
}

/// The output of `hiveplan check --format json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan check")]
pub(crate) struct CheckReport {
    /// Fields are only ever added under one version.
    version: u32,
    findings: Vec<FindingReport>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Finding")]
pub(super) struct FindingReport {
    /// The rule's stable name.
    rule: &'static str,
    severity: Severity,
    message: String,
    /// How to fix it.
    help: Option<String>,
    file: String,
    /// Counted from 1.
    line: usize,
    /// In characters, counted from 1.
    column: usize,
    /// The one edit that fixes it, if there is one.
    fix: Option<FixReport>,
}

/// Replaces a stretch of the finding's file. Its end is not included.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Fix")]
struct FixReport {
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    text: String,
    /// Whether `check --fix` makes it. Otherwise it may change what a valid plan does.
    safe: bool,
}

/// What `--fix` has done about a finding.
pub(crate) fn fixed(finding: &Finding) -> Option<String> {
    let fix = finding.safe_fix()?;
    // The new spelling ends the warning, but not its cause if the client sends capitals.
    let advice = match finding.advice() {
        Some(advice) if finding.code() == Code::MappingCase => format!("; {advice}"),
        _ => String::new(),
    };
    Some(format!(
        "Fixed {}:{}: `{}` is now `{}`{advice}",
        finding.file(),
        fix.span.line(),
        fix.span.text(),
        fix.text,
    ))
}

impl From<&Finding> for FindingReport {
    fn from(finding: &Finding) -> Self {
        let details = finding.details();
        Self {
            rule: details.code.name(),
            severity: finding.severity(),
            message: details.message.clone(),
            help: details.help.clone(),
            file: finding.file().to_owned(),
            line: finding.line(),
            column: details.span.column(),
            fix: details.fix.as_ref().map(|Fix { span, text, is_safe }| FixReport {
                line: span.line(),
                column: span.column(),
                end_line: span.end().line(),
                end_column: span.end().column(),
                text: text.clone(),
                safe: *is_safe,
            }),
        }
    }
}

pub(crate) fn json(findings: &[Finding]) -> String {
    super::json(&CheckReport {
        version: JSON_VERSION,
        findings: findings.iter().map(Into::into).collect(),
    })
}
