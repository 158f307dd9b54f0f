//! What a file's mappings do to those that it inherits: a name that is mapped again moves, and `pool: null`
//! removes one.

use std::collections::{BTreeMap, BTreeSet};

use super::node::{Node, Value};
use crate::hive::names::normalize;
use crate::hive::stored::{Entity, EntityType};
use crate::text::diagnostic::{Code, Finding};
use crate::text::source::Span;

/// In the order of `EntityType`.
pub(crate) const NAME_LISTS: [&str; 3] = ["users", "groups", "applications"];

/// The names in a pool or in an entry of `mappings`, each with its position in its list.
pub(super) fn mapped_names(holder: &Node) -> impl Iterator<Item = (Entity, usize, &Span)> {
    EntityType::ALL.into_iter().zip(NAME_LISTS).flat_map(|(kind, key)| {
        let names = holder.get(key).map_or(&[][..], Node::items).iter().enumerate();
        names.filter_map(move |(index, name)| {
            Some((Entity { kind, name: normalize(name.scalar()?) }, index, &name.span))
        })
    })
}

/// An entry with any other key is left to the reader.
pub(super) fn is_removal(entry: &Node) -> bool {
    let belongs = |key: &str| NAME_LISTS.contains(&key) || ["pool", "description"].contains(&key);
    let is_list = |list: &Node| matches!(&list.value, Value::List(names) if names.iter().all(|name| name.scalar().is_some()));
    entry.get("pool").is_some_and(Node::is_written_null)
        && entry.entries().iter().all(|(key, _)| belongs(&normalize(key)))
        && NAME_LISTS.iter().filter_map(|key| entry.get(key)).all(is_list)
        && mapped_names(entry).next().is_some()
}

fn each_pool(holder: &mut Node, visit: &mut dyn FnMut(&mut Node)) {
    if let Some(Value::Map(pools)) = holder.get_mut("pools").map(|pools| &mut pools.value) {
        for (_, pool) in pools {
            visit(pool);
            each_pool(pool, visit);
        }
    }
}

fn entries(plan: &mut Node) -> Option<&mut Vec<Node>> {
    if let Value::List(entries) = &mut plan.get_mut("mappings")?.value {
        Some(entries)
    } else {
        None
    }
}

/// Takes the removals out of `own`, and out of `base` the names that `own` removes or maps again.
/// A name from an `included` file never moves in silence: it is another team's.
pub(super) fn remap(
    base: Option<&mut Node>,
    own: &mut Node,
    included: &BTreeMap<String, String>,
) -> Result<(), Finding> {
    let (mut moved, mut removed) = (BTreeSet::new(), BTreeMap::new());
    if let Some(entries) = entries(own) {
        for entry in entries.extract_if(.., |entry| is_removal(entry)) {
            removed.extend(mapped_names(&entry).map(|(name, _, span)| (name, span.clone())));
        }
        moved.extend(entries.iter().flat_map(mapped_names).map(|(name, ..)| name));
    }
    let mut unmet = removed.clone();
    if let Some(base) = base {
        each_pool(own, &mut |pool| moved.extend(mapped_names(pool).map(|(name, ..)| name)));
        let mut strip = |holder: &mut Node| {
            for (kind, key) in EntityType::ALL.into_iter().zip(NAME_LISTS) {
                let Some(Value::List(names)) = holder.get_mut(key).map(|list| &mut list.value)
                else {
                    continue;
                };
                names.retain(|written| {
                    let Some(name) = written.scalar().map(normalize) else { return true };
                    let name = Entity { kind, name };
                    unmet.remove(&name);
                    let moves =
                        moved.contains(&name) && !included.contains_key(written.span.source.name());
                    !moves && !removed.contains_key(&name)
                });
            }
        };
        each_pool(base, &mut strip);
        if let Some(entries) = entries(base) {
            // An entry that loses all its names goes.
            entries.retain_mut(|entry| {
                let was_empty = mapped_names(entry).next().is_none();
                strip(entry);
                was_empty || mapped_names(entry).next().is_some()
            });
        }
    }
    let Some((name, span)) = unmet.pop_first() else { return Ok(()) };
    let message = format!("`pool: null` removes the mapping of {name}, but no base has one");
    Err(Finding::new(Code::InvalidMapping, &span, message)
        .help("check the name; to run its queries outside every pool, write `unmanaged: true`"))
}
