//! When a wait ends, on a clock of the test's own.

use std::cell::{Cell, RefCell};
use std::time::SystemTime;

use super::*;
use crate::connect::clock::Interrupted;
use crate::hive::active_queries::{ActiveQuery, QuerySource};
use crate::hive::metrics::{NoMetrics, PoolLoad};
use crate::hive::stored::StoredPool;
use crate::hive::user_sql::UserSql;

/// It is interrupted at the second `stop_at`.
#[derive(Default)]
struct Seconds {
    passed: Cell<u64>,
    stop_at: Option<u64>,
}

impl Clock for Seconds {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.elapsed()
    }

    fn elapsed(&self) -> Duration {
        Duration::from_secs(self.passed.get())
    }

    fn sleep(&self, time: Duration) -> Result<(), Interrupted> {
        self.passed.set(self.passed.get() + time.as_secs());
        if Some(self.passed.get()) == self.stop_at { Err(Interrupted) } else { Ok(()) }
    }
}

/// Each pool's path, running queries and slots.
fn loads(pools: &[(&str, i64, i64)]) -> Metrics {
    let load = |&(path, running, slots): &(&str, i64, i64)| {
        let (running, parallelism) = (Some(running), Some(slots));
        (path.to_owned(), PoolLoad { running, parallelism, ..PoolLoad::default() })
    };
    Metrics { pools: pools.iter().map(load).collect(), ..Metrics::default() }
}

fn gauges(running: i64, slots: i64) -> Result<Metrics, NoMetrics> {
    let bean =
        |metric, value| format!(r#"{{"name": "metrics:name=WM_etl_{metric}", "Value": {value}}}"#);
    Metrics::parse(&format!(
        r#"{{"beans": [{}, {}]}}"#,
        bean("numRunningQueries", running),
        bean("numParallelQueries", slots)
    ))
}

fn hadoop(running: i64, slots: i64) -> Result<Metrics, NoMetrics> {
    Metrics::parse(&format!(
        r#"{{"beans": [{{"name": "Hadoop:service=hiveserver2,name=WmPoolMetrics.etl", "NumRunningQueries": {running}, "NumParallelQueries": {slots}}}]}}"#
    ))
}

/// A stage in which `etl` has to be drained to one query of its four.
#[derive(Default)]
struct Trial {
    other_pools: Vec<(&'static str, i32)>,
    is_for_queue: bool,
    times: DrainTimes,
    clock: Seconds,
    told: Vec<String>,
}

impl Trial {
    /// The second at which `etl` counts as drained, or else at which the wait gives up. `metrics` has each
    /// instance's for each second.
    fn end(
        &mut self,
        metrics: impl Fn(u64) -> Vec<Result<Metrics, NoMetrics>>,
    ) -> Result<u64, u64> {
        let waits = &[Wait {
            pool: "etl".to_owned(),
            at_most: 1,
            slots: 4,
            is_for_queue: self.is_for_queue,
        }];
        let pools = self.other_pools.iter().chain(&[("etl", 4)]).map(|&(path, parallelism)| {
            (path.to_owned(), StoredPool { parallelism, ..StoredPool::default() })
        });
        let stage = &StoredPlan { pools: pools.collect(), ..StoredPlan::default() };
        let mut read = || {
            let all = metrics(self.clock.passed.get()).into_iter().zip(["a", "b"]);
            Ok(all.map(|(metrics, name)| Scrape { instance: name.to_owned(), metrics }).collect())
        };
        let told = RefCell::new(Vec::new());
        let result = StageWait { stage, waits, times: self.times, is_invisible: false }
            .until_drained(&mut read, &self.clock, &|event| {
                told.borrow_mut().push(event.to_string());
            });
        self.told = told.take();
        let second = self.clock.passed.get();
        result.map(|()| second).map_err(|_: Unfinished| second)
    }
}

fn end(
    drain_wait: Option<u64>,
    metrics: impl Fn(u64) -> Vec<Result<Metrics, NoMetrics>>,
) -> Result<u64, u64> {
    let times = DrainTimes { timeout: None, wait: drain_wait.map(Duration::from_secs) };
    Trial { times, ..Trial::default() }.end(metrics)
}

#[test]
fn a_reading_counts_only_if_it_shows_this_stage() {
    let end = |pools: &[(&str, i64, i64)]| {
        let other_pools = vec![("bi", 3), ("twin_of_etl", 1)];
        Trial { other_pools, ..Trial::default() }.end(|_| vec![Ok(loads(pools))])
    };
    let (etl, bi, twin) = (("etl", 0, 4), ("bi", 0, 3), ("twin_of_etl", 0, 1));
    assert_eq!(end(&[etl, bi, twin]), Ok(1));
    // The plan before the stage, as a former leader serves it for ever.
    assert_eq!(end(&[etl, bi]), Err(1800));
    assert_eq!(end(&[etl, ("bi", 0, 2), twin]), Err(1800));
    assert_eq!(end(&[etl, bi, twin, ("adhoc", 0, 1)]), Err(1800));
}

#[test]
fn an_instance_that_has_been_seen_drained_need_not_answer_again() {
    let first = |second| if second == 3 { gauges(1, 4) } else { Err(NoMetrics::TimedOut) };
    let second = |second| gauges(if second < 9 { 2 } else { 0 }, 4);
    assert_eq!(end(None, |at| vec![first(at), second(at)]), Ok(9));
}

#[test]
fn it_tells_of_each_change_and_once_a_minute() {
    let mut trial = Trial::default();
    let running = |second| match second {
        ..5 => 3,
        5..70 => 2,
        _ => 1,
    };
    assert_eq!(trial.end(|second| vec![gauges(running(second), 4)]), Ok(70));
    let expected = [
        "Waiting until `etl` runs at most 1 query",
        "  after 1s: `etl`: 3 running",
        "  after 5s: `etl`: 2 running",
        "  after 65s: `etl`: 2 running",
        "  `etl` runs at most 1 query",
    ];
    assert_eq!(trial.told, expected);

    let mut trial = Trial::default();
    trial.times.wait = Some(Duration::from_secs(20));
    assert_eq!(trial.end(|_| vec![gauges(0, 4), Err(NoMetrics::NotGiven)]), Ok(20));
    let expected = [
        "With no metrics, the wait for `etl` is 20s, as --drain-wait says",
        "  after 1s: `etl` on b: unknown, with no metrics",
        "  `etl` counts as drained after 20s, as --drain-wait says",
    ];
    assert_eq!(trial.told, expected);
}

#[test]
fn it_stops_at_the_users_time_out_and_when_it_is_interrupted() {
    let times = DrainTimes { timeout: Some(Duration::from_secs(7)), wait: None };
    assert_eq!(Trial { times, ..Trial::default() }.end(|_| vec![gauges(2, 4)]), Err(7));
    let clock = Seconds { stop_at: Some(1), ..Seconds::default() };
    assert_eq!(Trial { clock, ..Trial::default() }.end(|_| vec![gauges(0, 4)]), Err(1));
}

#[test]
fn it_ends_when_every_instance_is_low_enough() {
    let falls_at = |time: u64, second: u64| gauges(if second < time { 2 } else { 1 }, 4);
    assert_eq!(end(None, |second| vec![falls_at(9, second), falls_at(70, second)]), Ok(70));
    let fails_until_50 =
        |second| vec![if second < 50 { Err(NoMetrics::TimedOut) } else { gauges(0, 4) }];
    assert_eq!(end(None, fails_until_50), Ok(50));
}

#[test]
fn a_count_that_may_be_from_before_the_stage_does_not_end_it() {
    assert_eq!(end(None, |_| vec![hadoop(0, 4)]), Ok(21));
    assert_eq!(
        end(None, |second| vec![hadoop(if (11..90).contains(&second) { 3 } else { 0 }, 4)]),
        Ok(90)
    );
    let saved_before = |second: u64| {
        gauges(0, 4).map(|metrics| Metrics { age: Duration::from_secs(second + 1), ..metrics })
    };
    assert_eq!(end(None, |second| vec![saved_before(second)]), Err(1800));
}

#[test]
fn a_count_that_is_missing_or_cannot_be_true_is_not_zero() {
    let other_pool =
        Metrics { pools: [("bi".to_owned(), PoolLoad::default())].into(), ..Metrics::default() };
    for metrics in
        [gauges(-1, 4), gauges(0, 7), hadoop(0, 0), Ok(other_pool), Err(NoMetrics::ManagementOff)]
    {
        assert_eq!(end(None, |_| vec![gauges(0, 4), metrics.clone()]), Err(1800));
    }
}

#[test]
fn time_settles_it_only_where_the_user_says_how_long_a_query_runs() {
    let none = |_| vec![Err(NoMetrics::NotGiven)];
    assert_eq!(end(None, none), Err(1800));
    assert_eq!(end(Some(3000), none), Ok(3000));
    assert_eq!(end(Some(90), |_| vec![gauges(3, 4)]), Ok(90));
}

#[test]
fn a_queue_must_be_empty_on_every_instance_at_once_and_no_time_settles_that() {
    let queued = |count| {
        let mut metrics = gauges(4, 4).unwrap();
        metrics.pools.get_mut("etl").unwrap().queued = count;
        Ok(metrics)
    };
    let trial = || {
        let times = DrainTimes { timeout: None, wait: Some(Duration::from_secs(5)) };
        Trial { is_for_queue: true, times, ..Trial::default() }
    };
    let every = |period: u64, second: u64| queued(Some((second % period).cast_signed()));
    assert_eq!(trial().end(|second| vec![every(3, second), every(4, second)]), Ok(12));
    assert_eq!(trial().end(|_| vec![queued(None)]), Err(1800));
}

/// Hive counts two queries in `etl` and one in `bi`, which holds executors. One more is queued.
fn with_executors(held: i64, most: i64, asking: i64, dags: i64) -> Result<Metrics, NoMetrics> {
    let gauges =
        ["RunningQueries", "QueuedQueries", "ParallelQueries", "Executors", "ExecutorsMax"];
    let mut beans = Vec::new();
    for (pool, values) in [("etl", [2, 0, 4, held, most]), ("bi", [1, 1, 1, 3, 3])] {
        for (gauge, value) in gauges.iter().zip(values) {
            let name = format!("metrics:name=WM_{pool}_num{gauge}");
            beans.push(serde_json::json!({"name": name, "Value": value}));
        }
    }
    for (call, count) in [("TezGetSession", asking), ("TezRunDag", dags)] {
        let name = format!("metrics:name=active_calls_api_{call}");
        beans.push(serde_json::json!({"name": name, "Count": count}));
    }
    Metrics::parse(&serde_json::json!({"beans": beans}).to_string())
}

#[test]
fn a_leaked_count_is_passed_over_only_where_the_pool_is_shown_to_be_empty_twice_in_a_row() {
    let end = |metrics: &dyn Fn(u64) -> Result<Metrics, NoMetrics>| {
        Trial { other_pools: vec![("bi", 1)], ..Trial::default() }.end(|at| vec![metrics(at)])
    };
    assert_eq!(end(&|_| with_executors(0, 6, 1, 1)), Ok(2));
    assert_eq!(end(&|at| with_executors(if at % 2 == 0 { 6 } else { 0 }, 6, 1, 1)), Err(1800));
    assert_eq!(end(&|_| with_executors(0, 0, 1, 1)), Err(1800), "its share is no executor");
    assert_eq!(end(&|_| with_executors(0, 6, 2, 1)), Err(1800), "a query waits for an AM");
    assert_eq!(end(&|_| with_executors(0, 6, 1, 2)), Err(1800), "a DAG runs with no executor");
}

#[test]
fn it_says_how_it_waits_and_names_the_queries_that_are_older_than_the_stage() {
    let mut trial = Trial {
        times: DrainTimes { timeout: None, wait: Some(Duration::from_secs(100)) },
        ..Trial::default()
    };
    let with_queries = |second: u64| {
        let query = |id: &str, age: u64| ActiveQuery {
            id: id.to_owned(),
            user: "ann".to_owned(),
            age_ms: (age * 1000).cast_signed(),
            sql: UserSql::default(),
        };
        let queries =
            vec![query("older", second + 1), query("as_old", second), query("newer", second / 2)];
        let queries = Some(QuerySource(std::sync::Arc::new(move || Ok(queries.clone()))));
        vec![Ok(Metrics { queries, ..loads(&[("etl", 3, 4)]) })]
    };
    assert_eq!(trial.end(with_queries), Ok(100));
    let told = trial.told.join("\n");
    assert!(
        told.starts_with("Waiting until") && told.contains("this stage: older (ann, "),
        "{told}"
    );
    assert!(!told.contains("as_old") && !told.contains("newer"), "{told}");
}
