//! A replay in plain words: who waits, where, and what to change.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools as _;

use crate::sizing::simulate::results::{PlanResults, PoolResults};
use crate::text::{printable, some_of, whole_duration};

/// A shorter wait is lost in the start of a DAG.
const NOTICED_MS: i64 = 1000;
const MOST_POOLS: usize = 5;

/// A finding and its remedy. Names stand in backticks.
pub(super) struct Remark {
    pub finding: String,
    pub advice: String,
}

pub(super) fn waits_long(pool: &PoolResults) -> bool {
    pool.wait_ms.p95 >= NOTICED_MS || pool.never_started > 0
}

fn queries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "query" } else { "queries" })
}

fn mostly<T: Ord + Copy>(amounts: &BTreeMap<String, T>) -> String {
    let users = amounts
        .iter()
        .filter(|(user, _)| !user.is_empty())
        .sorted_by_key(|(_, amount)| Reverse(**amount));
    let named = users.take(3).map(|(user, _)| format!("`{}`", printable(user))).join(", ");
    if named.is_empty() { named } else { format!(" That is mostly {named}.") }
}

/// One sentence, and the remarks from the worst down.
pub(super) fn verdict(plan: &PlanResults) -> (String, Vec<Remark>) {
    let slow = plan
        .pools
        .iter()
        .filter(|(_, pool)| waits_long(pool))
        .sorted_by_key(|(_, pool)| Reverse(pool.wait_ms.p95))
        .collect_vec();
    let unused = |pool: &PoolResults| pool.parallelism.saturating_sub(pool.peak_running.max(1));
    let idle = plan
        .pools
        .iter()
        .filter(|(_, pool)| unused(pool) > 0)
        .sorted_by_key(|(_, pool)| Reverse(unused(pool)));
    let idle = some_of(idle.map(|(path, pool)| format!("{} in `{path}`", unused(pool))), 3);

    let mut remarks = slow.iter().take(MOST_POOLS).map(|(path, pool)| Remark {
        finding: format!(
            "In `{path}`, one query in twenty waits {} or more for a slot, and the longest {}.{}",
            whole_duration(pool.wait_ms.p95), whole_duration(pool.wait_ms.max), mostly(&pool.wait_by_user)
        ),
        advice: format!(
            "Raise its parallelism from {}; up to {} were queued.",
            pool.parallelism, pool.peak_queued
        ),
    }).collect_vec();
    remarks.extend((slow.len() > MOST_POOLS).then(|| Remark {
        finding: format!(
            "Queries also wait in {}.",
            some_of(slow[MOST_POOLS..].iter().map(|(path, _)| format!("`{path}`")), 10)
        ),
        advice: String::new(),
    }));
    if let Some(first) = remarks.first_mut() {
        first.advice += " `hiveplan tune` finds the least that meets a goal.";
    }
    let full = plan.pools.iter().filter(|(_, pool)| pool.killed_by_full_target > 0);
    remarks.extend(full.take(MOST_POOLS).map(|(path, pool)| {
        Remark {
            finding: format!(
                "A move out of `{path}` into a full pool kills {}.",
                queries(pool.killed_by_full_target)
            ),
            advice:
                "Give the target more slots, or on Hive 4 turn on `hive.server2.wm.delayed.move`."
                    .to_owned(),
        }
    }));
    let kills = plan.triggers.iter().filter(|(_, trigger)| trigger.kills && trigger.fired > 0);
    remarks.extend(
        kills.sorted_by_key(|(_, trigger)| Reverse(trigger.fired)).take(MOST_POOLS).map(
            |(name, trigger)| Remark {
                finding: format!(
                    "Trigger `{name}` kills {}.{}",
                    queries(trigger.fired),
                    mostly(&trigger.users)
                ),
                advice: "If they should finish, raise its limit.".to_owned(),
            },
        ),
    );
    remarks.extend(plan.switches.filter(|switches| switches.killed > 0).map(|switches| Remark {
        finding: format!("Switches of plans kill {}.", queries(switches.killed)),
        advice: "Switch with `--drain`.".to_owned(),
    }));
    remarks.extend((!idle.is_empty()).then(|| {
        Remark {
            finding: format!("Some slots are never used: {idle}."),
            advice: if slow.is_empty() {
                "Each keeps a Tez AM running."
            } else {
                "They could go to the pools that wait."
            }
            .to_owned(),
        }
    }));
    let waits = match &slow[..] {
        [] => "Hardly any query waits for a slot".to_owned(),
        [(path, _)] => format!("Queries wait in `{path}`"),
        _ => format!("Queries wait in {} of {} pools", slow.len(), plan.pools.len()),
    };
    let kills = match plan.killed() {
        0 => "none is".to_owned(),
        1 => "1 is".to_owned(),
        many => format!("{many} are"),
    };
    let blind = plan.triggers.values().any(|trigger| !trigger.has_counter);
    (
        format!(
            "{waits}, and {kills} killed.{}",
            if blind { " Some triggers cannot be tested on this history." } else { "" }
        ),
        remarks,
    )
}
