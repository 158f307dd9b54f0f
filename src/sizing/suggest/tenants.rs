//! Whom a mapping can tell apart, and the fewest mappings that send each to its pool.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;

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
}

impl Tenants {
    #[expect(clippy::cast_precision_loss, reason = "times and counts are far below 2^53")]
    pub(super) fn of(history: &History) -> Self {
        let mut usage = vec![(0, 0.0); history.clients.len()];
        for query in &history.queries {
            let (count, ms) = &mut usage[query.client as usize];
            (*count, *ms) = (*count + 1, *ms + f64::from(query.run_ms));
        }
        let sums = |tenants: &[Tenant]| {
            let mut sums: BTreeMap<Tenant, (usize, f64)> = BTreeMap::new();
            for (tenant, (count, ms)) in tenants.iter().zip(&usage) {
                let sum = sums.entry(tenant.clone()).or_default();
                *sum = (sum.0 + count, sum.1 + ms);
            }
            sums
        };
        let mut tenants: Vec<Tenant> = vec![None; usage.len()];
        for kind in [EntityType::Application, EntityType::User] {
            let names = history.clients.iter().zip(&tenants).map(|(client, settled)| {
                let name = if kind == EntityType::User {
                    Some(&client.user)
                } else {
                    client.application.as_ref()
                };
                settled.clone().or(name
                    .filter(|name| is_mappable(name))
                    .map(|name| Entity { kind, name: name.clone() }))
            });
            let names = names.collect_vec();
            let sums = sums(&names);
            tenants = names
                .into_iter()
                .map(|name| name.clone().filter(|_| sums[&name].0 >= FEWEST_QUERIES))
                .collect();
        }
        let ranked = sums(&tenants)
            .into_iter()
            .map(|(tenant, (count, ms))| (tenant, ms / count.max(1) as f64, count));
        let (ranked, means, queries): (Vec<_>, Vec<_>, Vec<_>) =
            ranked.sorted_by(|a, b| a.1.total_cmp(&b.1)).multiunzip();
        let positions: BTreeMap<&Tenant, usize> = ranked.iter().zip(0..).collect();
        let ranks = tenants.iter().map(|tenant| positions[tenant]).collect();
        Self { ranked, means, queries, ranks }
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
        let mut covered = BTreeSet::new();
        for (group, members) in
            members.into_iter().sorted_by_key(|(_, members)| Reverse(members.len()))
        {
            let pool = members
                .iter()
                .map(|user| pool_of(users[user]))
                .all_equal_value()
                .ok()
                .filter(|&pool| pool != default);
            if let Some(pool) = pool.filter(|_| members.difference(&covered).count() > 1) {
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
