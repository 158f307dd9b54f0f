//! Hive's `WorkloadManager`: who runs, who waits and who is killed. It has no clock.
//!
//! Queries are numbered in order of arrival. Pools keep their numbers when the plan is replaced.

use std::collections::{BTreeSet, VecDeque};

use indexmap::IndexMap;

use crate::hive::shares::shares;
use crate::hive::stored::{Policy, StoredPlan};
use crate::hive::trigger::{Action, Condition, Counter};
use crate::hive::version::Version;

pub(super) type QueryId = usize;
pub(super) type PoolId = usize;

/// The server's version and settings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub version: Version,
    /// `hive.server2.wm.delayed.move`, which Hive 3 does not have.
    pub delayed_move: bool,
    /// `hive.server2.wm.allow.any.pool.via.jdbc`.
    pub allow_any_pool: bool,
    /// How many the cluster has, if run times are to follow shares.
    pub executors: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct PoolTrigger {
    pub name: String,
    pub condition: Condition,
    pub action: Action,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Started(QueryId, PoolId),
    Moved { query: QueryId, from: PoolId, to: PoolId },
    Killed(QueryId, PoolId, Cause),
    Unmanaged(QueryId),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Cause {
    /// By its index among the pool's triggers.
    Trigger(usize),
    TargetFull,
    NewPlan,
}

#[derive(Debug)]
pub(super) struct WmSession {
    pub query: QueryId,
    /// Its move waits for room.
    pub is_delayed: bool,
    /// Set once it outlives a plan: it goes on reporting only the counters that its pools have watched.
    reported: Option<BTreeSet<Counter>>,
    /// The pools that it has been moved from.
    earlier_pools: Vec<PoolId>,
}

#[derive(Debug, Default)]
pub(super) struct PoolState {
    /// 0 for a pool that the plan no longer has.
    pub slots: usize,
    pub triggers: Vec<PoolTrigger>,
    /// In order of entry.
    pub running: Vec<WmSession>,
    pub queue: VecDeque<QueryId>,
    kept_share: f64,
    is_fifo: bool,
    delayed_moves: Vec<(QueryId, PoolId)>,
    /// How many were running when the share was last divided, and the first of them.
    divided: (usize, Option<QueryId>),
}

impl PoolState {
    pub(super) fn share_of(&self, query: QueryId) -> f64 {
        let (among, first) = self.divided;
        if self.is_fifo {
            if first == Some(query) { self.kept_share } else { 0.0 }
        } else {
            self.kept_share / f64::from(u32::try_from(among).unwrap_or(u32::MAX))
        }
    }

    fn has_room(&self) -> bool {
        self.running.len() < self.slots
    }

    pub(super) fn session(&self, query: QueryId) -> Option<&WmSession> {
        self.running.iter().find(|session| session.query == query)
    }

    fn take(&mut self, query: QueryId) -> Option<WmSession> {
        let at = self.running.iter().position(|session| session.query == query)?;
        Some(self.running.remove(at))
    }
}

pub(super) struct Manager {
    rules: Rules,
    pub pools: IndexMap<String, PoolState>,
    /// What has happened since the caller last emptied this.
    pub events: Vec<Event>,
    /// The pools whose queries have changed since the caller last emptied this.
    pub touched: Vec<PoolId>,
    to_refill: Vec<PoolId>,
    /// The pools that have delayed moves, in the order in which Hive visits them.
    delaying: BTreeSet<(u32, PoolId)>,
}

impl Manager {
    pub(super) fn new(rules: Rules) -> Self {
        Self {
            rules,
            pools: IndexMap::new(),
            events: Vec::new(),
            touched: Vec::new(),
            to_refill: Vec::new(),
            delaying: BTreeSet::new(),
        }
    }

    pub(super) fn pool_id(&self, path: &str) -> Option<PoolId> {
        self.pools.get_full(path).filter(|(_, _, pool)| pool.slots > 0).map(|(id, _, _)| id)
    }

    /// Running queries stay where they are or are killed. Queued ones are routed again by `route`.
    /// `triggers` gives a pool's triggers in the order in which Hive checks them.
    pub(super) fn activate<'a>(
        &mut self,
        plan: &StoredPlan,
        triggers: impl Fn(&str) -> Vec<PoolTrigger>,
        route: impl Fn(QueryId) -> Option<&'a str>,
    ) {
        let watched: Vec<BTreeSet<Counter>> = self.pools.values().map(Self::counters).collect();
        let shares = shares(plan);
        for path in plan.pools.keys() {
            self.pools.entry(path.clone()).or_default();
        }
        let mut queued = Vec::new();
        for (id, (path, pool)) in self.pools.iter_mut().enumerate() {
            for session in &mut pool.running {
                let pools = session.earlier_pools.drain(..).chain([id]);
                session
                    .reported
                    .get_or_insert_with(|| pools.flat_map(|id| watched[id].clone()).collect());
            }
            let stored = plan.pools.get(path);
            pool.slots =
                stored.and_then(|stored| usize::try_from(stored.parallelism).ok()).unwrap_or(0);
            pool.is_fifo = stored.is_some_and(|stored| stored.scheduling() == Some(Policy::Fifo));
            pool.kept_share = shares.get(path.as_str()).map_or(0.0, |share| share.kept);
            pool.triggers = triggers(path);
            if pool.running.len() > pool.slots {
                self.events.extend(
                    pool.running
                        .drain(..)
                        .map(|session| Event::Killed(session.query, id, Cause::NewPlan)),
                );
            }
            queued.extend(pool.queue.drain(..));
            self.to_refill.push(id);
        }
        queued.sort_unstable();
        for query in queued {
            self.enqueue(query, route(query).and_then(|path| self.pool_id(path)));
        }
        self.settle();
    }

    fn counters(pool: &PoolState) -> BTreeSet<Counter> {
        pool.triggers.iter().map(|trigger| trigger.condition.counter.clone()).collect()
    }

    pub(super) fn arrive(&mut self, query: QueryId, pool: Option<PoolId>) {
        self.enqueue(query, pool);
        self.settle();
    }

    fn enqueue(&mut self, query: QueryId, pool: Option<PoolId>) {
        let Some(pool) = pool else { return self.events.push(Event::Unmanaged(query)) };
        self.pools[pool].queue.push_back(query);
        self.to_refill.push(pool);
    }

    pub(super) fn finish(&mut self, query: QueryId, pool: PoolId) {
        self.pools[pool].take(query);
        self.to_refill.push(pool);
        self.settle();
    }

    /// One check of a query. `is_past` tells whether it is past the limit of a trigger, by its index.
    /// KILL goes before MOVE, and only the first MOVE is tried. Returns the trigger that was acted on.
    pub(super) fn check(
        &mut self,
        query: QueryId,
        id: PoolId,
        is_past: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let pool = &self.pools[id];
        let session = pool.session(query)?;
        let is_reported = |trigger: &PoolTrigger| {
            session
                .reported
                .as_ref()
                .is_none_or(|reported| reported.contains(&trigger.condition.counter))
        };
        let violated = pool
            .triggers
            .iter()
            .enumerate()
            .filter(|&(index, trigger)| is_reported(trigger) && is_past(index));
        let (index, trigger) =
            violated.min_by_key(|(_, trigger)| trigger.action != Action::Kill)?;
        match &trigger.action {
            Action::MoveTo(_) if session.is_delayed => return None,
            Action::MoveTo(target) => self.request_move(query, id, self.pool_id(target)),
            Action::Kill => {
                self.pools[id].take(query);
                self.events.push(Event::Killed(query, id, Cause::Trigger(index)));
                self.touched.push(id);
                // 3.1.3 neither starts a queued query nor divides the share again until the pool's next event.
                if self.rules.version != Version::Hive3 {
                    self.to_refill.push(id);
                }
                self.settle();
            }
        }
        Some(index)
    }

    /// A move to a missing pool, or to the query's own, does nothing.
    pub(super) fn request_move(&mut self, query: QueryId, from: PoolId, to: Option<PoolId>) {
        let Some(to) = to.filter(|&to| to != from) else { return };
        if self.rules.delayed_move
            && self.rules.version != Version::Hive3
            && !self.pools[to].has_room()
        {
            self.delaying.insert((self.hash_bucket(from), from));
            let pool = &mut self.pools[from];
            pool.delayed_moves.push((query, to));
            pool.running
                .iter_mut()
                .filter(|session| session.query == query)
                .for_each(|session| session.is_delayed = true);
        } else {
            self.move_now(query, from, to);
        }
        self.settle();
    }

    /// The delay has timed out.
    pub(super) fn force_move(&mut self, query: QueryId, from: PoolId) {
        if let Some(&(_, to)) =
            self.pools[from].delayed_moves.iter().find(|(delayed, _)| *delayed == query)
        {
            self.move_now(query, from, to);
            self.settle();
        }
    }

    fn move_now(&mut self, query: QueryId, from: PoolId, to: PoolId) {
        let Some(mut session) = self.pools[from].take(query) else { return };
        self.to_refill.push(from);
        if !self.pools[to].has_room() {
            return self.events.push(Event::Killed(query, from, Cause::TargetFull));
        }
        session.is_delayed = false;
        match &mut session.reported {
            Some(reported) => reported.extend(Self::counters(&self.pools[to])),
            None => session.earlier_pools.push(from),
        }
        self.pools[to].running.push(session);
        self.to_refill.push(to);
        self.events.push(Event::Moved { query, from, to });
    }

    /// Hive walks a `HashMap` of paths, which decides who gets a slot that two delayed moves wait for.
    fn hash_bucket(&self, id: PoolId) -> u32 {
        let path = self.pools.get_index(id).map_or("", |(path, _)| path);
        let hash = path
            .encode_utf16()
            .fold(0_u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        let buckets = (self.pools.len() * 4).div_ceil(3).next_power_of_two().max(16);
        (hash ^ (hash >> 16)) & u32::try_from(buckets - 1).unwrap_or(u32::MAX)
    }

    /// Delayed moves go ahead of queues. One may free a slot that an earlier one waits for.
    fn settle(&mut self) {
        loop {
            let before = self.events.len();
            for entry in
                if self.delaying.is_empty() { BTreeSet::new() } else { self.delaying.clone() }
            {
                self.try_delayed_moves(entry.1);
                if self.pools[entry.1].delayed_moves.is_empty() {
                    self.delaying.remove(&entry);
                }
            }
            let has_moved = self.events.len() > before;
            while let Some(id) = self.to_refill.pop() {
                self.refill(id);
            }
            if !has_moved {
                return;
            }
        }
    }

    /// A delayed query moves when its target has room, and is forced out when its slot is needed.
    fn try_delayed_moves(&mut self, from: PoolId) {
        let pool = &mut self.pools[from];
        let mut needed = (pool.queue.len() + pool.running.len()).saturating_sub(pool.slots);
        for (query, to) in std::mem::take(&mut pool.delayed_moves) {
            if self.pools[to].slots == 0
                || !self.pools[from].session(query).is_some_and(|session| session.is_delayed)
            {
                continue;
            }
            if needed > 0 || self.pools[to].has_room() {
                self.move_now(query, from, to);
                needed = needed.saturating_sub(1);
            } else {
                self.pools[from].delayed_moves.push((query, to));
            }
        }
    }

    fn refill(&mut self, id: PoolId) {
        let pool = &mut self.pools[id];
        while pool.has_room()
            && let Some(query) = pool.queue.pop_front()
        {
            pool.running.push(WmSession {
                query,
                is_delayed: false,
                reported: None,
                earlier_pools: Vec::new(),
            });
            self.events.push(Event::Started(query, id));
        }
        pool.divided = (pool.running.len(), pool.running.first().map(|session| session.query));
        self.touched.push(id);
    }
}
