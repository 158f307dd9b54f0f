//! Run times that follow a query's share of the executors. docs/simulation.md states the model.

use itertools::Itertools as _;

use crate::sizing::history::{History, PastQuery, WORK_COLUMNS};

/// A query with no executors still ends, in the far future, unless some come free.
const LEAST_EXECUTORS: f64 = 1e-6;

/// What a query asks of the executors.
#[derive(Clone, Copy)]
pub(super) struct Work {
    /// 0 if it is not known. The query then holds its executors for its recorded time.
    task_ms: f64,
    /// The mean of one task, or 0.
    one_task_ms: f64,
    /// How many executors it can use at once.
    pub width: f64,
    /// Before its first task.
    pub startup_ms: i64,
    /// How many it has now, and how many of those are lent.
    held: (f64, f64),
}

#[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
impl Work {
    /// `None` for a query of whose tasks nothing is known.
    pub(super) fn of(query: &PastQuery, history: &History) -> Option<Self> {
        let [task_ms, max_tasks, startup_ms, tasks] = WORK_COLUMNS.map(|name| {
            history.counters.get(name).map_or(0, |values| values[query.row as usize].max(0))
        });
        let startup_ms =
            if task_ms == 0 { 0 } else { startup_ms.min(i64::from(query.run_ms) - 1).max(0) };
        // It can use at least as many as it did on average.
        let used = task_ms as f64 / (i64::from(query.run_ms) - startup_ms).max(1) as f64;
        // With one task at a time, more executors would not have made it faster.
        let width = if max_tasks > 1 || task_ms == 0 { used.max(max_tasks as f64) } else { used };
        let one_task_ms = if tasks == 0 { 0.0 } else { task_ms as f64 / tasks as f64 };
        if width <= 0.0 {
            return None;
        }
        Some(Self { task_ms: task_ms as f64, one_task_ms, width, startup_ms, held: (0.0, 0.0) })
    }

    /// Gives it so many executors from now on. `None` if that changes nothing.
    pub(super) fn reallotted(
        self,
        pace: Pace,
        now: i64,
        guarantee: f64,
        executors: f64,
    ) -> Option<(Self, Pace)> {
        let held = (executors, (executors - guarantee).max(0.0));
        if self.task_ms == 0.0 || held == self.held && pace.is_set {
            return None;
        }
        // LLAP takes a lent executor back by killing its task, which is half done on average.
        let lost = (self.held.0 - executors).clamp(0.0, self.held.1) * self.one_task_ms / 2.0;
        // With fewer executors than tasks, the last wave leaves some of them idle.
        let tail = if executors < self.width {
            (1.0 - 1.0 / executors).max(0.0) * self.one_task_ms / 2.0
        } else {
            0.0
        };
        let done = (pace.done + (now - pace.origin).max(0) as f64 / pace.length_ms).min(1.0)
            - lost / self.task_ms;
        let length_ms = self.task_ms / executors.max(LEAST_EXECUTORS) + tail;
        Some((
            Self { held, ..self },
            Pace { origin: now.max(pace.origin), length_ms, done: done.max(0.0), is_set: true },
        ))
    }
}

/// Each query, given by its guarantee and its width, gets as much of its guarantee as it can use. The rest is
/// lent in equal parts to those that can use more.
#[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
pub(super) fn allot(total: f64, queries: &[(f64, f64)]) -> Vec<f64> {
    let mut allotted = queries.iter().map(|(guarantee, width)| guarantee.min(*width)).collect_vec();
    let mut spare = (total - allotted.iter().sum::<f64>()).max(0.0);
    let wants = queries.iter().zip(&allotted).map(|((_, width), own)| width - own).collect_vec();
    let order = (0..queries.len()).sorted_by(|&a, &b| wants[a].total_cmp(&wants[b]));
    for (served, index) in order.enumerate() {
        let lent = wants[index].min(spare / (queries.len() - served) as f64);
        allotted[index] += lent;
        spare -= lent;
    }
    allotted
}

/// How fast a query has gone since `origin`: at that speed, all of its work would take `length_ms`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pace {
    pub origin: i64,
    length_ms: f64,
    /// The part of its work that was done at `origin`.
    done: f64,
    /// It follows from an allotment, and not from the recorded run time.
    is_set: bool,
}

#[expect(clippy::cast_possible_truncation, reason = "times are far below 2^53")]
impl Pace {
    pub(super) fn new(origin: i64, length_ms: f64) -> Self {
        Self { origin, length_ms, done: 0.0, is_set: false }
    }

    /// When this part of its work is done.
    pub(super) fn time_of(self, part: f64) -> i64 {
        self.origin.saturating_add(((part - self.done) * self.length_ms + 1e-6).floor() as i64)
    }
}
