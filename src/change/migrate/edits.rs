//! The fewest edits that turn one plan's contents into another's.

use std::collections::{BTreeMap, BTreeSet};

use super::identity::Identity;
use super::pool_order::{self, Milestone};
use crate::hive::statement::{Edit, PoolChange, TriggerRule};
use crate::hive::stored::{Entity, Policy, StoredPlan, StoredPool, StoredTrigger};

#[derive(Debug)]
pub(super) struct Change {
    pub edit: Edit,
    /// The trap of Hive's that makes this edit necessary.
    pub reason: Option<String>,
}

/// What the edits start from.
pub(super) enum Start<'a> {
    /// A plan that is known, with the former names that its pools may have.
    Live(&'a BTreeMap<&'a str, &'a str>),
    /// A new plan, whose implicit pool has values that depend on the server.
    Fresh,
}

pub(super) fn edits(live: &StoredPlan, wanted: &StoredPlan, start: &Start<'_>) -> Vec<Change> {
    let identity = match start {
        Start::Live(former_pools) => Identity::new(live, wanted, former_pools),
        Start::Fresh => Identity::new(live, wanted, &BTreeMap::new()),
    };
    let is_fresh = matches!(start, Start::Fresh);
    let mut script = Edits { live, wanted, identity: &identity, is_fresh, changes: Vec::new() };
    let (mut redirects, creations) = script.drop_mappings();
    let mut strategy = Some(script.plan_settings());

    let mut successors: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (&from, entities) in &redirects {
        let pools = entities.iter().filter_map(|entity| wanted.mappings[*entity].pool.as_deref());
        successors.extend(from.map(|from| (from, pools.collect())));
    }
    if let Some(from) = &live.default_pool {
        successors.entry(from).or_default().extend(wanted.default_pool.as_deref());
    }
    for event in pool_order::order(live, wanted, &identity, successors) {
        match event {
            Milestone::Place { path, from } => script.place_pool(path, from),
            Milestone::Park { from, to, clash } => script.park_pool(from, to, &clash),
            Milestone::Drop { live: path, at } => {
                script.redirect(redirects.remove(&Some(path)).into_iter().flatten());
                script.extend(
                    strategy
                        .take_if(|_| live.default_pool.as_deref() == Some(path))
                        .into_iter()
                        .flatten(),
                );
                let reason =
                    is_fresh.then(|| "Hive gave the new plan a pool of its own.".to_owned());
                script.changes.push(Change { edit: Edit::DropPool { path: at }, reason });
            }
        }
    }
    script.triggers();
    script.attachments();
    script.redirect(redirects.into_values().flatten());
    script.create_mappings(creations);
    script.extend(strategy.into_iter().flatten());
    script.changes
}

/// Subjects whose mappings only change pool, by the live pool that they leave.
type Redirects<'a> = BTreeMap<Option<&'a str>, Vec<&'a Entity>>;

struct Edits<'a> {
    live: &'a StoredPlan,
    wanted: &'a StoredPlan,
    identity: &'a Identity<'a>,
    is_fresh: bool,
    changes: Vec<Change>,
}

impl<'a> Edits<'a> {
    fn extend(&mut self, edits: impl IntoIterator<Item = Edit>) {
        self.changes.extend(edits.into_iter().map(|edit| Change { edit, reason: None }));
    }

    /// SET PATH carries a reference along, so one to a renamed pool needs no edit.
    fn leads_to(&self, live: Option<&str>, wanted: Option<&str>) -> bool {
        live.map(|path| self.identity.wanted(path)) == wanted.map(Some)
    }

    /// Drops what must go, and returns the mappings to alter and to create once their pools exist.
    fn drop_mappings(&mut self) -> (Redirects<'a>, Vec<&'a Entity>) {
        let mut redirects = Redirects::new();
        let mut creations: Vec<_> = self
            .wanted
            .mappings
            .keys()
            .filter(|entity| !self.live.mappings.contains_key(entity))
            .collect();
        for (entity, old) in &self.live.mappings {
            let new = self.wanted.mappings.get(entity);
            if let Some(new) = new.filter(|new| new.has_order_of(old)) {
                if !self.leads_to(old.pool.as_deref(), new.pool.as_deref()) {
                    redirects.entry(old.pool.as_deref()).or_default().push(entity);
                }
                continue;
            }
            let reason = new.map(|_| {
                "ALTER MAPPING ignores WITH ORDER, so this one is dropped and created again."
                    .to_owned()
            });
            creations.extend(new.map(|_| entity));
            self.changes
                .push(Change { edit: Edit::DropMapping { entity: entity.clone() }, reason });
        }
        (redirects, creations)
    }

    fn redirect(&mut self, entities: impl Iterator<Item = &'a Entity>) {
        let wanted = self.wanted;
        self.extend(entities.map(|entity| Edit::AlterMapping {
            entity: entity.clone(),
            pool: wanted.mappings[entity].pool.clone(),
            order: None,
        }));
    }

    fn create_mappings(&mut self, entities: Vec<&Entity>) {
        let mut mappings: Vec<_> =
            entities.into_iter().map(|entity| (entity, &self.wanted.mappings[entity])).collect();
        mappings.sort_by_key(|(entity, mapping)| {
            (mapping.pool.is_none(), &mapping.pool, mapping.order, *entity)
        });
        self.extend(mappings.into_iter().map(|(entity, mapping)| Edit::CreateMapping {
            entity: entity.clone(),
            pool: mapping.pool.clone(),
            order: mapping.order.filter(|&order| order != 0),
        }));
    }

    fn plan_settings(&self) -> Vec<Edit> {
        let (live, wanted) = (self.live, self.wanted);
        let new_parallelism = live.parallelism != wanted.parallelism;
        let new_default =
            !self.leads_to(live.default_pool.as_deref(), wanted.default_pool.as_deref());
        let parallelism = if new_parallelism { wanted.parallelism } else { None };
        let default_pool = if new_default { wanted.default_pool.clone() } else { None };
        let unsets_parallelism = new_parallelism && parallelism.is_none();
        let unsets_default = new_default && default_pool.is_none();
        let mut edits = Vec::new();
        if parallelism.is_some() || default_pool.is_some() {
            edits.push(Edit::SetPlan { parallelism, default_pool });
        }
        if unsets_parallelism || unsets_default {
            edits.push(Edit::UnsetPlan {
                parallelism: unsets_parallelism,
                default_pool: unsets_default,
            });
        }
        edits
    }

    fn live_pool(&self, wanted: &str) -> Option<&'a StoredPool> {
        self.live.pools.get(self.identity.live(wanted)?)
    }

    fn place_pool(&mut self, path: &str, from: Option<String>) {
        let new = &self.wanted.pools[path];
        let Some((from, old)) = from.zip(self.live_pool(path)) else {
            let (fraction, parallelism, policy) =
                (new.fraction, new.parallelism, new.policy.clone());
            return self.extend([Edit::CreatePool {
                path: path.to_owned(),
                fraction,
                parallelism,
                policy,
            }]);
        };
        let new_policy =
            old.scheduling() != new.scheduling() || self.is_fresh && new.policy.is_some();
        let change = PoolChange {
            path: (from != path).then(|| path.to_owned()),
            fraction: (self.is_fresh || old.fraction != new.fraction).then_some(new.fraction),
            parallelism: (self.is_fresh || old.parallelism != new.parallelism)
                .then_some(new.parallelism),
            // UNSET would be a second statement, and no policy means fair.
            policy: new_policy
                .then(|| new.policy.clone().unwrap_or_else(|| Policy::Fair.word().to_owned())),
        };
        if change != PoolChange::default() {
            self.extend([Edit::AlterPool { path: from, change }]);
        }
    }

    fn park_pool(&mut self, from: String, to: String, clash: &str) {
        let reason = if from == clash {
            format!("Another pool needs the path `{from}` before this one can leave it.")
        } else {
            format!(
                "DROP POOL matches by prefix, so `{from}` cannot be dropped beside `{clash}` under its own name."
            )
        };
        let change = PoolChange { path: Some(to), ..PoolChange::default() };
        self.changes
            .push(Change { edit: Edit::AlterPool { path: from, change }, reason: Some(reason) });
    }

    fn triggers(&mut self) {
        let (live, wanted) = (self.live, self.wanted);
        let gone = live.triggers.keys().filter(|name| !wanted.triggers.contains_key(*name));
        self.extend(gone.map(|name| Edit::DropTrigger { name: name.clone() }));
        self.extend(wanted.triggers.iter().filter_map(
            |(name, new)| match live.triggers.get(name) {
                None => Some(Edit::CreateTrigger { name: name.clone(), rule: rule(new)? }),
                Some(old) if old.means_the_same(new) => None,
                Some(_) => Some(Edit::AlterTrigger { name: name.clone(), rule: rule(new)? }),
            },
        ));
    }

    /// DROP TRIGGER and DROP POOL detach by themselves.
    fn attachments(&mut self) {
        let (wanted, none) = (self.wanted, BTreeSet::new());
        for (pool, new) in wanted.attachments() {
            let old = pool.map_or(&self.live.unmanaged_triggers, |path| {
                self.live_pool(path).map_or(&none, |old| &old.triggers)
            });
            let pool = pool.map(str::to_owned);
            let detached = old.difference(new).filter(|name| wanted.triggers.contains_key(*name));
            self.extend(
                detached.map(|name| Edit::Detach { trigger: name.clone(), pool: pool.clone() }),
            );
            self.extend(
                new.difference(old)
                    .map(|name| Edit::Attach { trigger: name.clone(), pool: pool.clone() }),
            );
        }
    }
}

/// A wanted trigger is always readable. Were it not, the replay would find it missing.
fn rule(trigger: &StoredTrigger) -> Option<TriggerRule> {
    let (condition, action) = trigger.meaning()?;
    Some(TriggerRule {
        counter: condition.counter.name,
        limit: condition.limit.to_string(),
        action,
    })
}
