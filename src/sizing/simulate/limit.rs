//! When a past query would pass a trigger's limit.

use super::executors::Pace;
use super::manager::PoolTrigger;
use crate::hive::trigger::Action;
use crate::sizing::history::{History, PastQuery};

/// A trigger's limit, and where its counter's values come from.
#[derive(Clone, Copy)]
pub(super) struct Limit<'a> {
    gauge: Gauge<'a>,
    above: i64,
    pub kills: bool,
}

#[derive(Clone, Copy)]
enum Gauge<'a> {
    SinceSubmission,
    SinceStart,
    /// It grows evenly to its final value.
    Counter(&'a [i64]),
    Missing,
}

impl<'a> Limit<'a> {
    pub(super) fn of(trigger: &PoolTrigger, history: &'a History) -> Self {
        let gauge = match trigger.condition.counter.name.as_str() {
            "ELAPSED_TIME" => Gauge::SinceSubmission,
            "EXECUTION_TIME" => Gauge::SinceStart,
            name => {
                history.counters.get(name).map_or(Gauge::Missing, |values| Gauge::Counter(values))
            }
        };
        Self { gauge, above: trigger.condition.limit, kills: trigger.action == Action::Kill }
    }

    pub(super) fn has_counter(&self) -> bool {
        !matches!(self.gauge, Gauge::Missing)
    }

    /// The first millisecond at which the query is past the limit.
    #[expect(clippy::cast_precision_loss, reason = "only the ratio matters")]
    pub(super) fn passed_at(&self, query: &PastQuery, started: i64, pace: Pace) -> Option<i64> {
        match self.gauge {
            Gauge::SinceSubmission => query.submitted.checked_add(self.above)?.checked_add(1),
            Gauge::SinceStart => started.checked_add(self.above)?.checked_add(1),
            Gauge::Counter(values) => {
                let last = Some(values[query.row as usize]).filter(|&last| last > self.above)?;
                pace.time_of(self.above as f64 / last as f64).checked_add(1)
            }
            Gauge::Missing => None,
        }
    }
}
