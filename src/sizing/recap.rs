//! What really happened in each pool over a stretch of time, from the log. These types are also the JSON of `report`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools as _;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::history::{Activity, Intervention, Turn};
use super::simulate::Timeline;
use super::simulate::results::Spread;

const HEAVIEST_USERS: usize = 5;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Recap {
    /// The first and the last moment that it covers, in UTC.
    pub since: String,
    pub until: String,
    /// Those with the longest waits first.
    pub pools: Vec<PoolRecap>,
    pub kills: Vec<Kill>,
    pub moves: Vec<Move>,
    /// Only with `--split-at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
    /// What had to be assumed, and what is missing from the log.
    pub notes: Vec<String>,
    /// In milliseconds since the epoch, and the server's clock less UTC.
    #[serde(skip)]
    pub span: (i64, i64),
    #[serde(skip)]
    pub zone_ms: i64,
}

/// The same figures on either side of one moment. A query counts on the side on which it asked for its slot.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Split {
    pub at: String,
    #[serde(skip)]
    pub at_ms: i64,
    pub before: Vec<PoolRecap>,
    pub after: Vec<PoolRecap>,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "Pool")]
pub(crate) struct PoolRecap {
    pub path: String,
    /// Sent here. Each DAG of a query takes a slot of its own, and counts.
    pub queries: usize,
    /// Killed while here.
    pub killed: usize,
    /// For a slot. A query that never got one counts with the time that it had waited.
    pub wait_ms: Spread,
    /// From its slot to its end, in whichever pool, of the queries that have ended.
    pub run_ms: Spread,
    /// Those who held its slots longest.
    pub users: Vec<UserRecap>,
    #[serde(skip)]
    pub longest_wait_by: String,
    #[serde(skip)]
    pub slots: Option<usize>,
    #[serde(skip)]
    pub timeline: Timeline,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "User")]
pub(crate) struct UserRecap {
    pub user: String,
    pub queries: usize,
    /// In all.
    pub run_ms: i64,
    pub wait_ms: i64,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Affected {
    /// In UTC.
    pub at: String,
    #[serde(skip)]
    pub at_ms: i64,
    /// Hive's id of the query.
    pub id: String,
    /// Null if the log does not tell.
    pub user: Option<String>,
    /// Where the query was. Null if it was unmanaged, or began before the log does.
    pub pool: Option<String>,
    /// Null if no trigger did it.
    pub trigger: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Kill {
    #[serde(flatten)]
    pub query: Affected,
    /// In Hive's words.
    pub reason: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Move {
    #[serde(flatten)]
    pub query: Affected,
    pub to: String,
}

/// In milliseconds since the epoch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Window {
    pub since: Option<i64>,
    pub until: Option<i64>,
}

impl Window {
    fn has(self, time: i64) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time < until)
    }
}

fn stamp(ms: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(ms).unwrap_or_default())
}

fn all_turns(activity: &Activity) -> impl Iterator<Item = &Turn> {
    activity.ended_turns.iter().chain(activity.turns.values())
}

impl Recap {
    pub(crate) fn of(activity: &Activity, window: Window, split_at: Option<i64>) -> Self {
        let end = activity.utc(activity.last_line);
        let first = all_turns(activity).map(|turn| activity.utc(turn.asked)).min().unwrap_or(end);
        let span = (
            window.since.map_or(first, |since| since.max(first)),
            window.until.map_or(end, |until| until.min(end)),
        );
        let mut pools = pools(activity, window);
        draw(activity, span, &mut pools);

        let affected = |event: &Intervention| Affected {
            at: stamp(activity.utc(event.at)),
            at_ms: activity.utc(event.at),
            id: event.id.clone(),
            user: if event.user.is_empty() { None } else { Some(event.user.clone()) },
            pool: event.pool.clone(),
            trigger: event.trigger.clone(),
        };
        let is_within = |event: &&Intervention| window.has(activity.utc(event.at));
        let kills = activity.kills.iter().filter(is_within);
        let moves = activity.moves.iter().filter(is_within);
        let split = split_at.map(|at| Split {
            at: stamp(at),
            at_ms: at,
            before: self::pools(
                activity,
                Window { until: Some(window.until.map_or(at, |until| until.min(at))), ..window },
            ),
            after: self::pools(activity, Window { since: window.since.max(Some(at)), ..window }),
        });
        Self {
            since: stamp(span.0),
            until: stamp(span.1),
            pools,
            kills: kills
                .map(|kill| Kill { query: affected(kill), reason: kill.detail.clone() })
                .collect(),
            moves: moves
                .map(|moved| Move { query: affected(moved), to: moved.detail.clone() })
                .collect(),
            split,
            notes: notes(activity, window, (first, end)),
            span,
            zone_ms: activity.stated_zone.or(activity.offset).unwrap_or(0),
        }
    }
}

fn notes(activity: &Activity, window: Window, (first, end): (i64, i64)) -> Vec<String> {
    let mut notes = [activity.warnings.as_slice(), &activity.notes].concat();
    if !activity.has_routes {
        notes.push("The log sends no query to a pool: no plan was active, or it lacks the INFO lines of WorkloadManager.".to_owned());
    }
    if activity.offset.or(activity.stated_zone).is_none() {
        notes
            .push("The log does not tell its time zone, so its times are taken as UTC.".to_owned());
    }
    if window.since.is_some_and(|since| since < first || since > end)
        || window.until.is_some_and(|until| until > end || until < first)
    {
        notes.push(format!(
            "The log has queries only from {} to {}. Nothing is known of the time outside that.",
            stamp(first),
            stamp(end)
        ));
    }
    notes
}

fn pools(activity: &Activity, window: Window) -> Vec<PoolRecap> {
    let mut by_pool: BTreeMap<&str, Vec<&Turn>> = BTreeMap::new();
    for turn in all_turns(activity).filter(|turn| window.has(activity.utc(turn.asked))) {
        by_pool.entry(&turn.pool).or_default().push(turn);
        for (_, target) in &turn.moves {
            by_pool.entry(target).or_default();
        }
    }
    let kills = activity.kills.iter().filter(|kill| window.has(activity.utc(kill.at)));
    let killed = kills.filter_map(|kill| kill.pool.as_deref()).counts();
    let wait = |turn: &Turn| {
        (turn.started.or(turn.ended).unwrap_or(activity.last_line) - turn.asked).max(0)
    };
    let held = |turn: &Turn| {
        turn.started
            .map_or(0, |started| (turn.ended.unwrap_or(activity.last_line) - started).max(0))
    };

    let mut pools = Vec::new();
    for (path, turns) in by_pool {
        let mut users: BTreeMap<&str, UserRecap> = BTreeMap::new();
        for turn in &turns {
            let own = users
                .entry(&turn.user)
                .or_insert_with(|| UserRecap { user: turn.user.clone(), ..UserRecap::default() });
            (own.queries, own.run_ms, own.wait_ms) =
                (own.queries + 1, own.run_ms + held(turn), own.wait_ms + wait(turn));
        }
        let ended = turns.iter().filter(|turn| turn.started.is_some() && turn.ended.is_some());
        pools.push(PoolRecap {
            path: path.to_owned(),
            queries: turns.len(),
            killed: killed.get(path).copied().unwrap_or(0),
            wait_ms: Spread::of(&mut turns.iter().map(|turn| wait(turn)).collect_vec()),
            run_ms: Spread::of(&mut ended.map(|turn| held(turn)).collect_vec()),
            users: users
                .into_values()
                .sorted_by_key(|user| Reverse(user.run_ms))
                .take(HEAVIEST_USERS)
                .collect(),
            longest_wait_by: turns
                .iter()
                .max_by_key(|turn| wait(turn))
                .map(|turn| turn.user.clone())
                .unwrap_or_default(),
            slots: activity.slots.get(path).copied(),
            timeline: Timeline::default(),
        });
    }
    pools.sort_by_key(|pool| Reverse((pool.wait_ms.p95, pool.wait_ms.max)));
    pools
}

/// Fills in each pool's load over time, with the queries that came before the stretch too.
fn draw(activity: &Activity, (since, until): (i64, i64), pools: &mut [PoolRecap]) {
    const RUNNING: usize = 0;
    const QUEUED: usize = 1;
    // Each is a time, whether a query enters or leaves, and its state. At one time, those that leave come first.
    let mut changes: BTreeMap<&str, Vec<(i64, bool, usize)>> = BTreeMap::new();
    let mut stay = |pool, state, from: i64, to: i64| {
        let (from, to) = (activity.utc(from).max(since), activity.utc(to).min(until));
        if from < to {
            changes.entry(pool).or_default().extend([(from, true, state), (to, false, state)]);
        }
    };
    for turn in all_turns(activity) {
        let end = turn.ended.unwrap_or(activity.last_line);
        stay(turn.pool.as_str(), QUEUED, turn.asked, turn.started.unwrap_or(end));
        let Some(mut from) = turn.started else { continue };
        let mut pool = turn.pool.as_str();
        for (at, target) in &turn.moves {
            stay(pool, RUNNING, from, *at);
            (pool, from) = (target, *at);
        }
        stay(pool, RUNNING, from, end);
    }
    for pool in pools {
        let mut load = [0, 0];
        for (at, enters, state) in
            changes.remove(pool.path.as_str()).unwrap_or_default().into_iter().sorted()
        {
            load[state] = if enters { load[state] + 1 } else { load[state] - 1 };
            pool.timeline.record(at - since, load);
        }
    }
}
