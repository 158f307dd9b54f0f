//! When a wait ends, on a clock of the test's own.

use super::*;
use crate::hive::metrics::{Metrics, NoMetrics, PoolLoad};

/// For each second, each instance's metrics.
struct Scripted<F>(u64, F);

impl<F: Fn(u64) -> Vec<Result<Metrics, NoMetrics>>> Watch for Scripted<F> {
    fn read(&mut self) -> Vec<Scrape> {
        (self.1)(self.0)
            .into_iter()
            .map(|metrics| Scrape { instance: "a".to_owned(), metrics })
            .collect()
    }

    fn now(&self) -> Duration {
        Duration::from_secs(self.0)
    }

    fn sleep(&mut self, time: Duration) -> bool {
        self.0 += time.as_secs();
        true
    }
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

/// The second at which `etl` counts as drained to one query of its four, or else at which the wait gives up.
fn end(
    kill_limit: Option<u64>,
    longest_query: Option<u64>,
    metrics: impl Fn(u64) -> Vec<Result<Metrics, NoMetrics>>,
) -> Result<u64, u64> {
    let wait = Wait {
        pool: "etl".to_owned(),
        at_most: 1,
        slots: 4,
        kill_limit: kill_limit.map(Duration::from_secs),
    };
    let patience =
        Patience { timeout: None, longest_query: longest_query.map(Duration::from_secs) };
    let mut watch = Scripted(0, metrics);
    until_dry(&[wait], &mut watch, patience, &mut |_| {}).map(|()| watch.0).map_err(|_| watch.0)
}

#[test]
fn it_ends_when_every_instance_is_low_enough() {
    let falls_at = |time: u64, second: u64| gauges(if second < time { 2 } else { 1 }, 4);
    assert_eq!(end(None, None, |second| vec![falls_at(9, second), falls_at(70, second)]), Ok(70));
    let fails_until_50 =
        |second| vec![if second < 50 { Err(NoMetrics::TimedOut) } else { gauges(0, 4) }];
    assert_eq!(end(None, None, fails_until_50), Ok(50));
}

#[test]
fn a_count_that_may_be_from_before_the_stage_does_not_end_it() {
    assert_eq!(end(None, None, |_| vec![hadoop(0, 4)]), Ok(21));
    assert_eq!(
        end(None, None, |second| vec![hadoop(if (11..90).contains(&second) { 3 } else { 0 }, 4)]),
        Ok(90)
    );
    let saved_before = |second: u64| {
        gauges(0, 4).map(|metrics| Metrics { age: Duration::from_secs(second + 1), ..metrics })
    };
    assert_eq!(end(None, None, |second| vec![saved_before(second)]), Err(1800));
}

#[test]
fn a_count_that_is_missing_or_cannot_be_true_is_not_zero() {
    let other_pool =
        Metrics { pools: [("bi".to_owned(), PoolLoad::default())].into(), age: Duration::ZERO };
    for metrics in
        [gauges(-1, 4), gauges(0, 7), hadoop(0, 0), Ok(other_pool), Err(NoMetrics::ManagementOff)]
    {
        assert_eq!(end(None, None, |_| vec![gauges(0, 4), metrics.clone()]), Err(1800));
    }
}

#[test]
fn time_settles_it_where_a_trigger_or_the_user_says_how_long_a_query_lives() {
    let none = |_| vec![Err(NoMetrics::NotGiven)];
    assert_eq!(end(Some(7200), None, none), Ok(7215));
    assert_eq!(end(Some(7200), Some(3000), none), Ok(3000));
    // These may be queries from before the trigger, or ones that Hive 3 has killed and still counts.
    assert_eq!(end(Some(60), None, |_| vec![gauges(3, 4)]), Err(1800));
    assert_eq!(end(Some(60), Some(90), |_| vec![gauges(3, 4)]), Ok(90));
    assert_eq!(end(Some(60), None, |_| vec![gauges(0, 4), Err(NoMetrics::NotGiven)]), Ok(75));
}
