//! What a file holds, where no flag says so.

use std::path::Path;

use super::is_yaml;
use super::scope::USUAL_FOLDER;
use crate::hive::dump::is_dump;
use crate::plan::yaml::{is_plan_key, node};
use crate::project::import::has_queues;
use crate::text::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// Or a base. It need not be valid.
    Plan,
    /// YARN's.
    Queues,
    /// SQL that builds plans.
    Script,
    Dump,
    /// Such as another tool's YAML.
    Other,
}

impl FileKind {
    /// It goes by the source's name and its text.
    pub(crate) fn of(source: &Source) -> Self {
        let path = Path::new(source.name());
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if is_yaml(path) && is_our_yaml(source) {
            Self::Plan
        } else if has_queues(source) {
            Self::Queues
        } else if extension == "sql" || extension == "hql" {
            Self::Script
        } else if is_dump(source) {
            Self::Dump
        } else if !is_yaml(path) && has_main_key(source) {
            // A plan may come through a pipe, which has no extension.
            Self::Plan
        } else if source.text().to_lowercase().contains("create ") {
            Self::Script
        } else {
            Self::Other
        }
    }
}

/// The folder `plans` that a path is in, at any depth.
pub(super) fn usual_folder(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.ends_with(USUAL_FOLDER))
}

/// The keys at the top in lower case, each with the start of its value.
fn top_keys(source: &Source) -> Vec<(String, String)> {
    // By line first, as a file that is being typed is not valid YAML.
    let keys: Vec<_> = source
        .text()
        .lines()
        .filter(|line| line.starts_with(char::is_alphabetic))
        .filter_map(|line| line.split_once(':'))
        .map(|(key, value)| (key.to_lowercase(), value.trim().to_owned()))
        .collect();
    if !keys.is_empty() {
        return keys;
    }
    // The keys may be in brackets, in quotes or indented.
    let Ok(root) = node::parse(source) else { return Vec::new() };
    let entries = root.entries().iter();
    entries
        .map(|(key, value)| (key.to_lowercase(), value.scalar().unwrap_or_default().to_owned()))
        .collect()
}

/// A plan has one, unless it inherits it.
pub(super) fn has_name(source: &Source) -> bool {
    top_keys(source).iter().any(|(key, _)| key.trim() == "name")
}

fn has_main_key(source: &Source) -> bool {
    top_keys(source).iter().any(|(key, _)| ["name", "extends", "pools"].contains(&key.trim()))
}

/// Other tools have `name`, `extends` and `pools` too, so it takes more than one of those.
fn is_our_yaml(source: &Source) -> bool {
    let text = source.text();
    if text.lines().next().is_some_and(|first| first.contains("plan.schema.json")) {
        return true;
    }
    let keys = top_keys(source);
    let ours = keys.iter().filter(|(key, _)| is_plan_key(key)).count();
    if 3 * ours < 2 * keys.len() {
        return false;
    }
    if usual_folder(Path::new(source.name())).is_some() {
        return true;
    }
    let has_name = keys.iter().any(|(key, _)| key == "name");
    keys.iter().any(|(key, value)| match key.as_str() {
        "default_pool" | "pool_defaults" => true,
        "pools" => has_pools_like_ours(text),
        "extends" => value.contains('_') || has_name && value.contains(".y"),
        _ => false,
    })
}

fn has_pools_like_ours(text: &str) -> bool {
    let is_list = text
        .split_once("pools:")
        .is_some_and(|(_, rest)| rest.trim_start().starts_with(['-', '[']));
    !is_list && ["fraction:", "weight:", "parallelism:"].iter().any(|word| text.contains(word))
}
