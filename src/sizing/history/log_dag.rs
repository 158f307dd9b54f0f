//! What the log tells about one DAG.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use super::WORK_COLUMNS;
use super::log_event::LogEvent;

/// LLAP's two counters leave out the time that tasks wait in a daemon. Tez's own includes it.
const RUNNING_NS: [&str; 2] = ["GUARANTEED_RUNNING_NS", "SPECULATIVE_RUNNING_NS"];
const WALL_CLOCK: &str = "WALL_CLOCK_MILLIS";

#[derive(Default)]
pub(super) struct Dag {
    pub asked: i64,
    pub client: Option<[String; 4]>,
    pub started: Option<i64>,
    first_task: Option<i64>,
    pub ended: Option<i64>,
    /// When its thread went on to another query, with no word of its end.
    pub abandoned: Option<i64>,
    /// Since when so many tasks are at work.
    at_work: (i64, i64),
    /// The sum of those tasks over time, and that time.
    widths: (i64, i64),
    counters: BTreeMap<String, i64>,
}

impl Dag {
    pub(super) fn new(asked: i64, client: Option<[String; 4]>) -> Self {
        Self { asked, client, ..Self::default() }
    }

    /// For one that was cut short, as its counters leave out the tasks that were still running.
    pub(super) fn forget_task_time(&mut self) {
        self.counters.retain(|name, _| !RUNNING_NS.contains(&name.as_str()) && name != WALL_CLOCK);
    }

    /// The user, the groups, the application and the requested pool.
    pub(super) fn client_or(&self, user: &str) -> [String; 4] {
        self.client.clone().unwrap_or_else(|| [user, "", "", ""].map(str::to_owned))
    }

    pub(super) fn pass(&mut self, time: i64, event: &LogEvent<'_>, wanted: &[String]) {
        match *event {
            LogEvent::GotSlot { .. } | LogEvent::DagStarts => {
                self.started = self.started.or(Some(time));
            }
            LogEvent::Progress { at_work, total, widest } => {
                if at_work > 0 {
                    self.first_task.get_or_insert(time);
                }
                let (since, tasks) = std::mem::replace(&mut self.at_work, (time, at_work));
                if tasks > 0 {
                    let ms = (time - since).clamp(0, u32::MAX.into());
                    self.widths = (
                        self.widths.0.saturating_add(ms.saturating_mul(tasks)),
                        self.widths.1 + ms,
                    );
                }
                for (name, value) in [("DAG_TOTAL_TASKS", total), ("VERTEX_TOTAL_TASKS", widest)] {
                    self.counters.insert(name.to_owned(), value);
                }
            }
            LogEvent::Counter(name, value)
                if RUNNING_NS.contains(&name)
                    || name == WALL_CLOCK
                    || wanted.iter().any(|own| own == name) =>
            {
                self.counters.insert(name.to_owned(), value);
            }
            _ => {}
        }
    }

    pub(super) fn counter(&self, name: &str) -> Option<i64> {
        let get = |name: &str| self.counters.get(name).copied();
        match WORK_COLUMNS.iter().position(|column| *column == name) {
            Some(0) => RUNNING_NS
                .iter()
                .filter_map(|name| Some(get(name)? / 1_000_000))
                .sum1()
                .or(get(WALL_CLOCK)),
            Some(1) => self.widths.0.saturating_add(self.widths.1 / 2).checked_div(self.widths.1),
            Some(2) => Some(self.first_task? - self.started?),
            _ => get(name),
        }
    }
}
