//! Gives the workload manager a clock: arrivals from the history, and the moments at which queries end
//! or pass a limit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::executors::{Pace, Work, allot};
use super::limit::Limit;
use super::manager::{Cause, Event, Manager, PoolId, PoolTrigger, QueryId, Rules};
use super::results::{PlanResults, TriggerResults, Unmanaged};
use super::tally::Tally;
use crate::hive::routing::route;
use crate::hive::stored::StoredPlan;
use crate::hive::trigger::Action;
use crate::plan::Plan;
use crate::sizing::history::{CACHE_COUNTERS, History, PastQuery};
use crate::text::source::Spanned;

/// `hive.trigger.validation.interval`: a query that has been moved is not checked again sooner.
const CHECK_INTERVAL_MS: i64 = 500;
/// `hive.server2.wm.delayed.move.timeout`.
const DELAY_TIMEOUT_MS: i64 = 3_600_000;
/// A loop of moves would otherwise take an event every half second of a query's life.
const MAX_MOVES: u32 = 100;
const PROGRESS_EVERY: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Run {
    pool: PoolId,
    routed_to: PoolId,
    started: i64,
    pace: Pace,
    /// Where its speed follows its share.
    work: Option<Work>,
    /// It has a slot, but no task yet.
    is_starting: bool,
    /// When its next event is. An entry of the agenda with another time is stale.
    due: i64,
    moves: u32,
    next_check: i64,
    forced_at: Option<i64>,
}

pub(super) struct Replay<'a> {
    history: &'a History,
    rules: Rules,
    /// The pool of each of the history's clients.
    routes: Vec<Option<PoolId>>,
    cache: Option<(&'a Vec<i64>, &'a Vec<i64>)>,
    manager: Manager,
    limits: Vec<Vec<Limit<'a>>>,
    unmanaged_kills: Vec<(PoolTrigger, Limit<'a>)>,
    runs: BTreeMap<QueryId, Run>,
    agenda: BinaryHeap<Reverse<(i64, QueryId)>>,
    first_arrival: i64,
    now: i64,
    tallies: Vec<Tally>,
    unmanaged: Unmanaged,
    triggers: BTreeMap<String, TriggerResults>,
}

/// `stored` is `plan` lowered, perhaps with other parallelism. `progress` gets counts of queries replayed.
pub(crate) fn replay(
    plan: &Plan,
    stored: &StoredPlan,
    history: &History,
    rules: Rules,
    progress: &dyn Fn(usize),
) -> PlanResults {
    let listed = |names: &[Spanned<String>]| {
        let triggers = names.iter().map(|name| (name, &plan.triggers[&name.value]));
        triggers
            .map(|(name, trigger)| PoolTrigger {
                name: name.value.clone(),
                condition: trigger.condition.value.clone(),
                action: trigger.action.value.clone(),
            })
            .collect::<Vec<_>>()
    };
    let mut replay = Replay::new(rules, history);
    replay.activate(stored, &|pool| {
        listed(pool.map_or(&plan.unmanaged_triggers, |path| &plan.pools[path].triggers))
    });
    for id in 0..history.queries.len() {
        replay.arrive(id);
        if id % PROGRESS_EVERY == PROGRESS_EVERY - 1 {
            progress(PROGRESS_EVERY);
        }
    }
    replay.results(
        &plan.name,
        Some(plan.pools.keys().cloned().collect()),
        stored.total_parallelism(),
    )
}

impl<'a> Replay<'a> {
    pub(super) fn new(rules: Rules, history: &'a History) -> Self {
        let first_arrival = history.queries.first().map_or(0, PastQuery::arrival);
        let [hits, misses] = CACHE_COUNTERS.map(|name| history.counters.get(name));
        Self {
            history,
            rules,
            routes: Vec::new(),
            cache: hits.zip(misses),
            manager: Manager::new(rules),
            limits: Vec::new(),
            triggers: BTreeMap::new(),
            unmanaged_kills: Vec::new(),
            runs: BTreeMap::new(),
            agenda: BinaryHeap::new(),
            first_arrival,
            now: first_arrival,
            tallies: Vec::new(),
            unmanaged: Unmanaged::default(),
        }
    }

    /// `triggers` gives those of a pool, or with `None` those of unmanaged queries.
    pub(super) fn activate(
        &mut self,
        plan: &StoredPlan,
        triggers: &dyn Fn(Option<&str>) -> Vec<PoolTrigger>,
    ) {
        let history = self.history;
        let paths: Vec<Option<&str>> = history
            .clients
            .iter()
            .map(|client| route(plan, client, self.rules.allow_any_pool.into()).pool)
            .collect();
        self.manager.activate(
            plan,
            |path| triggers(Some(path)),
            |id| paths[history.queries[id].client as usize],
        );
        self.routes = paths.iter().map(|path| self.manager.pool_id((*path)?)).collect();
        let pools = self.manager.pools.values();
        self.limits = pools
            .clone()
            .map(|pool| pool.triggers.iter().map(|trigger| Limit::of(trigger, history)).collect())
            .collect();
        let kills = triggers(None).into_iter().filter(|trigger| trigger.action == Action::Kill);
        self.unmanaged_kills =
            kills.map(|trigger| (trigger.clone(), Limit::of(&trigger, history))).collect();
        for trigger in pools
            .clone()
            .flat_map(|pool| &pool.triggers)
            .chain(self.unmanaged_kills.iter().map(|(trigger, _)| trigger))
        {
            self.triggers.entry(trigger.name.clone()).or_insert_with(|| TriggerResults {
                counter: trigger.condition.counter.name.clone(),
                has_counter: Limit::of(trigger, history).has_counter(),
                kills: trigger.action == Action::Kill,
                ..TriggerResults::default()
            });
        }
        self.tallies.resize_with(pools.len(), Tally::default);
        for (tally, pool) in self.tallies.iter_mut().zip(pools) {
            tally.results.parallelism = tally.results.parallelism.max(pool.slots);
        }
        self.absorb_events();
        // The running queries have other limits now.
        for (id, run) in self.runs.clone() {
            self.schedule(id, run);
        }
    }

    pub(super) fn arrive(&mut self, id: QueryId) {
        let query = &self.history.queries[id];
        self.advance_to(query.arrival());
        let (pool, row) = (self.routes[query.client as usize], query.row as usize);
        if let Some(pool) = pool {
            self.tallies[pool].add_query(self.cache.map(|(hits, misses)| [hits[row], misses[row]]));
        }
        self.manager.arrive(id, pool);
        self.absorb_events();
    }

    pub(super) fn now(&self) -> i64 {
        self.now
    }

    pub(super) fn is_idle(&self) -> bool {
        self.runs.is_empty()
    }

    pub(super) fn running_in(&self, path: &str) -> usize {
        self.manager.pools.get(path).map_or(0, |pool| pool.running.len())
    }

    pub(super) fn advance_to(&mut self, time: i64) {
        self.run_until(time);
        self.now = time;
    }

    /// A query that ends at the moment another arrives frees its slot first.
    fn run_until(&mut self, time: i64) {
        while let Some(&Reverse((due, id))) = self.agenda.peek().filter(|next| next.0.0 <= time) {
            self.agenda.pop();
            if let Some(&run) = self.runs.get(&id).filter(|run| run.due == due) {
                self.now = due;
                self.attend(id, run);
                self.absorb_events();
            }
        }
    }

    fn attend(&mut self, id: QueryId, mut run: Run) {
        let (query, now) = (&self.history.queries[id], self.now);
        if run.is_starting && now >= run.pace.origin {
            self.schedule(id, Run { is_starting: false, ..run });
            return self.share_executors();
        }
        if now >= run.pace.time_of(1.0) {
            self.runs.remove(&id);
            self.tallies[run.routed_to].run_times.push(now - run.started);
            self.tallies[run.routed_to].latencies.push(now - query.submitted);
            return self.manager.finish(id, run.pool);
        }
        let limits = &self.limits[run.pool];
        let is_past = |index: usize| {
            limits[index].passed_at(query, run.started, run.pace).is_some_and(|at| at <= now)
        };
        if let Some(index) = self.manager.check(id, run.pool, is_past) {
            // A KILL is counted with its event. A MOVE may have none yet.
            if !limits[index].kills {
                count_firing(
                    &mut self.triggers,
                    &self.manager.pools[run.pool].triggers[index].name,
                    self.history,
                    query,
                );
            }
        } else if run.forced_at.is_some_and(|at| at <= now) {
            self.manager.force_move(id, run.pool);
        }
        let is_delayed =
            self.manager.pools[run.pool].session(id).is_some_and(|session| session.is_delayed);
        run.forced_at =
            if is_delayed { run.forced_at.or(Some(now + DELAY_TIMEOUT_MS)) } else { None };
        (run.moves, run.next_check) = (run.moves + 1, now + CHECK_INTERVAL_MS);
        self.schedule(id, run);
    }

    fn schedule(&mut self, id: QueryId, mut run: Run) {
        let query = &self.history.queries[id];
        let may_move = run.moves < MAX_MOVES && run.forced_at.is_none();
        let limits = self.limits[run.pool].iter().filter(|limit| limit.kills || may_move);
        let check = limits
            .filter_map(|limit| limit.passed_at(query, run.started, run.pace))
            .chain(run.forced_at)
            .min();
        let end =
            if run.is_starting { run.pace.origin } else { run.pace.time_of(1.0).max(self.now) };
        run.due = check.map_or(end, |at| at.max(run.next_check).max(self.now).min(end));
        self.agenda.push(Reverse((run.due, id)));
        self.runs.insert(id, run);
    }

    fn absorb_events(&mut self) {
        let mut events = std::mem::take(&mut self.manager.events);
        for event in events.drain(..) {
            match event {
                Event::Started(id, pool) => {
                    let query = &self.history.queries[id];
                    self.tallies[pool].add_wait(self.now - query.arrival(), query.client);
                    let has_executors = self.rules.executors.is_some();
                    let work = if has_executors { Work::of(query, self.history) } else { None };
                    let startup_ms = work.map_or(0, |work| work.startup_ms);
                    self.tallies[pool].shares += self.manager.pools[pool].share_of(id);
                    self.schedule(
                        id,
                        Run {
                            pool,
                            routed_to: pool,
                            started: self.now,
                            pace: Pace::new(self.now + startup_ms, query.run_ms.into()),
                            work,
                            is_starting: startup_ms > 0,
                            due: 0,
                            moves: 0,
                            next_check: self.now,
                            forced_at: None,
                        },
                    );
                }
                Event::Moved { query, from, to } => {
                    self.tallies[from].results.moved += 1;
                    if let Some(&run) = self.runs.get(&query) {
                        self.schedule(query, Run { pool: to, forced_at: None, ..run });
                    }
                }
                Event::Killed(id, pool, cause) => {
                    self.runs.remove(&id);
                    self.tallies[pool].results.killed += 1;
                    match cause {
                        Cause::Trigger(index) => count_firing(
                            &mut self.triggers,
                            &self.manager.pools[pool].triggers[index].name,
                            self.history,
                            &self.history.queries[id],
                        ),
                        Cause::TargetFull => self.tallies[pool].results.killed_by_full_target += 1,
                        Cause::NewPlan => self.tallies[pool].results.killed_by_switch += 1,
                    }
                }
                Event::Unmanaged(id) => self.run_unmanaged(id),
            }
        }
        self.manager.events = events;
        if !self.manager.touched.is_empty() {
            self.share_executors();
        }
        while let Some(id) = self.manager.touched.pop() {
            let pool = &self.manager.pools[id];
            self.tallies[id]
                .results
                .timeline
                .record(self.now - self.first_arrival, [pool.running.len(), pool.queue.len()]);
        }
    }

    fn share_executors(&mut self) {
        let Some(total) = self.rules.executors.map(f64::from) else { return };
        let working = self.runs.iter().filter(|(_, run)| !run.is_starting);
        let working: Vec<_> =
            working.filter_map(|(&id, &run)| Some((id, run, run.work?))).collect();
        let claims = working.iter().map(|(id, run, work)| {
            (total * self.manager.pools[run.pool].share_of(*id), work.width)
        });
        let claims: Vec<_> = claims.collect();
        for (((id, run, work), (guarantee, _)), executors) in
            working.into_iter().zip(&claims).zip(allot(total, &claims))
        {
            if let Some((work, pace)) = work.reallotted(run.pace, self.now, *guarantee, executors) {
                self.schedule(id, Run { work: Some(work), pace, ..run });
            }
        }
    }

    /// It waits for nothing and holds no slot, so its whole life can be worked out at once.
    fn run_unmanaged(&mut self, id: QueryId) {
        let query = &self.history.queries[id];
        self.unmanaged.queries += 1;
        let kills = self.unmanaged_kills.iter().filter_map(|(trigger, limit)| {
            Some((
                limit.passed_at(query, self.now, Pace::new(self.now, query.run_ms.into()))?,
                &trigger.name,
            ))
        });
        if let Some((_, name)) =
            kills.min().filter(|(at, _)| *at < self.now + i64::from(query.run_ms))
        {
            self.unmanaged.killed += 1;
            count_firing(&mut self.triggers, name, self.history, query);
        }
    }

    pub(super) fn results(
        mut self,
        name: &str,
        order: Option<Vec<String>>,
        tez_ams: i64,
    ) -> PlanResults {
        self.run_until(i64::MAX);
        let order = order.unwrap_or_else(|| self.manager.pools.keys().cloned().collect());
        let pools = order.iter().filter_map(|path| {
            let (id, _, pool) = self.manager.pools.get_full(path)?;
            let mut results = std::mem::take(&mut self.tallies[id])
                .finish(self.history, self.now - self.first_arrival);
            results.never_started = pool.queue.len();
            Some((path.clone(), results))
        });
        PlanResults {
            name: name.to_owned(),
            executors: self.rules.executors,
            hive: self.rules.version.major(),
            switches: None,
            tez_ams,
            pools: pools.collect(),
            unmanaged: self.unmanaged,
            triggers: self.triggers,
        }
    }
}

fn count_firing(
    triggers: &mut BTreeMap<String, TriggerResults>,
    name: &str,
    history: &History,
    query: &PastQuery,
) {
    if let Some(trigger) = triggers.get_mut(name) {
        trigger.fired += 1;
        *trigger.users.entry(history.clients[query.client as usize].user.clone()).or_default() += 1;
    }
}
