//! The edits that make a plan file mean another plan. With `extends` they are overrides.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use super::editable::{PlanDocuments, PlanEditor};
use super::emit::Yaml;
use super::key_path::{item, keys, pool_path};
use super::write;
use crate::hive::names::{normalize, parent};
use crate::hive::stored::{Policy, StoredPlan, StoredPool};
use crate::text::diagnostic::{Finding, Open};
use crate::text::source::Source;

/// Which pools with a weight or `rest` get a fraction in its place.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ToFractions {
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
    #[error("{} reads it and has errors, so it may change too", .0.display())]
    SharedWithInvalid(std::path::PathBuf),
}

/// `old` is what `source` means now. Returns each file that changes, as it was and as it is.
pub(crate) fn update_plan(
    source: &Source,
    open: Open<'_>,
    old: &StoredPlan,
    new: &StoredPlan,
    to_fractions: ToFractions,
    may_edit: &dyn Fn(&Source) -> bool,
) -> Result<Vec<(Source, Source)>, Uneditable> {
    let documents = PlanDocuments::read(source, open, may_edit).map_err(Uneditable::Invalid)?;
    let mut editor = documents.editor();
    if old.status != new.status {
        editor.set(&keys(&["status"]), write::status(new.status));
    }
    if old.parallelism != new.parallelism {
        editor.set(&keys(&["parallelism"]), new.parallelism.map(|slots| Yaml::plain(&slots)));
    }
    if old.default_pool != new.default_pool {
        editor.set(&keys(&["default_pool"]), new.default_pool.as_deref().map(Yaml::text));
    }
    editor.pools(old, new, to_fractions);
    editor.triggers(old, new);
    editor.names(
        &keys(&["unmanaged", "triggers"]),
        &old.unmanaged_triggers,
        &new.unmanaged_triggers,
    );
    editor.mappings(old, new);
    editor.finish().ok_or(Uneditable::Layout)
}

impl PlanEditor<'_> {
    /// A list of names, edited item by item where this file has it.
    fn names(&mut self, path: &[String], old: &BTreeSet<String>, new: &BTreeSet<String>) {
        if old == new {
            return;
        }
        if new.is_empty() {
            return self.set(path, None);
        }
        let Some(&list) = self.own.get(path) else { return self.set(path, Some(Yaml::texts(new))) };
        for (index, name) in list.items().iter().enumerate() {
            if name.scalar().is_some_and(|name| !new.contains(&normalize(name))) {
                self.remove(&item(path, index));
            }
        }
        for name in new.difference(old) {
            self.push(path, Yaml::text(name));
        }
    }

    fn pools(&mut self, old: &StoredPlan, new: &StoredPlan, to_fractions: ToFractions) {
        let fraction =
            |plan: &StoredPlan, path: &str| plan.pools.get(path).map(|pool| pool.fraction);
        let paths = old.pools.keys().chain(new.pools.keys());
        let reshared: BTreeSet<Option<&str>> = paths
            .filter(|path| fraction(old, path) != fraction(new, path))
            .map(|path| parent(path))
            .collect();
        for (path, pool) in &new.pools {
            let Some(before) = old.pools.get(path) else {
                self.set(&pool_path(path, &[]), Some(write::pool(pool, Yaml::Map(Vec::new()))));
                self.undo_defaults(path, pool);
                continue;
            };
            let has_changed = before.fraction != pool.fraction;
            let needs_fraction = match to_fractions {
                _ if self.written_fraction(path).is_some() => has_changed,
                ToFractions::None => false,
                ToFractions::Changed => has_changed,
                ToFractions::WithSiblings => reshared.contains(&parent(path)),
            };
            if needs_fraction {
                self.fraction(path, pool.fraction);
            }
            self.pool(path, before, pool);
        }
        for path in old.pools.keys().filter(|path| !new.pools.contains_key(*path)) {
            // The children of a pool that is gone go with it.
            if parent(path).is_none_or(|above| new.pools.contains_key(above)) {
                self.set(&pool_path(path, &[]), None);
            }
        }
    }

    /// `None` for a pool with a weight or `rest`.
    fn written_fraction(&self, pool: &str) -> Option<&str> {
        let written = self.merged.get(&pool_path(pool, &["fraction"]))?.scalar()?;
        if written.eq_ignore_ascii_case("rest") { None } else { Some(written) }
    }

    fn fraction(&mut self, pool: &str, share: f64) {
        let was_percentage = self.written_fraction(pool).is_some_and(|text| text.ends_with('%'));
        let value = Yaml::Scalar(match percentage(share) {
            Some(text) if was_percentage => text,
            _ => share.to_string(),
        });
        let (fraction, weight) = (pool_path(pool, &["fraction"]), pool_path(pool, &["weight"]));
        if !self.own.contains_key(&weight) {
            self.set(&fraction, Some(value));
        } else if self.own.contains_key(&fraction) {
            self.set(&fraction, Some(value));
            self.remove(&weight);
        } else {
            self.replace_entry(&weight, "fraction", value);
        }
    }

    /// A new pool is written without its empty values, which `pool_defaults` would fill.
    fn undo_defaults(&mut self, path: &str, pool: &StoredPool) {
        if pool.triggers.is_empty() && self.default(path, "triggers").is_some() {
            self.set(&pool_path(path, &["triggers"]), Some(Yaml::List(Vec::new())));
        }
        if pool.scheduling() == Some(Policy::Fair) && self.default(path, "policy").is_some() {
            self.set(&pool_path(path, &["policy"]), Some(Yaml::text(Policy::Fair.word())));
        }
    }

    fn pool(&mut self, path: &str, old: &StoredPool, new: &StoredPool) {
        if old.parallelism != new.parallelism {
            self.set(&pool_path(path, &["parallelism"]), Some(Yaml::plain(&new.parallelism)));
        }
        if old.scheduling() != new.scheduling() {
            let policy = new.scheduling().map(Policy::word).map(Yaml::text);
            self.set(&pool_path(path, &["policy"]), policy);
        }
        let triggers = pool_path(path, &["triggers"]);
        let loses_all = new.triggers.is_empty() && !old.triggers.is_empty();
        if loses_all && self.default(path, "triggers").is_some() {
            self.set(&triggers, Some(Yaml::List(Vec::new())));
        } else {
            self.names(&triggers, &old.triggers, &new.triggers);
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

fn percentage(share: f64) -> Option<String> {
    let exact: Decimal = share.to_string().parse().ok()?;
    Some(format!("{}%", exact.checked_mul(Decimal::ONE_HUNDRED)?.normalize()))
}
