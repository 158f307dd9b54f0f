//! The edits that make a plan file mean another plan. With `extends` they are overrides.

use std::collections::BTreeSet;

use itertools::Itertools as _;

use super::editable::{PlanEditor, Trees, below, item, keys, pool_keys};
use super::emit::Yaml;
use super::splice::Key;
use super::write;
use crate::hive::names::{normalize, parent};
use crate::hive::stored::{Policy, Status, StoredPlan, StoredPool};
use crate::text::diagnostic::{Finding, Open};
use crate::text::source::Source;

/// Which pools with a weight or `rest` get a fraction in its place.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pinning {
    /// Their shares may follow from their siblings'.
    None,
    Changed,
    /// Their siblings too, whose rounding may have moved.
    WithSiblings,
}

/// Why a file is best left to a person.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Uneditable {
    #[error("{}", .0.message())]
    Invalid(Finding),
    #[error("a value to change comes from an anchor, or stands among comments in brackets")]
    Layout,
    #[error("the result would be invalid: {}", .0.message())]
    InvalidResult(Finding),
    #[error("the result would mean something else, as with a value that an anchor shares")]
    OtherMeaning,
    #[error("that would change {} too", .0.display())]
    SharedWith(std::path::PathBuf),
}

/// `old` is what `source` means now. Returns each file that changes, as it was and as it is.
pub(crate) fn update_plan(
    source: &Source,
    open: Open<'_>,
    old: &StoredPlan,
    new: &StoredPlan,
    pinning: Pinning,
    may_edit: &dyn Fn(&Source) -> bool,
) -> Result<Vec<(Source, Source)>, Uneditable> {
    let trees = Trees::read(source, open, may_edit).map_err(Uneditable::Invalid)?;
    let mut updater = trees.editor();
    if old.status != new.status {
        updater.set(
            &keys(&["status"]),
            (new.status != Status::Enabled).then(|| Yaml::text(new.status.word())),
        );
    }
    if old.parallelism != new.parallelism {
        updater.set(&keys(&["parallelism"]), new.parallelism.map(|slots| Yaml::plain(&slots)));
    }
    if old.default_pool != new.default_pool {
        updater.set(&keys(&["default_pool"]), new.default_pool.as_deref().map(Yaml::text));
    }
    updater.pools(old, new, pinning);
    updater.triggers(old, new);
    updater.names(
        &keys(&["unmanaged", "triggers"]),
        &old.unmanaged_triggers,
        &new.unmanaged_triggers,
    );
    updater.mappings(old, new);
    updater.finish().ok_or(Uneditable::Layout)
}

impl PlanEditor<'_> {
    /// A list of names, edited item by item where this file has it.
    fn names(&mut self, path: &[Key], old: &BTreeSet<String>, new: &BTreeSet<String>) {
        if old == new {
            return;
        }
        let Some(list) = self.own.get(path).filter(|_| !new.is_empty()) else {
            return self.set(path, (!new.is_empty()).then(|| Yaml::texts(new)));
        };
        let gone = list
            .items()
            .iter()
            .positions(|name| name.scalar().is_some_and(|name| !new.contains(&normalize(name))));
        gone.for_each(|index| self.remove(&item(path, index)));
        new.difference(old).for_each(|name| self.push(path, Yaml::text(name)));
    }

    fn pools(&mut self, old: &StoredPlan, new: &StoredPlan, pinning: Pinning) {
        let fraction =
            |plan: &StoredPlan, path: &str| plan.pools.get(path).map(|pool| pool.fraction);
        let paths = old.pools.keys().chain(new.pools.keys());
        let reshared: BTreeSet<Option<&str>> = paths
            .filter(|path| fraction(old, path) != fraction(new, path))
            .map(|path| parent(path))
            .collect();
        for (path, pool) in &new.pools {
            let Some(before) = old.pools.get(path) else {
                self.set(&pool_keys(path), Some(write::pool(pool, Yaml::Map(Vec::new()))));
                self.undo_defaults(path, pool);
                continue;
            };
            let pin = match pinning {
                Pinning::None => false,
                Pinning::Changed => before.fraction != pool.fraction,
                Pinning::WithSiblings => reshared.contains(&parent(path)),
            };
            self.fraction(path, before, pool, pin);
            self.pool(path, before, pool);
        }
        let gone = old.pools.keys().filter(|path| {
            !new.pools.contains_key(*path)
                && parent(path).is_none_or(|above| new.pools.contains_key(above))
        });
        gone.for_each(|path| self.set(&pool_keys(path), None));
    }

    fn fraction(&mut self, path: &str, old: &StoredPool, new: &StoredPool, pin: bool) {
        let [path, weight] = ["fraction", "weight"].map(|key| below(&pool_keys(path), key));
        let written = self.merged.get(&path).and_then(|node| node.scalar()).unwrap_or("rest");
        let stays =
            if written.eq_ignore_ascii_case("rest") { !pin } else { old.fraction == new.fraction };
        if stays {
            return;
        }
        let exact = new
            .fraction
            .to_string()
            .parse::<rust_decimal::Decimal>()
            .ok()
            .filter(|_| written.ends_with('%'));
        let percent = exact.and_then(|share| share.checked_mul(rust_decimal::Decimal::ONE_HUNDRED));
        let text = percent.map_or_else(
            || new.fraction.to_string(),
            |percent| format!("{}%", percent.normalize()),
        );
        self.set(&path, Some(Yaml::Scalar(text)));
        if self.own.contains_key(&weight) {
            self.remove(&weight);
        }
    }

    /// A new pool is written without its empty values, which `pool_defaults` would fill.
    fn undo_defaults(&mut self, path: &str, pool: &StoredPool) {
        if pool.triggers.is_empty() && self.default(path, "triggers").is_some() {
            self.set(&below(&pool_keys(path), "triggers"), Some(Yaml::List(Vec::new())));
        }
        if pool.scheduling() == Some(Policy::Fair) && self.default(path, "policy").is_some() {
            self.set(&below(&pool_keys(path), "policy"), Some(Yaml::text(Policy::Fair.word())));
        }
    }

    fn pool(&mut self, name: &str, old: &StoredPool, new: &StoredPool) {
        let path = &pool_keys(name);
        if old.parallelism != new.parallelism {
            self.set(&below(path, "parallelism"), Some(Yaml::plain(&new.parallelism)));
        }
        if old.scheduling() != new.scheduling() {
            self.set(&below(path, "policy"), new.scheduling().map(Policy::word).map(Yaml::text));
        }
        if new.triggers.is_empty()
            && !old.triggers.is_empty()
            && self.default(name, "triggers").is_some()
        {
            self.set(&below(path, "triggers"), Some(Yaml::List(Vec::new())));
        } else {
            self.names(&below(path, "triggers"), &old.triggers, &new.triggers);
        }
    }

    fn triggers(&mut self, old: &StoredPlan, new: &StoredPlan) {
        for (name, trigger) in &new.triggers {
            let Some(before) = old.triggers.get(name) else {
                self.set(&keys(&["triggers", name]), Some(write::trigger(trigger)));
                continue;
            };
            for ((key, was), (_, is)) in
                write::trigger_fields(before).into_iter().zip(write::trigger_fields(trigger))
            {
                if was != is {
                    self.set(&keys(&["triggers", name, key]), Some(is));
                }
            }
        }
        let gone = old.triggers.keys().filter(|name| !new.triggers.contains_key(*name));
        gone.for_each(|name| self.set(&keys(&["triggers", name]), None));
    }
}
