//! Findings for CI systems: GitHub annotations, SARIF 2.1.0 and JUnit.

use itertools::Itertools as _;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use crate::text::diagnostic::{Finding, Severity};
use crate::text::printable;
use crate::text::source::Span;

const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn level(finding: &Finding) -> &'static str {
    if finding.severity() == Severity::Error { "error" } else { "warning" }
}

fn region(span: &Span) -> serde_json::Value {
    let end = span.end();
    json!({"startLine": span.line(), "startColumn": span.column(), "endLine": end.line(), "endColumn": end.column()})
}

pub(crate) fn with_help(finding: &Finding) -> String {
    let help =
        finding.details().help.iter().flat_map(|help| help.lines()).map(printable).join("\n");
    format!(
        "{}{}{help}",
        printable(finding.message()),
        if help.is_empty() { "" } else { "\nhelp: " }
    )
}

pub(crate) fn github(findings: &[Finding]) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut commands = findings.iter().map(|finding| {
        let (file, column) =
            (property(finding.file().trim_start_matches("./")), finding.details().span.column());
        format!(
            "::{} file={file},line={},col={column},title={}::{}\n",
            level(finding),
            finding.line(),
            finding.rule(),
            data(&with_help(finding))
        )
    });
    commands.join("")
}

pub(crate) fn sarif(findings: &[Finding]) -> String {
    let rules = findings.iter().map(Finding::code).sorted_by_key(|code| code.name()).dedup().map(|code| {
        let (name, page) = (code.name(), code.page());
        json!({"id": name, "shortDescription": {"text": page.lines().next()}, "help": {"text": page, "markdown": page}})
    });
    let results = findings.iter().map(|finding| {
        let file = json!({"uri": utf8_percent_encode(finding.file().trim_start_matches("./"), URI_PATH).to_string()});
        // In SARIF, brackets make links and braces make placeholders.
        let text = with_help(finding).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
        let mut result = json!({
            "ruleId": finding.rule(),
            "level": level(finding),
            "message": {"text": text},
            "locations": [{"physicalLocation": {"artifactLocation": file, "region": region(&finding.details().span)}}],
        });
        if let Some(fix) = &finding.details().fix {
            let caution = if fix.is_safe { "" } else { "; this may change what the plan does" };
            let replacement = json!({"deletedRegion": region(&fix.span), "insertedContent": {"text": fix.text}});
            result["fixes"] = json!([{
                "description": {"text": format!("Write {}{caution}", fix.text)},
                "artifactChanges": [{"artifactLocation": file, "replacements": [replacement]}],
            }]);
        }
        result
    });
    super::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "hiveplan", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec()}},
            "columnKind": "unicodeCodePoints",
            "results": results.collect_vec(),
        }],
    }))
}

/// One case for each finding, and one for each of `files` that has none. Findings as severe as `failing` fail.
pub(crate) fn junit(findings: &[Finding], files: &[String], failing: Severity) -> String {
    let mut suite = TestSuite::new("hiveplan check");
    let mut add = |name: String, file: &str, status: TestCaseStatus, output: Option<String>| {
        let mut case = TestCase::new(name, status);
        case.set_classname(printable(file));
        if let Some(text) = output {
            case.set_system_out(text);
        }
        suite.add_test_case(case);
    };
    for finding in findings {
        let name =
            format!("{} at {}:{}", finding.rule(), finding.line(), finding.details().span.column());
        let text = format!(
            "{}:{}: {}: {}",
            printable(finding.file()),
            finding.line(),
            level(finding),
            with_help(finding)
        );
        if finding.severity() <= failing {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status
                .set_type(finding.rule())
                .set_message(printable(finding.message()))
                .set_description(text);
            add(name, finding.file(), status, None);
        } else {
            add(name, finding.file(), TestCaseStatus::success(), Some(text));
        }
    }
    let with_findings: std::collections::BTreeSet<&str> =
        findings.iter().map(Finding::file).collect();
    for file in files.iter().filter(|file| !with_findings.contains(file.as_str())) {
        add("no findings".to_owned(), file, TestCaseStatus::success(), None);
    }
    let mut report = Report::new("hiveplan");
    // Writing to memory cannot fail.
    report.add_test_suite(suite).to_string().unwrap_or_default()
}
