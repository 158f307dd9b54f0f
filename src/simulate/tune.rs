//! The least parallelism that meets goals on a history.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools as _;

use super::outcome::Outcome;
use crate::hive::names::normalize;
use crate::hive::stored::StoredPlan;
use crate::hive::trigger::CounterKind;
use crate::plan::units::{amount, readable};

const STATISTICS: [&str; 6] = ["mean", "p50", "p90", "p95", "p99", "max"];
/// No cluster runs as many Tez AMs for one pool.
pub(crate) const MAX_SLOTS: i32 = 10_000;

/// `bi: p95 wait < 2s`
#[derive(Clone, Debug)]
pub(crate) struct Goal {
    pub pool: String,
    statistic: usize,
    is_latency: bool,
    or_equal: bool,
    limit_ms: i64,
}

impl FromStr for Goal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = || {
            format!(
                "write a goal such as 'bi: p95 wait < 2s', with one of {}, and wait or latency",
                STATISTICS.join(", ")
            )
        };
        let (left, limit) = text.rsplit_once('<').ok_or_else(form)?;
        let (pool, measure) = left.rsplit_once(':').ok_or_else(form)?;
        let measure = measure.to_lowercase();
        let Some((statistic, of @ ("wait" | "latency"))) =
            measure.split_whitespace().collect_tuple()
        else {
            return Err(form());
        };
        Ok(Self {
            pool: normalize(pool),
            statistic: STATISTICS.iter().position(|known| *known == statistic).ok_or_else(form)?,
            is_latency: of == "latency",
            or_equal: limit.starts_with('='),
            limit_ms: amount(limit.trim_start_matches('='), CounterKind::Time)
                .map_err(|cause| cause.to_string())?,
        })
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (of, comparison) = (
            if self.is_latency { "latency" } else { "wait" },
            if self.or_equal { "<=" } else { "<" },
        );
        write!(
            f,
            "{}: {} {of} {comparison} {}",
            self.pool,
            STATISTICS[self.statistic],
            readable(self.limit_ms, CounterKind::Time)
        )
    }
}

#[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
impl Goal {
    /// In milliseconds. There is no latency where every query is killed.
    pub(crate) fn measured(&self, outcome: &Outcome) -> Option<f64> {
        let pool = &outcome.pools[&self.pool];
        let spread = if self.is_latency { pool.latency_ms } else { pool.wait_ms };
        let values = [
            spread.mean,
            spread.p50 as f64,
            spread.p90 as f64,
            spread.p95 as f64,
            spread.p99 as f64,
            spread.max as f64,
        ];
        (!self.is_latency || pool.finished > 0).then_some(values[self.statistic])
    }

    /// Latency leaves killed queries out, so a queue long enough to get them killed would improve it.
    /// As many must therefore finish as in `unlimited`, where none waits.
    pub(crate) fn is_met(&self, outcome: &Outcome, unlimited: &Outcome) -> bool {
        let (pool, limit) = (&outcome.pools[&self.pool], self.limit_ms as f64);
        pool.never_started == 0
            && (!self.is_latency || pool.finished >= unlimited.pools[&self.pool].finished)
            && self
                .measured(outcome)
                .is_some_and(|measured| measured < limit || self.or_equal && measured == limit)
    }
}

/// Changes only the pools that have a goal. In the result, none of them can lose one slot without a
/// goal failing. The error is the outcome with all the slots that they could use.
pub(crate) fn tune(
    plan: &StoredPlan,
    goals: &[Goal],
    replay: &dyn Fn(&StoredPlan) -> Outcome,
) -> Result<(StoredPlan, Outcome), Box<Outcome>> {
    let paths = goals.iter().map(|goal| &goal.pool).unique().collect_vec();
    let with = |slots: &[i32]| {
        let mut tuned = plan.clone();
        for (path, &slots) in paths.iter().zip(slots) {
            tuned.pools.entry((*path).clone()).or_default().parallelism = slots;
        }
        let total = i32::try_from(tuned.total_parallelism()).unwrap_or(i32::MAX);
        StoredPlan { parallelism: plan.parallelism.map(|limit| limit.max(total)), ..tuned }
    };
    let unlimited = replay(&with(&vec![MAX_SLOTS; paths.len()]));
    let meets = |outcome: &Outcome| goals.iter().all(|goal| goal.is_met(outcome, &unlimited));
    if !meets(&unlimited) {
        return Err(Box::new(unlimited));
    }
    let mut slots = paths
        .iter()
        .map(|path| i32::try_from(unlimited.pools[*path].peak_running).unwrap_or(MAX_SLOTS).max(1))
        .collect_vec();
    // Moves tie pools together, so one pool's gain may let another go lower.
    loop {
        let before = slots.clone();
        for at in 0..slots.len() {
            let mut too_few = 0;
            while slots[at] - too_few > 1 {
                let mut tried = slots.clone();
                tried[at] = too_few.midpoint(slots[at]);
                if meets(&replay(&with(&tried))) { slots = tried } else { too_few = tried[at] }
            }
        }
        if slots == before || slots.len() == 1 {
            let tuned = with(&slots);
            let outcome = replay(&tuned);
            return Ok((tuned, outcome));
        }
    }
}
