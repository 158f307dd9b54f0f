//! Waiting until the pools of a stage have run dry on every HiveServer2.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools as _;

use super::dryness::{Bound, Busy, Patience, doubt};
use super::progress::Progress;
use crate::change::drain::Wait;
use crate::hive::metrics::Scrape;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(30);
const BETWEEN_READINGS: Duration = Duration::from_secs(1);
const BETWEEN_REMINDERS: Duration = Duration::from_mins(1);

/// The metrics and the clock.
pub(crate) trait Watch {
    /// One reading for each HiveServer2, always in the same order.
    fn read(&mut self) -> Vec<Scrape>;

    /// The time since any fixed moment.
    fn now(&self) -> Duration;

    /// False if the user has interrupted the run.
    fn sleep(&mut self, time: Duration) -> bool;
}

/// Why a wait has ended with pools that are still busy.
#[derive(Debug)]
pub(crate) struct Unfinished {
    pub busy: Vec<Busy>,
    /// `None` if the user has interrupted it.
    pub timeout: Option<Duration>,
}

/// Starts once every instance has loaded the stage.
pub(super) fn until_dry(
    waits: &[Wait],
    watch: &mut dyn Watch,
    patience: Patience,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<(), Unfinished> {
    let start = watch.now();
    let mut open = waits.iter().map(|wait| (wait, BTreeSet::new())).collect_vec();
    let mut told: Option<(Duration, Vec<Busy>)> = None;
    loop {
        let is_interrupted = !watch.sleep(BETWEEN_READINGS);
        let (waited, readings) = (watch.now().saturating_sub(start), watch.read());
        let has_metrics = readings.iter().all(Scrape::is_given);
        let mut busy = Vec::new();
        open.retain_mut(|(wait, dry_on)| {
            let bound = Bound::of(wait, patience, has_metrics);
            if told.is_none() {
                progress(Progress::WillWait { wait, has_metrics, bound });
            }
            let doubts = readings.iter().enumerate().filter_map(|(index, reading)| {
                let doubt = doubt(wait, reading, waited).filter(|_| !dry_on.contains(&index));
                dry_on.extend(doubt.is_none().then_some(index));
                let instance = (readings.len() > 1).then(|| reading.instance.clone());
                Some(Busy { pool: wait.pool.clone(), instance, doubt: doubt? })
            });
            let doubts = doubts.collect_vec();
            let is_watched = doubts.iter().any(Busy::is_watched);
            let passed = Bound::of(wait, patience, is_watched)
                .filter(|bound| !doubts.is_empty() && waited >= bound.time());
            let is_open = !doubts.is_empty() && passed.is_none();
            if is_open {
                busy.extend(doubts);
            } else {
                progress(Progress::Dry { wait, after: passed });
            }
            is_open
        });
        let timeout = patience.timeout.unwrap_or_else(|| {
            let bounds = waits.iter().filter_map(|wait| Bound::of(wait, patience, has_metrics));
            bounds.map(Bound::time).fold(DEFAULT_TIMEOUT, Duration::max)
        });
        if is_interrupted || !open.is_empty() && waited >= timeout {
            return Err(Unfinished { busy, timeout: (!is_interrupted).then_some(timeout) });
        } else if open.is_empty() {
            return Ok(());
        }
        if told.as_ref().is_none_or(|(at, old)| *old != busy || waited >= *at + BETWEEN_REMINDERS) {
            progress(Progress::Waiting { waited, busy: &busy });
            told = Some((waited, busy));
        }
    }
}

#[cfg(test)]
#[path = "../../../tests/unit/wait.rs"]
mod tests;
