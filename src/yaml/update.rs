//! The edits that make a plan file mean another plan. With `extends` they are overrides.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use super::emit::Yaml;
use super::extends::{Bases, Layers, NAME_LISTS};
use super::node::Node;
use super::splice::{Edit, Key, Route, follow, splice};
use super::write;
use crate::hive::names::{normalize, parent};
use crate::hive::stored::{
    Mapping, Policy, Status, StoredPlan, StoredPool, Subject, SubjectKind, remapped,
};
use crate::source::Source;

/// Each edit reads the file again.
const MAX_EDITS: usize = 500;

/// How to treat a pool whose fraction is `rest` and has changed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rest {
    /// It may follow from its siblings.
    Keep,
    Pin,
}

/// `old` is what `source` means now. The error says what cannot be edited.
pub(crate) fn update_plan(
    source: &Source,
    bases: Bases<'_>,
    old: &StoredPlan,
    new: &StoredPlan,
    rest: Rest,
) -> Result<Source, String> {
    let layers =
        |source: &Source| Layers::of(source, bases).map_err(|finding| finding.message().to_owned());
    let Layers { own, base, .. } = layers(source)?;
    let mut updater = Updater { source: source.clone(), own, base, edits: 0 };
    if old.status != new.status {
        updater.set(
            route(&["status"]),
            (new.status != Status::Enabled).then(|| Yaml::text(new.status.word())),
        )?;
    }
    if old.parallelism != new.parallelism {
        updater.set(route(&["parallelism"]), new.parallelism.map(|slots| Yaml::plain(&slots)))?;
    }
    if old.default_pool != new.default_pool {
        updater.set(route(&["default_pool"]), new.default_pool.as_deref().map(Yaml::text))?;
    }
    updater.pools(old, new, rest)?;
    updater.triggers(old, new)?;
    updater.names(
        route(&["unmanaged", "triggers"]),
        &old.unmanaged_triggers,
        &new.unmanaged_triggers,
    )?;
    // Names that go are taken out first, so that an entry whose other names all move is kept whole.
    for subject in remapped(old, new).sorted_by_key(|subject| new.mappings.contains_key(subject)) {
        updater.mapping(subject, &new.mappings)?;
    }
    Ok(updater.source)
}

fn route(names: &[&str]) -> Route {
    names.iter().map(|name| Key::Name((*name).to_owned())).collect()
}

fn below(above: &[Key], name: &str) -> Route {
    [above, &route(&[name])].concat()
}

fn pool_route(path: &str) -> Route {
    path.split('.').flat_map(|name| route(&["pools", name])).collect()
}

struct Updater {
    source: Source,
    own: Node,
    base: Option<Node>,
    edits: usize,
}

type Done = Result<(), String>;

impl Updater {
    fn apply(&mut self, edit: &Edit) -> Done {
        self.edits += 1;
        if self.edits > MAX_EDITS {
            return Err(format!("it needs more than {MAX_EDITS} edits"));
        }
        let unsafe_edit = || {
            "a value to change comes from an anchor, or stands among comments in brackets"
                .to_owned()
        };
        self.source = splice(&self.source, edit).ok_or_else(unsafe_edit)?;
        self.own = super::node::parse(&self.source).map_err(|_| unsafe_edit())?;
        Ok(())
    }

    fn inherited(&self, route: &[Key]) -> Option<&Node> {
        follow(self.base.as_ref()?, route)
    }

    /// `None` makes the key absent.
    fn set(&mut self, route: Route, value: Option<Yaml>) -> Done {
        match value.or_else(|| self.inherited(&route).map(|_| Yaml::plain(&"null"))) {
            Some(value) => self.apply(&Edit::Set(route, value)),
            None => self.apply(&Edit::Remove(route)),
        }
    }

    /// A list of names, edited item by item where this file has it.
    fn names(
        &mut self,
        route: Route,
        old: &std::collections::BTreeSet<String>,
        new: &std::collections::BTreeSet<String>,
    ) -> Done {
        if old == new {
            return Ok(());
        }
        if new.is_empty() || follow(&self.own, &route).is_none() {
            return self.set(route, (!new.is_empty()).then(|| Yaml::texts(new)));
        }
        new.difference(old)
            .try_for_each(|name| self.apply(&Edit::Push(route.clone(), Yaml::text(name))))?;
        for name in old.difference(new) {
            let index = follow(&self.own, &route).and_then(|list| position(list, name));
            index
                .map(|index| {
                    self.apply(&Edit::Remove([route.clone(), vec![Key::Index(index)]].concat()))
                })
                .transpose()?;
        }
        Ok(())
    }

    fn pools(&mut self, old: &StoredPlan, new: &StoredPlan, rest: Rest) -> Done {
        let shapes = |plan: &StoredPlan| {
            let mut siblings: BTreeMap<Option<String>, Vec<f64>> = BTreeMap::new();
            plan.pools.iter().for_each(|(path, pool)| {
                siblings.entry(parent(path).map(str::to_owned)).or_default().push(pool.fraction);
            });
            siblings
        };
        let (old_shares, new_shares) = (shapes(old), shapes(new));
        for (path, pool) in &new.pools {
            let Some(before) = old.pools.get(path) else {
                self.set(pool_route(path), Some(write::pool(pool, Yaml::Map(Vec::new()))))?;
                continue;
            };
            let above = parent(path).map(str::to_owned);
            self.fraction(
                path,
                before,
                pool,
                rest == Rest::Pin && old_shares.get(&above) != new_shares.get(&above),
            )?;
            self.pool(&pool_route(path), before, pool)?;
        }
        let gone = old.pools.keys().filter(|path| {
            !new.pools.contains_key(*path)
                && parent(path).is_none_or(|above| new.pools.contains_key(above))
        });
        gone.into_iter().try_for_each(|path| self.set(pool_route(path), None))
    }

    fn fraction(&mut self, path: &str, old: &StoredPool, new: &StoredPool, pin: bool) -> Done {
        let route = below(&pool_route(path), "fraction");
        let written = follow(&self.own, &route)
            .or(self.inherited(&route))
            .and_then(Node::scalar)
            .unwrap_or_default();
        let stays =
            if written.eq_ignore_ascii_case("rest") { !pin } else { old.fraction == new.fraction };
        if stays {
            return Ok(());
        }
        let exact = new
            .fraction
            .to_string()
            .parse::<rust_decimal::Decimal>()
            .ok()
            .filter(|_| written.ends_with('%'));
        let percent = exact.and_then(|share| share.checked_mul(rust_decimal::Decimal::ONE_HUNDRED));
        self.set(
            route,
            Some(Yaml::Scalar(percent.map_or_else(
                || new.fraction.to_string(),
                |percent| format!("{}%", percent.normalize()),
            ))),
        )
    }

    fn pool(&mut self, route: &[Key], old: &StoredPool, new: &StoredPool) -> Done {
        if old.parallelism != new.parallelism {
            self.set(below(route, "parallelism"), Some(Yaml::plain(&new.parallelism)))?;
        }
        if old.scheduling() != new.scheduling() {
            self.set(below(route, "policy"), new.scheduling().map(Policy::word).map(Yaml::text))?;
        }
        self.names(below(route, "triggers"), &old.triggers, &new.triggers)
    }

    fn triggers(&mut self, old: &StoredPlan, new: &StoredPlan) -> Done {
        for (name, trigger) in &new.triggers {
            let Some(before) = old.triggers.get(name) else {
                self.set(route(&["triggers", name]), Some(write::trigger(trigger)))?;
                continue;
            };
            for ((key, was), (_, is)) in
                write::trigger_fields(before).into_iter().zip(write::trigger_fields(trigger))
            {
                if was != is {
                    self.set(route(&["triggers", name, key]), Some(is))?;
                }
            }
        }
        old.triggers
            .keys()
            .filter(|name| !new.triggers.contains_key(*name))
            .try_for_each(|name| self.set(route(&["triggers", name]), None))
    }

    fn mapping(&mut self, subject: &Subject, all: &BTreeMap<Subject, Mapping>) -> Done {
        let new = all.get(subject);
        let kind = NAME_LISTS[subject.kind as usize];
        let find = |root: &Node| {
            let mut entries = root.get("mappings")?.items().iter().enumerate();
            entries.find_map(|(index, entry)| {
                Some((index, position(entry.get(kind)?, &subject.name)?, entry.clone()))
            })
        };
        if new.is_none() && self.base.as_ref().and_then(find).is_some() {
            return Err(format!(
                "{subject} is mapped in a base, and no override can remove a mapping"
            ));
        }
        let mappings = route(&["mappings"]);
        let entry_route = |index| [mappings.clone(), vec![Key::Index(index)]].concat();
        let mut order = new.and_then(|new| new.order);
        if let Some((index, at, entry)) = find(&self.own) {
            // An order that the dump does not tell stays as written.
            order = order.or(Some(destination(&entry).1));
            let lists = SubjectKind::ALL
                .into_iter()
                .zip(NAME_LISTS)
                .filter_map(|(kind, key)| Some((kind, entry.get(key)?)));
            let names = lists
                .flat_map(|(kind, list)| {
                    list.items()
                        .iter()
                        .filter_map(Node::scalar)
                        .map(move |name| Subject { kind, name: normalize(name) })
                })
                .collect_vec();
            let (is_alone, all_follow) =
                (names.len() == 1, names.iter().all(|name| all.get(name) == new));
            match new {
                Some(new) if all_follow => {
                    return self.redirect(
                        &entry_route(index),
                        &entry,
                        new.pool.as_deref(),
                        order.unwrap_or(0),
                    );
                }
                None if is_alone => self.apply(&Edit::Remove(entry_route(index)))?,
                _ => self.apply(&Edit::Remove(
                    [below(&entry_route(index), kind), vec![Key::Index(at)]].concat(),
                ))?,
            }
        }
        let Some(new) = new else { return Ok(()) };
        let wanted = (new.pool.clone(), order.unwrap_or(0));
        // An entry with a description is about its own names only.
        let entries = self.own.get("mappings").map_or(&[][..], Node::items);
        if let Some(index) = entries
            .iter()
            .position(|entry| destination(entry) == wanted && entry.get("description").is_none())
        {
            self.apply(&Edit::Push(below(&entry_route(index), kind), Yaml::text(&subject.name)))
        } else {
            let entry = write::mappings(&BTreeMap::from([(
                subject.clone(),
                Mapping { order, ..new.clone() },
            )]));
            entry.into_iter().try_for_each(|entry| self.apply(&Edit::Push(mappings.clone(), entry)))
        }
    }

    fn redirect(&mut self, route: &[Key], entry: &Node, pool: Option<&str>, order: i32) -> Done {
        let (old_pool, old_order) = destination(entry);
        if old_pool.as_deref() != pool {
            let (key, value, other) = pool
                .map_or(("unmanaged", Yaml::plain(&true), "pool"), |path| {
                    ("pool", Yaml::text(path), "unmanaged")
                });
            self.set(below(route, key), Some(value))?;
            entry.get(other).map(|_| self.apply(&Edit::Remove(below(route, other)))).transpose()?;
        }
        if old_order != order {
            self.set(below(route, "order"), Some(Yaml::plain(&order)))?;
        }
        Ok(())
    }
}

fn position(list: &Node, name: &str) -> Option<usize> {
    list.items()
        .iter()
        .position(|item| item.scalar().is_some_and(|written| normalize(written) == name))
}

fn destination(entry: &Node) -> (Option<String>, i32) {
    let value = |key| entry.get(key).and_then(Node::scalar);
    (value("pool").map(normalize), value("order").and_then(|order| order.parse().ok()).unwrap_or(0))
}
