//! The pools in which a query can outlive a time limit, there or after moves.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools as _;
use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::{Plan, Pool, Trigger};
use crate::hive::trigger::{Action, CounterKind};

/// It counts from submission, so it is ahead of `EXECUTION_TIME` by however long the query has waited.
const ELAPSED_TIME: &str = "ELAPSED_TIME";

fn triggers<'a>(plan: &'a Plan, pool: &'a Pool) -> impl Iterator<Item = &'a Trigger> {
    pool.triggers.iter().map(|name| &plan.triggers[&name.value])
}

/// The longest that a query can run before the trigger fires. `None` unless it is on a time.
fn fires_by(trigger: &Trigger) -> Option<i64> {
    match trigger.condition.counter.kind {
        CounterKind::Time => Some(trigger.condition.limit),
        _ => None,
    }
}

/// Whether a KILL on a time fires no later than the other trigger, however long the query has waited.
fn always_comes_first(kill: &Trigger, other: &Trigger) -> bool {
    let (Some(kill_ms), Some(other_ms)) = (fires_by(kill), fires_by(other)) else { return false };
    let is_behind =
        other.condition.counter.name == ELAPSED_TIME && kill.condition.counter.name != ELAPSED_TIME;
    kill_ms <= other_ms && !is_behind
}

/// Each such pool, and the one where its queries end up with nothing to kill them. A MOVE resets no counter,
/// and where a KILL and a MOVE fire together, the KILL wins.
pub(super) fn endless(plan: &Plan, limit_ms: i64) -> BTreeMap<&str, &str> {
    let mut moves = DiGraphMap::<&str, ()>::new();
    // Those out of pools that do not kill in time themselves.
    let mut among_lenient = DiGraphMap::<&str, ()>::new();
    let mut pending = VecDeque::new();
    let fires_in_time = |trigger: &Trigger| fires_by(trigger).is_some_and(|ms| ms <= limit_ms);
    for (path, pool) in &plan.pools {
        let kills = triggers(plan, pool).filter(|trigger| *trigger.action == Action::Kill);
        // The first on each clock.
        let kills = kills
            .filter(|kill| fires_by(kill).is_some())
            .sorted_by_key(|kill| kill.condition.limit)
            .unique_by(|kill| &kill.condition.counter.name)
            .collect_vec();
        let kills_in_time = kills.iter().any(|kill| fires_in_time(kill));
        let mut must_leave = false;
        for trigger in triggers(plan, pool) {
            let Action::MoveTo(target) = &*trigger.action else { continue };
            if kills.iter().any(|kill| always_comes_first(kill, trigger)) {
                continue;
            }
            moves.add_edge(path, target, ());
            must_leave |= fires_in_time(trigger);
            if !kills_in_time {
                among_lenient.add_edge(path, target, ());
            }
        }
        if !kills_in_time && !must_leave {
            pending.push_back((path.as_str(), path.as_str()));
        }
    }
    let circles = kosaraju_scc(&among_lenient)
        .into_iter()
        .filter(|pools| pools.len() > 1 || among_lenient.contains_edge(pools[0], pools[0]));
    pending.extend(circles.flatten().map(|path| (path, path)));
    let mut ends = BTreeMap::new();
    while let Some((path, end)) = pending.pop_front() {
        if !ends.contains_key(path) {
            ends.insert(path, end);
            pending.extend(
                moves.neighbors_directed(path, Direction::Incoming).map(|from| (from, end)),
            );
        }
    }
    ends
}
