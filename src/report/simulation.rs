//! A replay as tables, which the text and the HTML report share, and as JSON.

use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;

use super::{JSON_VERSION, UNMANAGED, table};
use crate::hive::shares::percent;
use crate::sizing::history::{History, PastQuery, WORK_COLUMNS};
use crate::sizing::simulate::WaitGoal;
use crate::sizing::simulate::results::{PlanResults, PoolResults, Unmanaged};
use crate::text::{duration, printable, whole_duration};

const MAX_USERS: usize = 3;
const ASSUMPTIONS: [&str; 3] = [
    "A query takes its recorded run time, whatever its share of the cluster.",
    "Its counters grow evenly, and a trigger acts as soon as its limit is passed.",
    "Queries arrive as recorded: nobody retries one that is killed, or holds back while one waits.",
];

const TIMETABLE_ASSUMPTION: &str = "Each switch starts on time, and no drain times out.";

/// The output of `hiveplan simulate --format json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan simulate")]
pub(crate) struct Simulation {
    /// Fields are only ever added under one version.
    version: u32,
    /// Those that went through the plans.
    queries: usize,
    /// Those that bypass the pools.
    fetch_only: usize,
    /// Rows left out by `--skip-bad-rows`.
    bad_rows: usize,
    /// Queries of a log that could not be put together.
    incomplete: usize,
    /// The first arrival, and the offset of the clock that it was logged by.
    #[serde(skip)]
    pub start: (i64, i64),
    /// Why the effect of fractions and policies cannot be told: plans that differ only in those then replay alike.
    /// Null where run times follow shares.
    fractions_unknown: Option<&'static str>,
    pub assumptions: Vec<String>,
    pub plans: Vec<PlanResults>,
}

pub(super) struct TitledTable {
    pub title: &'static str,
    pub header: Vec<&'static str>,
    pub numeric: std::ops::Range<usize>,
    pub rows: Vec<Vec<String>>,
}

/// A figure of no queries is not 0.
fn of_any(queries: usize, figure: String) -> String {
    if queries == 0 { "-".to_owned() } else { figure }
}

impl Simulation {
    /// `executors` are those that run times follow, or why they follow none.
    pub(crate) fn new(
        history: &History,
        plans: Vec<PlanResults>,
        executors: Result<u32, &'static str>,
    ) -> Self {
        let mut assumptions: Vec<String> =
            ASSUMPTIONS.map(str::to_owned).into_iter().chain(history.notes.clone()).collect();
        if let Ok(executors) = executors {
            assumptions[0] = format!(
                "A query runs on its share of {executors} executors, and on spare ones, as far as it has tasks for them."
            );
            let unknown = history.counters.get(WORK_COLUMNS[0]).map_or(0, |times| {
                history.queries.iter().filter(|query| times[query.row as usize] <= 0).count()
            });
            if unknown > 0 {
                assumptions.push(format!(
                    "Queries with no task time take their recorded run time: {unknown}."
                ));
            }
            if !history.counters.contains_key(WORK_COLUMNS[1]) {
                assumptions.push(
                    "The history has no max_tasks, so no query runs faster than it did.".to_owned(),
                );
            }
        }
        if plans.iter().any(|plan| plan.switches.is_some()) {
            assumptions.push(TIMETABLE_ASSUMPTION.to_owned());
        }
        for plan in &plans {
            let blind = plan.triggers.iter().filter(|(_, trigger)| !trigger.has_counter);
            assumptions.extend(blind.map(|(name, trigger)| {
                format!(
                    "The history has no {}, so trigger `{name}` never fires here.",
                    trigger.counter
                )
            }));
            let stalled = plan.pools.iter().filter(|(_, pool)| pool.never_started > 0);
            assumptions.extend(stalled.map(|(path, pool)| {
                format!("In `{path}`, queries that never start are left out of the waits: {}. After a KILL, Hive 3 starts none until the next arrival.", pool.never_started)
            }));
        }
        let assumptions = assumptions.into_iter().unique().collect();
        Self {
            version: JSON_VERSION,
            queries: history.queries.len(),
            fetch_only: history.fetches.len(),
            bad_rows: history.bad_rows,
            incomplete: history.incomplete,
            start: (history.queries.first().map_or(0, PastQuery::arrival), history.utc_offset_ms),
            fractions_unknown: executors.err(),
            assumptions,
            plans,
        }
    }

    /// A line, or nothing.
    pub(super) fn untold(&self) -> String {
        let line =
            |why| format!("The effect of fractions and policies cannot be told, as {why}.\n");
        self.fractions_unknown.map(line).unwrap_or_default()
    }

    pub(super) fn headline(&self) -> String {
        let plans = self
            .plans
            .iter()
            .map(|plan| {
                format!(
                    "{} ({} Tez AM{}, Hive {})",
                    plan.name,
                    plan.tez_ams,
                    if plan.tez_ams == 1 { "" } else { "s" },
                    plan.hive
                )
            })
            .join(" and ");
        format!(
            "{} queries through {plans}. Fetch-only queries, which bypass the pools: {}.",
            self.queries, self.fetch_only
        )
    }

    /// Each pool with the results of each plan that has it.
    pub(super) fn by_pool(
        &self,
    ) -> impl Iterator<Item = (&String, Vec<(&PlanResults, &PoolResults)>)> {
        let paths = self.plans.iter().flat_map(|plan| plan.pools.keys()).unique();
        paths.map(|path| {
            (
                path,
                self.plans.iter().filter_map(|plan| Some((plan, plan.pools.get(path)?))).collect(),
            )
        })
    }

    pub(super) fn tables(&self) -> Vec<TitledTable> {
        let tables = [self.switches(), self.waits(), self.loads(), self.triggers()]
            .into_iter()
            .filter(|table| !table.rows.is_empty());
        tables
            .map(|table| if self.plans.len() == 1 { table.without_plan() } else { table })
            .collect()
    }

    /// A row for each pool of each plan, then one for each plan's unmanaged queries, which fills a single column.
    fn per_pool(
        &self,
        header: &[&str],
        cells: impl Fn(&PoolResults) -> Vec<String>,
        unmanaged: (usize, fn(&Unmanaged) -> usize),
    ) -> Vec<Vec<String>> {
        let pools = self.by_pool().flat_map(|(path, plans)| {
            plans.into_iter().map(move |(plan, pool)| (path, plan, pool))
        });
        let pools = pools.map(|(path, plan, pool)| {
            [vec![path.clone(), plan.name.clone()], cells(pool)].concat()
        });
        let outside = self.plans.iter().filter(|plan| plan.unmanaged.queries > 0).map(|plan| {
            let mut row = vec!["-".to_owned(); header.len()];
            (row[0], row[1], row[unmanaged.0]) =
                (UNMANAGED.to_owned(), plan.name.clone(), unmanaged.1(&plan.unmanaged).to_string());
            row
        });
        pools.chain(outside).collect()
    }

    fn switches(&self) -> TitledTable {
        let rows = self.plans.iter().filter_map(|plan| {
            let switches = plan.switches?;
            let others = plan.killed() - switches.killed;
            let counts = [switches.count, switches.killed, others].map(|count| count.to_string());
            Some(
                [plan.name.clone()]
                    .into_iter()
                    .chain(counts)
                    .chain([whole_duration(switches.longest_drain_ms)])
                    .collect(),
            )
        });
        let header =
            vec!["switching", "switches", "killed by them", "killed by triggers", "longest drain"];
        TitledTable { title: "Switches", header, numeric: 1..5, rows: rows.collect() }
    }

    fn waits(&self) -> TitledTable {
        let with_run_times = self.plans.iter().any(|plan| plan.executors.is_some());
        let mut header = vec![
            "pool",
            "plan",
            "slots",
            "queries",
            "wait: mean",
            "p50",
            "p95",
            "max",
            "latency: p50",
            "p95",
        ];
        if with_run_times {
            header.extend(["run: mean", "p95"]);
        }
        let cells = |pool: &PoolResults| {
            let runs = [duration(pool.run_ms.mean), whole_duration(pool.run_ms.p95)]
                .map(|cell| of_any(pool.finished, cell));
            let (wait, latency) = (pool.wait_ms, pool.latency_ms);
            let waits = [wait.p50, wait.p95, wait.max].map(whole_duration);
            let waits = [duration(wait.mean)]
                .into_iter()
                .chain(waits)
                .map(|cell| of_any(pool.queries, cell));
            let latencies =
                [latency.p50, latency.p95].map(|ms| of_any(pool.finished, whole_duration(ms)));
            let mut cells = vec![pool.parallelism.to_string(), pool.queries.to_string()];
            cells.extend(waits.chain(latencies));
            if with_run_times {
                cells.extend(runs);
            }
            cells
        };
        let rows = self.per_pool(&header, cells, (3, |unmanaged| unmanaged.queries));
        TitledTable { title: "Waits and latency", numeric: 2..header.len(), header, rows }
    }

    fn loads(&self) -> TitledTable {
        let header = vec![
            "pool",
            "plan",
            "peak: running",
            "queued",
            "moved",
            "killed: trigger",
            "target full",
            "share at start",
            "cache hits",
        ];
        let cells = |pool: &PoolResults| {
            let counts = [
                pool.peak_running,
                pool.peak_queued,
                pool.moved,
                pool.killed - pool.killed_by_full_target - pool.killed_by_switch,
                pool.killed_by_full_target,
            ];
            counts
                .map(|count| count.to_string())
                .into_iter()
                .chain([
                    of_any(pool.queries, percent(pool.mean_share)),
                    pool.cache_hit_ratio.map_or("-".to_owned(), percent),
                ])
                .collect()
        };
        let rows = self.per_pool(&header, cells, (5, |unmanaged| unmanaged.killed));
        TitledTable { title: "Load and kills", numeric: 2..header.len(), header, rows }
    }

    fn triggers(&self) -> TitledTable {
        let triggers = self.plans.iter().flat_map(|plan| {
            plan.triggers.iter().map(move |(name, trigger)| (name, plan, trigger))
        });
        let rows = triggers.sorted_by_key(|(name, ..)| *name).map(|(name, plan, trigger)| {
            let most = trigger
                .users
                .iter()
                .sorted_by_key(|(_, count)| std::cmp::Reverse(**count))
                .take(MAX_USERS);
            let more = trigger
                .users
                .len()
                .checked_sub(MAX_USERS)
                .filter(|&more| more > 0)
                .map(|more| format!("{more} more"));
            let users = most
                .map(|(user, count)| {
                    format!(
                        "{} ({count})",
                        if user.is_empty() { "unknown".to_owned() } else { printable(user) }
                    )
                })
                .chain(more)
                .join(", ");
            vec![
                name.clone(),
                plan.name.clone(),
                if trigger.has_counter {
                    trigger.fired.to_string()
                } else {
                    "no counter".to_owned()
                },
                users,
            ]
        });
        TitledTable {
            title: "Triggers",
            header: vec!["trigger", "plan", "fired", "whom"],
            numeric: 2..3,
            rows: rows.collect(),
        }
    }

    pub(crate) fn text(&self) -> String {
        let tables = self
            .tables()
            .into_iter()
            .map(|each| table(&each.header, each.numeric, each.rows))
            .join("\n");
        format!("{}\n{}\n{tables}\n{}", self.headline(), self.untold(), self.assumed())
    }

    pub(crate) fn assumed(&self) -> String {
        format!(
            "Assumed:\n{}",
            self.assumptions.iter().map(|line| format!("- {}\n", printable(line))).join("")
        )
    }

    /// For a simulation of the plan as it is, and as tuned.
    pub(crate) fn tuning(&self, goals: &[WaitGoal]) -> String {
        let [before, after] = &self.plans[..] else { return String::new() };
        let change =
            |of: &dyn Fn(&PlanResults) -> String| format!("{} -> {}", of(before), of(after));
        let rows = goals.iter().map(|goal| {
            vec![
                goal.to_string(),
                change(&|plan| plan.pools[&goal.pool].parallelism.to_string()),
                change(&|plan| goal.measured(plan).map_or("-".to_owned(), duration)),
            ]
        });
        let killed = change(&|plan| plan.killed().to_string());
        let caution = if after.killed() > before.killed() {
            "Mind that this kills more queries, as it would with all the slots that these pools could use. `hiveplan simulate` tells why.\n"
        } else {
            ""
        };
        format!(
            "{}\nTez AMs: {}. Queries killed: {killed}.\n{caution}{}",
            table(&["goal", "slots", "measured"], 0..0, rows),
            change(&|plan| plan.tez_ams.to_string()),
            self.untold()
        )
    }
}

impl TitledTable {
    fn without_plan(mut self) -> Self {
        self.header.remove(1);
        self.rows.iter_mut().for_each(|row| drop(row.remove(1)));
        Self { numeric: self.numeric.start - 1..self.numeric.end - 1, ..self }
    }
}
