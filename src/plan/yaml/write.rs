//! A stored plan as the values of a plan file. Spellings that mean the same come out the same.

use std::collections::BTreeMap;

use super::emit::Yaml;
use super::extends::Layers;
use super::node::{Node, Value};
use super::plan_file::PlanFile;
use super::remap::NAME_LISTS;
use crate::hive::names::{leaf, normalize, parent};
use crate::hive::stored::{
    Entity, EntityType, Mapping, Policy, Status, StoredPlan, StoredPool, StoredTrigger,
};
use crate::hive::trigger::Action;
use crate::hive::version::Version;
use crate::plan::units::readable_condition;
use crate::text::diagnostic::{Finding, Open};
use crate::text::source::Source;

/// An invalid plan is written too, so that `check` can point at its faults.
pub(crate) fn write_plan(name: &str, plan: &StoredPlan, hive: Option<Version>) -> String {
    let triggers = plan.triggers.iter().map(|(name, stored)| (name.clone(), trigger(stored)));
    let unmanaged = Yaml::object([("triggers", Some(Yaml::texts(&plan.unmanaged_triggers)))]);
    let values = Yaml::object([
        ("name", Some(Yaml::text(name))),
        ("status", status(plan.status)),
        ("hive", hive.map(|version| Yaml::plain(&version.major()))),
        ("parallelism", plan.parallelism.map(|slots| Yaml::plain(&slots))),
        ("default_pool", plan.default_pool.as_deref().map(Yaml::text)),
        ("pools", Some(pools(plan))),
        ("triggers", Some(Yaml::Map(triggers.collect()))),
        ("unmanaged", Some(unmanaged)),
        ("mappings", Some(Yaml::List(mappings(&plan.mappings)))),
    ]);
    PlanFile::of(values).text()
}

/// A plan file with its bases and included files merged in, and each value as it was written.
pub(crate) fn write_merged(source: &Source, open: Open<'_>) -> Result<String, Finding> {
    let mut plan = as_written(&Layers::of(source, open)?.merged()?);
    if let Yaml::Map(entries) = &mut plan {
        entries.sort_by_key(|(key, value)| {
            (normalize(key) != "name", !matches!(value, Yaml::Scalar(_)))
        });
    }
    Ok(PlanFile::of(plan).text_as_ordered())
}

pub(super) fn as_written(node: &Node) -> Yaml {
    let is_plain = |text: &str| {
        text.chars().all(|letter| letter.is_ascii_alphanumeric() || ".%".contains(letter))
    };
    match &node.value {
        Value::Null => Yaml::plain(&"null"),
        Value::Scalar(text) if node.span.text() == text && is_plain(text) => Yaml::plain(text),
        Value::Scalar(text) => Yaml::text(text),
        Value::List(items) => Yaml::List(items.iter().map(as_written).collect()),
        Value::Map(entries) => Yaml::Map(
            entries.iter().map(|(key, value)| (key.value.clone(), as_written(value))).collect(),
        ),
    }
}

/// `None` for the status that a plan has when its file names none.
pub(super) fn status(status: Status) -> Option<Yaml> {
    match status {
        Status::Enabled => None,
        other => Some(Yaml::text(other.word())),
    }
}

fn pools(plan: &StoredPlan) -> Yaml {
    // Children sort after their parent, so going backwards finishes them first.
    let mut children: BTreeMap<Option<&str>, Vec<(String, Yaml)>> = BTreeMap::new();
    let in_order =
        |pools: Option<Vec<(String, Yaml)>>| Yaml::Map(pools.into_iter().flatten().rev().collect());
    for (path, stored) in plan.pools.iter().rev() {
        let written = pool(stored, in_order(children.remove(&Some(path.as_str()))));
        let (parent, name) = match parent(path) {
            Some(parent) if plan.pools.contains_key(parent) => (Some(parent), leaf(path)),
            // A pool that has lost its parent keeps its whole path.
            _ => (None, path.as_str()),
        };
        children.entry(parent).or_default().push((name.to_owned(), written));
    }
    in_order(children.remove(&None))
}

pub(super) fn pool(pool: &StoredPool, children: Yaml) -> Yaml {
    let policy = match pool.scheduling() {
        Some(Policy::Fair) => None,
        Some(policy) => Some(policy.word()),
        None => pool.policy.as_deref(),
    };
    Yaml::object([
        ("fraction", Some(Yaml::plain(&pool.fraction))),
        ("parallelism", Some(Yaml::plain(&pool.parallelism))),
        ("policy", policy.map(Yaml::text)),
        ("triggers", Some(Yaml::texts(&pool.triggers))),
        ("pools", Some(children)),
    ])
}

pub(super) fn trigger(trigger: &StoredTrigger) -> Yaml {
    Yaml::object(trigger_fields(trigger).map(|(key, value)| (key, Some(value))))
}

pub(super) fn trigger_fields(trigger: &StoredTrigger) -> [(&'static str, Yaml); 2] {
    let (when, action) = match trigger.meaning() {
        Some((condition, Action::Kill)) => (readable_condition(&condition), "kill".to_owned()),
        Some((condition, Action::MoveTo(path))) => {
            (readable_condition(&condition), format!("move to {path}"))
        }
        None => (trigger.expression.clone(), trigger.action.clone()),
    };
    [("when", Yaml::text(&when)), ("do", Yaml::text(&action))]
}

/// One entry for each destination and order, with the unmanaged ones last.
pub(super) fn mappings(mappings: &BTreeMap<Entity, Mapping>) -> Vec<Yaml> {
    let mut groups: BTreeMap<_, BTreeMap<EntityType, Vec<&String>>> = BTreeMap::new();
    for (entity, mapping) in mappings {
        let key = (mapping.pool.is_none(), mapping.pool.as_deref(), mapping.order.unwrap_or(0));
        groups.entry(key).or_default().entry(entity.kind).or_default().push(&entity.name);
    }
    let entries = groups.into_iter().map(|((unmanaged, pool, order), mut names)| {
        let mut list = |kind| names.remove(&kind).map(Yaml::texts);
        Yaml::object([
            ("users", list(EntityType::User)),
            ("groups", list(EntityType::Group)),
            ("applications", list(EntityType::Application)),
            ("pool", pool.map(Yaml::text)),
            ("unmanaged", unmanaged.then(|| Yaml::plain(&true))),
            ("order", (order != 0).then(|| Yaml::plain(&order))),
        ])
    });
    entries.collect()
}

/// The entry that removes these names' inherited mappings, if there are any.
pub(super) fn removal<'a>(names: impl Iterator<Item = &'a Entity>) -> Option<Yaml> {
    let names: Vec<&Entity> = names.collect();
    if names.is_empty() {
        return None;
    }
    let lists = EntityType::ALL.into_iter().zip(NAME_LISTS).map(|(kind, key)| {
        let of_kind = names.iter().filter(|entity| entity.kind == kind);
        (key, Some(Yaml::texts(of_kind.map(|entity| &entity.name))))
    });
    Some(Yaml::object(lists.chain([("pool", Some(Yaml::plain(&"null")))])))
}
