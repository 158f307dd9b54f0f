//! The edits to a plan's mappings: in `mappings`, in its pools, and as removals of inherited ones.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;

use super::editable::PlanEditor;
use super::emit::Yaml;
use super::key_path::{KeyPath, below, item, keys, pool_path};
use super::node::Node;
use super::remap::{NAME_LISTS, is_removal, mapped_names};
use super::write;
use crate::hive::names::normalize;
use crate::hive::stored::{Entity, EntityType, Mapping, StoredPlan, remapped};

/// A mapping's pool and order.
type Destination = (Option<String>, i32);
/// The list that takes further names of one kind for one destination.
type Lists = BTreeMap<(Destination, EntityType), KeyPath>;

impl PlanEditor<'_> {
    pub(super) fn mappings(&mut self, old: &StoredPlan, new: &StoredPlan) {
        let list = keys(&["mappings"]);
        let changed: BTreeSet<&Entity> = remapped(old, new).collect();
        let unplaced = changed
            .iter()
            .filter_map(|&entity| Some((entity.clone(), new.mappings.get(entity)?.clone())));
        let mut unplaced: BTreeMap<Entity, Mapping> = unplaced.collect();
        let mut lists = Lists::new();
        let own = self.own.get(&list).copied().map_or(&[][..], Node::items);
        for (index, entry) in own.iter().enumerate().filter(|(_, entry)| !is_removal(entry)) {
            let destination = self.mapping_entry(&item(&list, index), entry, new, &mut unplaced);
            // An entry with a description is about its own names only.
            if let Some(destination) = destination
                && entry.get("description").is_none()
            {
                for (kind, key) in EntityType::ALL.into_iter().zip(NAME_LISTS) {
                    lists
                        .entry((destination.clone(), kind))
                        .or_insert(below(&item(&list, index), key));
                }
            }
        }
        for path in old.pools.keys().filter(|path| new.pools.contains_key(*path)) {
            self.inline_names(path, &changed, &mut lists);
        }
        let removed_already: BTreeSet<Entity> = own
            .iter()
            .filter(|entry| is_removal(entry))
            .flat_map(mapped_names)
            .map(|(name, ..)| name)
            .collect();
        let lost = self.inherited_and_lost(old, new, &changed);
        if let Some(entry) = write::removal(lost.difference(&removed_already)) {
            self.push(&list, entry);
        }
        let mut for_new_entries = BTreeMap::new();
        for (entity, mut mapping) in unplaced {
            // An order that the dump does not tell stays as written.
            mapping.order =
                mapping.order.or(old.mappings.get(&entity).and_then(|before| before.order));
            let destination = (mapping.pool.clone(), mapping.order.unwrap_or(0));
            if let Some(names) = lists.get(&(destination, entity.kind)) {
                self.push(names, Yaml::text(&entity.name));
            } else {
                for_new_entries.insert(entity, mapping);
            }
        }
        for entry in write::mappings(&for_new_entries) {
            self.push(&list, entry);
        }
    }

    /// The names that only `pool: null` takes away: unmapped ones of a base, and any of a shared included file.
    fn inherited_and_lost(
        &self,
        old: &StoredPlan,
        new: &StoredPlan,
        changed: &BTreeSet<&Entity>,
    ) -> BTreeSet<Entity> {
        let entries = self.base.get(&keys(&["mappings"])).copied().map_or(&[][..], Node::items);
        let kept = old.pools.keys().filter(|path| new.pools.contains_key(*path));
        let pools = kept.filter_map(|path| self.base.get(&pool_path(path, &[])).copied());
        let lost = entries.iter().chain(pools).flat_map(mapped_names).filter(|(name, _, span)| {
            changed.contains(name)
                && (!new.mappings.contains_key(name) || self.is_included(&span.source))
        });
        lost.map(|(name, ..)| name).collect()
    }

    fn inline_names(&mut self, pool: &str, changed: &BTreeSet<&Entity>, lists: &mut Lists) {
        let path = pool_path(pool, &[]);
        let order =
            self.merged.get(&below(&path, "order")).copied().or(self.default(pool, "order"));
        let order = order.and_then(|order| order.scalar()?.parse().ok()).unwrap_or(0);
        for (kind, key) in EntityType::ALL.into_iter().zip(NAME_LISTS) {
            let list = below(&path, key);
            let Some(names) = self.own.get(&list).copied().map(Node::items) else { continue };
            let leaves = |name: &Node| {
                name.scalar()
                    .is_some_and(|name| changed.contains(&Entity { kind, name: normalize(name) }))
            };
            let leaving = names.iter().positions(leaves).collect_vec();
            if leaving.len() == names.len() && !names.is_empty() {
                // Without the key, the list of a base would count again.
                self.set(&list, Some(Yaml::List(Vec::new())));
                continue;
            }
            for index in leaving {
                self.remove(&item(&list, index));
            }
            lists.insert(((Some(pool.to_owned()), order), kind), list);
        }
    }

    /// An entry whose names all go to one place follows them there. Otherwise those that move leave it.
    /// Returns where it leads then, unless it is removed.
    fn mapping_entry(
        &mut self,
        path: &[String],
        entry: &Node,
        new: &StoredPlan,
        unplaced: &mut BTreeMap<Entity, Mapping>,
    ) -> Option<Destination> {
        let value = |key| entry.get(key).and_then(Node::scalar);
        let written = (
            value("pool").map(normalize),
            value("order").and_then(|order| order.parse().ok()).unwrap_or(0),
        );
        // An order that the dump does not tell stays as written.
        let wanted = |entity: &Entity| {
            new.mappings.get(entity).map(|to| (to.pool.clone(), to.order.unwrap_or(written.1)))
        };
        let names = mapped_names(entry).collect_vec();
        let together = names.iter().filter_map(|(entity, ..)| wanted(entity)).all_equal_value();
        let destination = together.unwrap_or_else(|_| written.clone());
        let mut has_names = false;
        for (entity, at, _) in &names {
            if wanted(entity).as_ref() == Some(&destination) {
                unplaced.remove(entity);
                has_names = true;
            } else {
                self.remove(&item(&below(path, NAME_LISTS[entity.kind as usize]), *at));
                unplaced
                    .entry(entity.clone())
                    .and_modify(|to| to.order = to.order.or(Some(written.1)));
            }
        }
        if !has_names {
            self.remove(path);
            return None;
        }
        if written.0 != destination.0 {
            self.set_destination(path, entry, destination.0.as_deref());
        }
        if written.1 != destination.1 {
            self.set(&below(path, "order"), Some(Yaml::plain(&destination.1)));
        }
        Some(destination)
    }

    /// `None` is unmanaged.
    fn set_destination(&mut self, path: &[String], entry: &Node, pool: Option<&str>) {
        let (key, value, other_key) = match pool {
            Some(pool) => ("pool", Yaml::text(pool), "unmanaged"),
            None => ("unmanaged", Yaml::plain(&true), "pool"),
        };
        if entry.get(key).is_none() && entry.get(other_key).is_some() {
            self.replace_entry(&below(path, other_key), key, value);
        } else {
            self.set(&below(path, key), Some(value));
            self.remove(&below(path, other_key));
        }
    }
}
