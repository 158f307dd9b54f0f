//! Waiting until the pools of a stage are drained on every HiveServer2.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools as _;

use super::progress::Progress;
use super::reading::{Busy, DrainTimes, NotDrained, TimeLimit, check_drained, of_stage};
use crate::change::drain::Wait;
use crate::connect::clock::Clock;
use crate::hive::metrics::{Metrics, Scrape};
use crate::hive::stored::StoredPlan;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(30);
const BETWEEN_READINGS: Duration = Duration::from_secs(1);
const BETWEEN_REMINDERS: Duration = Duration::from_mins(1);

/// Why a wait has ended with pools that are still busy.
#[derive(Debug)]
pub(crate) struct Unfinished {
    pub busy: Vec<Busy>,
    /// `None` if the user has interrupted it.
    pub timeout: Option<Duration>,
}

/// The waits of one stage, once every instance has loaded it.
pub(super) struct StageWait<'a> {
    pub stage: &'a StoredPlan,
    pub waits: &'a [Wait],
    pub times: DrainTimes,
}

/// A pool that is still waited for.
struct DrainingPool<'a> {
    wait: &'a Wait,
    /// The positions of the instances on which it has been seen drained. Its count cannot rise again.
    drained_on: BTreeSet<usize>,
}

/// What one instance has said: its name, if there are several, and its metrics, if they can be believed.
struct Reading<'a> {
    instance: Option<&'a str>,
    metrics: Result<&'a Metrics, NotDrained>,
}

impl DrainingPool<'_> {
    /// One entry for each instance on which it is not known to be drained.
    fn still_busy(&mut self, readings: &[Reading<'_>], waited: Duration) -> Vec<Busy> {
        let mut busy = Vec::new();
        for (position, reading) in readings.iter().enumerate() {
            if self.drained_on.contains(&position) {
                continue;
            }
            let verdict = match &reading.metrics {
                Ok(metrics) => check_drained(self.wait, metrics, waited),
                Err(reason) => Err(reason.clone()),
            };
            match verdict {
                Ok(()) => {
                    self.drained_on.insert(position);
                }
                Err(reason) => {
                    let instance = reading.instance.map(str::to_owned);
                    busy.push(Busy { pool: self.wait.pool.clone(), instance, reason });
                }
            }
        }
        busy
    }
}

impl StageWait<'_> {
    pub(super) fn until_drained(
        &self,
        read_metrics: &mut dyn FnMut() -> Vec<Scrape>,
        clock: &dyn Clock,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), Unfinished> {
        let start = clock.elapsed();
        let pools = self.waits.iter();
        let mut draining =
            pools.map(|wait| DrainingPool { wait, drained_on: BTreeSet::new() }).collect_vec();
        let mut last_told: Option<(Duration, Vec<Busy>)> = None;
        loop {
            let is_interrupted = clock.sleep(BETWEEN_READINGS).is_err();
            let waited = clock.elapsed().saturating_sub(start);
            let scrapes = read_metrics();
            let readings = self.readings(&scrapes);
            if last_told.is_none() {
                self.announce(&scrapes, progress);
            }

            let mut busy = Vec::new();
            for mut pool in std::mem::take(&mut draining) {
                let instances = pool.still_busy(&readings, waited);
                if instances.is_empty() {
                    progress(Progress::Drained { wait: pool.wait, after: None });
                } else if let Some(limit) = self.passed_limit(pool.wait, &instances, waited) {
                    progress(Progress::Drained { wait: pool.wait, after: Some(limit) });
                } else {
                    busy.extend(instances);
                    draining.push(pool);
                }
            }

            if is_interrupted {
                return Err(Unfinished { busy, timeout: None });
            }
            if draining.is_empty() {
                return Ok(());
            }
            let timeout = self.timeout(&scrapes);
            if waited >= timeout {
                tell_queries(&scrapes, waited, progress);
                return Err(Unfinished { busy, timeout: Some(timeout) });
            }
            let is_news = match &last_told {
                Some((at, told)) => *told != busy || waited >= *at + BETWEEN_REMINDERS,
                None => true,
            };
            if is_news {
                progress(Progress::Waiting { waited, busy: &busy });
                tell_queries(&scrapes, waited, progress);
                last_told = Some((waited, busy));
            }
        }
    }

    fn readings<'s>(&self, scrapes: &'s [Scrape]) -> Vec<Reading<'s>> {
        let reading = |scrape: &'s Scrape| Reading {
            instance: if scrapes.len() > 1 { Some(&scrape.instance) } else { None },
            metrics: of_stage(self.stage, scrape),
        };
        scrapes.iter().map(reading).collect()
    }

    fn announce(&self, scrapes: &[Scrape], progress: &mut dyn FnMut(Progress<'_>)) {
        let has_metrics = scrapes.iter().all(Scrape::is_given);
        for wait in self.waits {
            progress(Progress::WillWait { wait, has_metrics, limit: self.limit(wait, scrapes) });
        }
    }

    /// The longest that the wait for a pool can take.
    fn limit(&self, wait: &Wait, scrapes: &[Scrape]) -> Option<TimeLimit> {
        if scrapes.iter().all(Scrape::is_given) {
            TimeLimit::with_metrics(self.times)
        } else {
            TimeLimit::without_metrics(wait, self.times)
        }
    }

    /// The limit by which the pool counts as drained on the instances that are still `busy`, if it has passed.
    fn passed_limit(&self, wait: &Wait, busy: &[Busy], waited: Duration) -> Option<TimeLimit> {
        let limit = if busy.iter().all(|instance| instance.reason == NotDrained::NoSource) {
            TimeLimit::without_metrics(wait, self.times)?
        } else {
            TimeLimit::with_metrics(self.times)?
        };
        if waited >= limit.time() { Some(limit) } else { None }
    }

    /// By default, a wait that only time can end gets that time.
    fn timeout(&self, scrapes: &[Scrape]) -> Duration {
        if let Some(given) = self.times.timeout {
            return given;
        }
        let limits = self.waits.iter().filter_map(|wait| self.limit(wait, scrapes));
        limits.map(TimeLimit::time).fold(DEFAULT_TIMEOUT, Duration::max)
    }
}

/// No query has entered a draining pool since the wait began, so those that hold it up are older than that.
fn tell_queries(scrapes: &[Scrape], waited: Duration, progress: &mut dyn FnMut(Progress<'_>)) {
    let sources =
        scrapes.iter().filter_map(|scrape| scrape.metrics.as_ref().ok()?.queries.as_ref());
    let mut queries = sources.flat_map(|source| (source.0)().unwrap_or_default()).collect_vec();
    queries.retain(|query| u128::from(query.age_ms.unsigned_abs()) > waited.as_millis());
    if !queries.is_empty() {
        progress(Progress::OlderQueries(&queries));
    }
}

#[cfg(test)]
#[path = "../../../tests/unit/wait.rs"]
mod tests;
