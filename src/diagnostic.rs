//! Findings as data. `report` words them for terminals and for CI.

use serde::Serialize;

use crate::source::{Source, Span};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The input cannot be used.
    Error,
    /// Hive accepts it, and it is probably a mistake.
    Warning,
}

/// One problem at one place in an input.
#[derive(Clone, Debug)]
pub struct Finding(Box<Details>);

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
    pub related: Vec<(Span, String)>,
}

impl Finding {
    pub(crate) fn error(fault: Fault, span: &Span, message: impl Into<String>) -> Self {
        Self::new(fault.name(), Severity::Error, span, message.into())
    }

    pub(crate) fn warning(rule: &'static str, span: &Span, message: impl Into<String>) -> Self {
        Self::new(rule, Severity::Warning, span, message.into())
    }

    fn new(rule: &'static str, severity: Severity, span: &Span, message: String) -> Self {
        let (span, help, related) = (span.clone(), None, Vec::new());
        Self(Box::new(Details { rule, severity, message, span, help, related }))
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        self.help_if(Some(help.into()))
    }

    pub(crate) fn help_if(mut self, help: Option<String>) -> Self {
        self.0.help = help.or(self.0.help);
        self
    }

    /// Points at a second place that has a part in the problem.
    pub(crate) fn see(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.0.related.push((span.clone(), label.into()));
        self
    }

    pub(crate) fn details(&self) -> &Details {
        &self.0
    }

    /// The stable name of the rule, such as `root-sum`.
    #[must_use]
    pub fn rule(&self) -> &str {
        self.0.rule
    }

    /// Whether it is an error or a warning.
    #[must_use]
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// What is wrong. The wording may change between releases.
    #[must_use]
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the source.
    #[must_use]
    pub fn file(&self) -> &str {
        self.0.span.source.name()
    }

    /// The line, counted from 1.
    #[must_use]
    pub fn line(&self) -> usize {
        self.0.span.line()
    }
}

pub(crate) fn has_errors(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity() == Severity::Error)
}

/// Orders findings by position and drops repeats, which YAML aliases and shared files cause.
pub(crate) fn sort(findings: &mut Vec<Finding>) {
    fn key(finding: &Finding) -> (&str, usize, &str, &str) {
        (finding.file(), finding.0.span.range.start, finding.rule(), finding.message())
    }
    findings.sort_by(|a, b| key(a).cmp(&key(b)));
    findings.dedup_by(|a, b| key(a) == key(b));
}

/// The known word that `written` is most likely a slip for.
pub(crate) fn nearest<'a>(
    written: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let reach = (written.chars().count() / 3).clamp(1, 4);
    let written = written.to_lowercase();
    known
        .into_iter()
        .filter(|word| word.len().abs_diff(written.len()) <= reach)
        .map(|word| (strsim::osa_distance(&written, &word.to_lowercase()), word))
        .filter(|(distance, _)| *distance <= reach)
        .min()
        .map(|(_, word)| word)
}

/// Turns a file's bytes into text: UTF-8, or UTF-16 with a byte-order mark.
pub(crate) fn decode(name: &str, bytes: &[u8]) -> Result<Source, Finding> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let source = Source::new(name, &text);
    if !malformed {
        return Ok(source);
    }
    let at = source.text().find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
    Err(Finding::error(Fault::Encoding, &source.span(at..at + 1), "this is not UTF-8 text")
        .help("save the file as UTF-8"))
}

/// Refuses text with more than `limit` of the bytes that each make an object in memory.
pub(crate) fn at_most(span: &Span, limit: usize, bytes: &[u8], what: &str) -> Result<(), Finding> {
    match span.text().bytes().filter(|byte| bytes.contains(byte)).nth(limit) {
        Some(_) => Err(Finding::error(
            Fault::TooLarge,
            &span.part(0..0),
            format!("this has more than {limit} {what}, which is the limit"),
        )),
        None => Ok(()),
    }
}

macro_rules! faults {
    ($($variant:ident = $name:literal,)*) => {
        /// The kinds of error. Their names are stable, and docs/errors.md has a section for each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Fault { $($variant,)* }

        impl Fault {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

faults! {
    Encoding = "encoding",
    TooLarge = "too-large",
    YamlSyntax = "yaml-syntax",
    UnknownKey = "unknown-key",
    MissingKey = "missing-key",
    InvalidValue = "invalid-value",
    Duplicate = "duplicate",
    InvalidName = "invalid-name",
    NameTooLong = "name-too-long",
    ReservedName = "reserved-name",
    InvalidFraction = "invalid-fraction",
    RootSum = "root-sum",
    ChildrenSum = "children-sum",
    InvalidParallelism = "invalid-parallelism",
    ParallelismSum = "parallelism-sum",
    UnknownPool = "unknown-pool",
    UnknownTrigger = "unknown-trigger",
    InvalidCondition = "invalid-condition",
    InvalidAction = "invalid-action",
    UnreadableMoveTarget = "unreadable-move-target",
    InvalidMapping = "invalid-mapping",
    EmptyPlan = "empty-plan",
    TwoActivePlans = "two-active-plans",
    InvalidBase = "invalid-base",
    InvalidSchedule = "invalid-schedule",
    InvalidCluster = "invalid-cluster",
    UnknownRule = "unknown-rule",
    TestFailed = "test-failed",
    BrokenDump = "broken-dump",
    IncompleteDump = "incomplete-dump",
    SqlSyntax = "sql-syntax",
    StatementFails = "statement-fails",
}
