//! The page of each rule: a warning's from beside its code, all others from docs/errors.md.

use itertools::Itertools as _;

use crate::lint::RULES;

const ERRORS: &str = include_str!("../../docs/errors.md");

/// Each name and its page, whose first line is a summary.
pub(crate) fn pages() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = ERRORS.split("\n### ").skip(1).filter_map(|section| section.split_once("\n\n"));
    let sections =
        sections.map(|(name, page)| (name, page.split("\n## ").next().unwrap_or(page).trim_end()));
    RULES.iter().map(|rule| (rule.name, rule.page.trim_end())).chain(sections)
}

pub(crate) fn page(name: &str) -> Option<&'static str> {
    pages().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, page)| page)
}

pub(crate) fn index() -> String {
    let line = |(name, page): (&str, &str)| {
        format!("  {name:<24}{}\n", page.lines().next().unwrap_or_default())
    };
    let warnings = RULES.iter().map(|rule| line((rule.name, rule.summary()))).join("");
    format!(
        "Warnings of `check`, which `allow` can accept:\n{warnings}\nErrors, and warnings of other commands:\n{}",
        pages().skip(RULES.len()).map(line).join("")
    )
}
