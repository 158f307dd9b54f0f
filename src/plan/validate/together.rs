//! What must hold between the plans of one server.

use std::collections::BTreeMap;

use crate::diagnostic::{Fault, Finding};
use crate::hive::names::normalize;
use crate::hive::stored::Status;
use crate::plan::draft::{Draft, Text};
use crate::source::Span;

/// Works on drafts, so that a plan with errors of its own still counts.
pub(crate) fn check_together(drafts: &[&Draft]) -> Vec<Finding> {
    let names = drafts.iter().filter_map(|draft| draft.name.as_ref());
    let former_names = drafts.iter().filter_map(|draft| draft.renamed_from.as_ref());
    let statuses = drafts.iter().filter_map(|draft| draft.status.as_ref());
    let active = statuses.filter(|status| Status::parse(status) == Some(Status::Active));
    let mut findings = repeats(names, |name, span| {
        Finding::error(Fault::Duplicate, span, format!("two files declare the plan `{name}`"))
            .help("rename one of them")
    });
    findings.extend(repeats(former_names, |name, span| {
        Finding::error(Fault::Duplicate, span, format!("two plans are renamed from `{name}`"))
            .help("remove one of them")
    }));
    findings.extend(repeats(active, |_, span| {
        Finding::error(Fault::TwoActivePlans, span, "only one plan can be active")
            .help("write `status: enabled` here; a plan that the server has ACTIVE then stays so")
    }));
    findings
}

fn repeats<'a>(
    values: impl Iterator<Item = &'a Text>,
    finding: impl Fn(&str, &Span) -> Finding,
) -> Vec<Finding> {
    let mut first: BTreeMap<String, &Span> = BTreeMap::new();
    let mut findings = Vec::new();
    for value in values {
        let key = normalize(value);
        match first.get(&key) {
            Some(span) => findings.push(finding(&key, &value.span).see(span, "also here")),
            None => drop(first.insert(key, &value.span)),
        }
    }
    findings
}
