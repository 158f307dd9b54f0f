//! Pools and mappings that may be suggested, and where Hive would send each query under them.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use super::options::Kill;
use super::split::{QueuedQuery, Waits, divide_slots, split};
use super::tenants::Tenants;
use super::{NoSuggestion, load};
use crate::hive::routing::{AnyPool, Query, route};
use crate::hive::stored::{Entity, EntityType};
use crate::plan::yaml::{NAME_LISTS, PlanFile, Yaml, pool_path};
use crate::sizing::history::History;

/// By how many there are.
pub(super) const POOL_NAMES: [&[&str]; 3] =
    [&["shared"], &["interactive", "batch"], &["interactive", "standard", "batch"]];

/// A pool is known by its place among the others, from the shortest queries to the longest.
pub(super) struct Proposal<'a> {
    pub history: &'a History,
    pub name: &'a str,
    pub kill: Kill,
    pub slots: Vec<usize>,
    pub default: usize,
    mappings: BTreeMap<Entity, usize>,
    /// The pool of each of the history's clients.
    routes: Vec<usize>,
    /// The pool of each of its running queries.
    pub routes_of_running: Vec<usize>,
}

impl<'a> Proposal<'a> {
    pub(super) fn one_pool(history: &'a History, name: &'a str, kill: Kill, ams: usize) -> Self {
        Self {
            history,
            name,
            kill,
            slots: vec![ams],
            default: 0,
            mappings: BTreeMap::new(),
            routes: vec![0; history.clients.len()],
            routes_of_running: vec![0; history.running.len()],
        }
    }

    /// The same AMs in several pools, if the tenants gain by that and mappings can keep them apart.
    pub(super) fn split(&self, tenants: &Tenants) -> Result<Option<Self>, NoSuggestion> {
        let history = self.history;
        let parts = split(&QueuedQuery::all(history, &tenants.ranks), &tenants.means, self.ams());
        if parts.len() == 1 {
            return Ok(None);
        }
        let pool_of = |rank: usize| parts.iter().take_while(|part| part.ranks.end <= rank).count();
        let (default, mappings) = tenants.mappings(history, &pool_of);
        let mut proposal = Self {
            slots: parts.iter().map(|part| part.slots).collect(),
            default,
            mappings,
            routes: Vec::new(),
            routes_of_running: Vec::new(),
            ..*self
        };
        proposal.route()?;
        let intended = tenants.ranks.iter().map(|&rank| pool_of(rank));
        if !intended.eq(proposal.routes.iter().copied()) {
            proposal.drop_empty_pools();
            proposal.route()?;
            proposal.slots = divide_slots(&proposal.queries(), &proposal.slots);
        }
        Ok(if proposal.slots.len() > 1 { Some(proposal) } else { None })
    }

    /// By Hive's rules, on the plan as it would be written.
    fn route(&mut self) -> Result<(), NoSuggestion> {
        let (plan, names) = (load(&self.skeleton())?.0.lower(), self.pool_names());
        let pool_of = |client: &Query| {
            // It names a pool of the plan that was active then.
            let client = Query { requested_pool: None, ..client.clone() };
            let pool = route(&plan, &client, AnyPool::Denied).pool;
            names.iter().position(|name| Some(*name) == pool).unwrap_or(self.default)
        };
        self.routes = self.history.clients.iter().map(pool_of).collect();
        self.routes_of_running =
            self.history.running.iter().map(|query| pool_of(&query.client)).collect();
        Ok(())
    }

    /// Their slots go to the default pool.
    fn drop_empty_pools(&mut self) {
        let ams = self.ams();
        let used = self.queries().iter().map(|query| query.rank).unique().sorted().collect_vec();
        let renumbered = |pool: usize| used.binary_search(&pool).ok();
        self.default = renumbered(self.default).unwrap_or(used.len() - 1);
        self.mappings = std::mem::take(&mut self.mappings)
            .into_iter()
            .filter_map(|(name, pool)| Some((name, renumbered(pool)?)))
            .collect();
        self.slots = used.iter().map(|&pool| self.slots[pool]).collect();
        self.slots[self.default] += ams - self.ams();
    }

    pub(super) fn ams(&self) -> usize {
        self.slots.iter().sum()
    }

    pub(super) fn pool_names(&self) -> &'static [&'static str] {
        POOL_NAMES[self.slots.len() - 1]
    }

    /// Each with its pool as its rank, and as long as it ran.
    pub(super) fn queries(&self) -> Vec<QueuedQuery> {
        QueuedQuery::all(self.history, &self.routes)
    }

    /// The same, but none runs past the goal's KILL.
    pub(super) fn queries_until_killed(&self) -> Vec<QueuedQuery> {
        let mut queries = self.queries();
        if let Some(limit) = self.kill.limit().and_then(|limit| u32::try_from(limit).ok()) {
            for query in &mut queries {
                query.run_ms = query.run_ms.min(limit);
            }
        }
        queries
    }

    pub(super) fn waits(&self) -> Waits {
        Waits::of(&self.queries_until_killed(), &self.slots)
    }

    /// The pools and mappings alone, which is enough to route by.
    pub(super) fn skeleton(&self) -> PlanFile {
        let (mut file, names) = (PlanFile::default(), self.pool_names());
        file.set(vec!["name".to_owned()], Yaml::text(self.name));
        file.set(vec!["default_pool".to_owned()], Yaml::text(names[self.default]));
        for (index, (pool, slots)) in names.iter().zip(&self.slots).enumerate() {
            file.set(pool_path(pool, &["weight"]), Yaml::plain(&1));
            file.set(pool_path(pool, &["parallelism"]), Yaml::plain(slots));
            for (kind, key) in EntityType::ALL.into_iter().zip(NAME_LISTS) {
                let mappings = self.mappings.iter();
                let own = mappings.filter(|(name, pool)| name.kind == kind && **pool == index);
                let own = own.map(|(entity, _)| &entity.name).collect_vec();
                // At the same order, Hive tries a user or an application before a group.
                if !own.is_empty() {
                    file.set(pool_path(pool, &[key]), Yaml::texts(own));
                }
            }
        }
        file
    }
}
