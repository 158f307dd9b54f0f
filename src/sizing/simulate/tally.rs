//! What a replay counts for one pool.

use std::collections::BTreeMap;

use super::results::{PoolResults, Spread};
use crate::sizing::history::{History, UNKNOWN};

#[derive(Default)]
pub(super) struct Tally {
    pub results: PoolResults,
    pub latencies: Vec<i64>,
    pub run_times: Vec<i64>,
    pub shares: f64,
    waits: Vec<i64>,
    wait_by_client: BTreeMap<u32, i64>,
    cache: [f64; 2],
}

#[expect(clippy::cast_precision_loss, reason = "only ratios are reported")]
impl Tally {
    pub(super) fn add_query(&mut self, cache: Option<[i64; 2]>) {
        self.results.queries += 1;
        if let Some([hit, missed]) = cache.filter(|bytes| !bytes.contains(&UNKNOWN)) {
            self.cache = [self.cache[0] + hit as f64, self.cache[1] + missed as f64];
        }
    }

    pub(super) fn add_wait(&mut self, ms: i64, client: u32) {
        self.waits.push(ms);
        if ms > 0 {
            let total = self.wait_by_client.entry(client).or_default();
            *total = total.saturating_add(ms);
        }
    }

    /// `end` is counted from the first arrival.
    pub(super) fn finish(mut self, history: &History, end: i64) -> PoolResults {
        let (mut results, [hit, missed]) = (self.results, self.cache);
        results.timeline.extend_to(end);
        [results.peak_running, results.peak_queued] = results.timeline.peak();
        for (client, ms) in self.wait_by_client {
            let total = results
                .wait_by_user
                .entry(history.clients[client as usize].user.clone())
                .or_default();
            *total = total.saturating_add(ms);
        }
        PoolResults {
            finished: self.latencies.len(),
            mean_share: self.shares / self.waits.len().max(1) as f64,
            wait_ms: Spread::of(&mut self.waits),
            latency_ms: Spread::of(&mut self.latencies),
            run_ms: Spread::of(&mut self.run_times),
            cache_hit_ratio: (hit + missed > 0.0).then(|| hit / (hit + missed)),
            ..results
        }
    }
}
