//! Whom a mapping can tell apart, and the fewest mappings that send each to its pool.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;

use super::split::DISTINCT;
use crate::hive::names::MAX_NAME;
use crate::hive::stored::{Entity, EntityType};
use crate::sizing::history::History;

/// Fewer queries tell nothing about how somebody behaves.
const FEWEST_QUERIES: usize = 5;

/// Occasional users speak for newcomers only if they send one query in so many.
const TYPICAL_ONE_IN: usize = 10;

/// Hive compares names with their lower-case form, so no mapping matches one with a capital.
pub(super) fn is_mappable(name: &str) -> bool {
    let is_plain = |letter: char| {
        letter.is_ascii_lowercase() || letter.is_ascii_digit() || "_-.@".contains(letter)
    };
    (1..=MAX_NAME).contains(&name.len()) && name.chars().all(is_plain) && !name.contains("--")
}

/// An application, or a user's queries that name none. `None` is all who cannot be mapped or have too few queries.
pub(super) type Tenant = Option<Entity>;

pub(super) struct Tenants {
    /// From the shortest mean run time to the longest.
    pub ranked: Vec<Tenant>,
    pub means: Vec<f64>,
    queries: Vec<usize>,
    /// By client.
    pub ranks: Vec<usize>,
    usage: Vec<Usage>,
}

/// Some queries: how many, and their run times together.
#[derive(Clone, Copy, Default)]
struct Usage {
    queries: usize,
    run_ms: f64,
}

impl Usage {
    fn add(&mut self, other: Self) {
        self.queries += other.queries;
        self.run_ms += other.run_ms;
    }

    #[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
    fn mean_ms(self) -> f64 {
        self.run_ms / self.queries.max(1) as f64
    }
}

/// `keys` and `usage` are by client.
fn usage_by<K: Ord>(keys: impl IntoIterator<Item = K>, usage: &[Usage]) -> BTreeMap<K, Usage> {
    let mut sums: BTreeMap<K, Usage> = BTreeMap::new();
    for (key, usage) in keys.into_iter().zip(usage) {
        sums.entry(key).or_default().add(*usage);
    }
    sums
}

/// Those whose users do not behave alike, such as a driver's name that everybody has.
fn mixed_applications<'a>(history: &'a History, usage: &[Usage]) -> BTreeSet<&'a str> {
    let keys = history.clients.iter().map(|client| (&client.application, client.user.as_str()));
    let mut users: BTreeMap<&str, BTreeMap<Option<&str>, Usage>> = BTreeMap::new();
    for ((application, user), usage) in usage_by(keys, usage) {
        let Some(application) = application else { continue };
        let is_tenant = is_mappable(user) && usage.queries >= FEWEST_QUERIES;
        let user = if is_tenant { Some(user) } else { None };
        users.entry(application).or_default().entry(user).or_default().add(usage);
    }
    users.retain(|_, users| {
        let means = users.values().map(|usage| usage.mean_ms()).minmax().into_option();
        means.is_some_and(|(shortest, longest)| longest > DISTINCT * shortest)
    });
    users.into_keys().collect()
}

impl Tenants {
    /// Applications before users and, where an application hides users who differ, without it.
    pub(super) fn ways_to_tell_apart(history: &History) -> Vec<Self> {
        let mut usage = vec![Usage::default(); history.clients.len()];
        for query in &history.queries {
            usage[query.client as usize].add(Usage { queries: 1, run_ms: query.run_ms.into() });
        }
        let mut ways = vec![Self::of(history, &usage, &BTreeSet::new())];
        let mixed = mixed_applications(history, &usage);
        if !mixed.is_empty() {
            ways.push(Self::of(history, &usage, &mixed));
        }
        ways
    }

    fn of(history: &History, usage: &[Usage], ignored_applications: &BTreeSet<&str>) -> Self {
        let mut tenants: Vec<Tenant> = vec![None; usage.len()];
        for kind in [EntityType::Application, EntityType::User] {
            for (tenant, client) in tenants.iter_mut().zip(&history.clients) {
                let name = match (kind, &client.application) {
                    (EntityType::User, _) => &client.user,
                    (_, Some(name)) if !ignored_applications.contains(name.as_str()) => name,
                    _ => continue,
                };
                if tenant.is_none() && is_mappable(name) {
                    *tenant = Some(Entity { kind, name: name.clone() });
                }
            }
            let sums = usage_by(tenants.iter().cloned(), usage);
            for tenant in &mut tenants {
                if sums[tenant].queries < FEWEST_QUERIES {
                    *tenant = None;
                }
            }
        }
        let ranked = usage_by(tenants.iter().cloned(), usage)
            .into_iter()
            .map(|(tenant, usage)| (tenant, usage.mean_ms(), usage.queries));
        let (ranked, means, queries): (Vec<_>, Vec<_>, Vec<_>) =
            ranked.sorted_by(|a, b| a.1.total_cmp(&b.1)).multiunzip();
        let positions: BTreeMap<&Tenant, usize> = ranked.iter().zip(0..).collect();
        let ranks = tenants.iter().map(|tenant| positions[tenant]).collect();
        Self { ranked, means, queries, ranks, usage: usage.to_vec() }
    }

    /// The groups of regular users who have no mapping of their own to keep them from going where a group does.
    fn groups_of_unmappable_users<'a>(&self, history: &'a History) -> BTreeSet<&'a str> {
        let mut queries: BTreeMap<&str, usize> = BTreeMap::new();
        for ((client, &rank), usage) in history.clients.iter().zip(&self.ranks).zip(&self.usage) {
            if self.ranked[rank].is_none() && !is_mappable(&client.user) {
                for group in &client.groups {
                    *queries.entry(group).or_default() += usage.queries;
                }
            }
        }
        queries.retain(|_, queries| *queries >= FEWEST_QUERIES);
        queries.into_keys().collect()
    }

    /// The default pool, and each mapped name's pool. `pool_of` gives the pool of a rank.
    pub(super) fn mappings(
        &self,
        history: &History,
        pool_of: &dyn Fn(usize) -> usize,
    ) -> (usize, BTreeMap<Entity, usize>) {
        let named = || {
            self.ranked
                .iter()
                .enumerate()
                .filter_map(|(rank, tenant)| Some((tenant.as_ref()?, rank)))
        };
        // Newcomers are most like the occasional users. Failing those, they must not hold up the short queries.
        let are_many = |&rank: &usize| self.queries[rank] * TYPICAL_ONE_IN >= history.queries.len();
        let default = pool_of(
            self.ranked
                .iter()
                .position(Option::is_none)
                .filter(are_many)
                .unwrap_or(self.ranked.len() - 1),
        );
        let users: BTreeMap<&str, usize> = named()
            .filter(|(name, _)| name.kind == EntityType::User)
            .map(|(user, rank)| (user.name.as_str(), rank))
            .collect();
        let applications = named().filter(|(name, _)| name.kind == EntityType::Application);
        let mut mappings: BTreeMap<Entity, usize> =
            applications.map(|(name, rank)| (name.clone(), pool_of(rank))).collect();

        let mut members: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for client in
            history.clients.iter().filter(|client| users.contains_key(client.user.as_str()))
        {
            for group in client.groups.iter().filter(|group| is_mappable(group)) {
                members.entry(group).or_default().insert(&client.user);
            }
        }
        let shared_with_unmappable = self.groups_of_unmappable_users(history);
        let pool_of_unmappable = self.ranked.iter().position(Option::is_none).map(pool_of);
        let mut covered = BTreeSet::new();
        for (group, members) in
            members.into_iter().sorted_by_key(|(_, members)| Reverse(members.len()))
        {
            let Ok(pool) = members.iter().map(|user| pool_of(users[user])).all_equal_value() else {
                continue;
            };
            let misroutes =
                shared_with_unmappable.contains(group) && pool_of_unmappable != Some(pool);
            if pool != default && !misroutes && members.difference(&covered).count() > 1 {
                mappings.insert(Entity { kind: EntityType::Group, name: group.to_owned() }, pool);
                covered.extend(members);
            }
        }
        // A user's own mapping hides those of their applications.
        let mut misrouted: BTreeMap<&str, usize> = BTreeMap::new();
        for query in &history.queries {
            let (user, rank) = (
                history.clients[query.client as usize].user.as_str(),
                self.ranks[query.client as usize],
            );
            if users.get(user).is_some_and(|&own| pool_of(own) != pool_of(rank)) {
                *misrouted.entry(user).or_default() += 1;
            }
        }
        let own = users.into_iter().filter(|(user, rank)| {
            pool_of(*rank) != default
                && !covered.contains(user)
                && misrouted.get(user).is_none_or(|&count| count < self.queries[*rank])
        });
        mappings.extend(own.map(|(user, rank)| {
            (Entity { kind: EntityType::User, name: user.to_owned() }, pool_of(rank))
        }));
        (default, mappings)
    }
}
