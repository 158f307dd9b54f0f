//! Findings in the style of rustc, and as JSON.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;

use super::{JSON_VERSION, printable};
use crate::diagnostic::{Finding, Severity};
use crate::source::Span;

/// Labels further apart than this get a snippet each, so that a large file is not scanned for each finding.
const NEAR_LINES: usize = 200;
/// How much of a long line is kept on each side of a label.
const CONTEXT_BYTES: usize = 400;

/// With colours, which the stream that prints it strips where they are not wanted.
pub(crate) fn human(findings: &[Finding]) -> String {
    findings.iter().map(|finding| render(finding) + "\n\n").join("")
}

fn render(finding: &Finding) -> String {
    let details = finding.details();
    let level = if details.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let primary = (&details.span, None);
    let is_near = |span: &Span| {
        span.source.name() == finding.file() && span.line().abs_diff(finding.line()) <= NEAR_LINES
    };
    let related = details.related.iter().map(|(span, label)| (span, Some(label.as_str())));
    let (near, far): (Vec<_>, Vec<_>) = related.partition(|(span, _)| is_near(span));
    let snippets = std::iter::once(snippet(&details.span, &[vec![primary], near].concat()));
    let snippets = snippets.chain(far.iter().map(|label| snippet(label.0, &[*label])));
    let help =
        details.help.iter().map(|help| Level::HELP.message(help.lines().map(printable).join("\n")));
    let report = level
        .primary_title(printable(&details.message))
        .id(details.rule)
        .elements(snippets)
        .elements(help);
    Renderer::styled().render(&[report])
}

/// A label with no text is the finding's own place.
fn snippet<'a>(
    main: &'a Span,
    labels: &[(&'a Span, Option<&'a str>)],
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let (mut start, mut end) = (usize::MAX, 0);
    for (span, _) in labels {
        let last_line = span.source.span(span.range.end..span.range.end).whole_line();
        start = start.min(span.whole_line().range.start);
        end = end.max(
            last_line
                .range
                .end
                .min(span.range.end.min(span.range.start + 4 * CONTEXT_BYTES) + CONTEXT_BYTES),
        );
    }
    let shown = main.source.span(start..end);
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
    Snippet::source(text)
        .path(printable(main.source.name()))
        .line_start(shown.line())
        .annotations(annotations)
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
    /// How to mend it.
    help: Option<String>,
    file: String,
    /// Counted from 1.
    line: usize,
    /// In characters, counted from 1.
    column: usize,
}

impl From<&Finding> for FindingReport {
    fn from(finding: &Finding) -> Self {
        let details = finding.details();
        Self {
            rule: details.rule,
            severity: details.severity,
            message: details.message.clone(),
            help: details.help.clone(),
            file: finding.file().to_owned(),
            line: finding.line(),
            column: details.span.column(),
        }
    }
}

pub(crate) fn json(findings: &[Finding]) -> String {
    super::json(&CheckReport {
        version: JSON_VERSION,
        findings: findings.iter().map(Into::into).collect(),
    })
}
