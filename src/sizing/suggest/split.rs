//! How many pools, who shares one, and how many slots each gets. Candidates are tried on a plain queue, which is
//! what a pool is while no trigger fires.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use itertools::Itertools as _;

/// A wait costs its ratio to the query's run time, plus this, so that the very shortest do not decide everything.
const GRACE_MS: f64 = 2000.0;
/// One more pool must cut the cost to this part of it,
const WORTHWHILE: f64 = 0.75;
/// and there must be this much cost for each query to cut.
const NOTICEABLE: f64 = 0.02;
/// Clients whose mean run times are nearer than this behave alike.
const DISTINCT: f64 = 2.0;
const MOST_CUTS: usize = 6;
const MOST_POOLS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub arrival: i64,
    pub run_ms: u32,
    /// Of its tenant, by mean run time.
    pub rank: usize,
}

/// First come, first served.
pub(super) fn waits<'a>(
    visits: impl Iterator<Item = &'a Visit>,
    slots: usize,
) -> impl Iterator<Item = (&'a Visit, i64)> {
    let mut busy_until = BinaryHeap::new();
    visits.map(move |visit| {
        while busy_until.peek().is_some_and(|&Reverse(end)| end <= visit.arrival) {
            busy_until.pop();
        }
        let freed = (busy_until.len() >= slots).then(|| busy_until.pop()).flatten();
        let start = freed.map_or(visit.arrival, |Reverse(end)| end);
        busy_until.push(Reverse(start + i64::from(visit.run_ms)));
        (visit, start - visit.arrival)
    })
}

/// The tenants of a range of ranks in one pool.
#[derive(Clone)]
pub(super) struct Part {
    pub ranks: Range<usize>,
    pub slots: usize,
}

struct Costs<'a> {
    visits: &'a [Visit],
    known: BTreeMap<(usize, usize, usize), f64>,
}

#[expect(clippy::cast_precision_loss, reason = "times and counts are far below 2^53")]
impl Costs<'_> {
    fn of(&mut self, ranks: &Range<usize>, slots: usize) -> f64 {
        *self.known.entry((ranks.start, ranks.end, slots)).or_insert_with(|| {
            let own = self.visits.iter().filter(|visit| ranks.contains(&visit.rank));
            waits(own, slots)
                .map(|(visit, wait)| wait as f64 / (f64::from(visit.run_ms) + GRACE_MS))
                .sum()
        })
    }

    fn total(&mut self, parts: &[Part]) -> f64 {
        parts.iter().map(|part| self.of(&part.ranks, part.slots)).sum()
    }

    /// Each further slot helps a pool less, so the best division is found by bisection. Where slots help
    /// neither, they go half to each.
    fn divide(&mut self, pair: &mut [Part]) {
        let (slots, ranks) =
            (pair[0].slots + pair[1].slots, [pair[0].ranks.clone(), pair[1].ranks.clone()]);
        let (mut least, mut most) = (1, slots - 1);
        while least < most {
            let middle = least.midpoint(most);
            let [here, next] = [middle, middle + 1]
                .map(|first| self.of(&ranks[0], first) + self.of(&ranks[1], slots - first));
            if next < here || next == here && 2 * middle < slots {
                least = middle + 1;
            } else {
                most = middle;
            }
        }
        (pair[0].slots, pair[1].slots) = (least, slots - least);
    }

    fn is_noticeable(&self, cost: f64) -> bool {
        cost > NOTICEABLE * self.visits.len() as f64
    }
}

/// Where the tenants of a part may be cut in two: at the widest gaps in run time, and at even steps of it.
fn cuts(ranks: &Range<usize>, means: &[f64]) -> Vec<usize> {
    let (shortest, longest) = (means[ranks.start].max(1.0), means[ranks.end - 1]);
    if longest < DISTINCT * shortest {
        return Vec::new();
    }
    let inner = ranks.start + 1..ranks.end;
    let gap = |at: usize| means[at] / means[at - 1].max(1.0);
    let widest = inner.clone().sorted_by(|&a, &b| gap(b).total_cmp(&gap(a))).take(MOST_CUTS / 2);
    let even = [0.25, 0.5, 0.75].map(|part| {
        inner.clone().find(|&at| means[at] > shortest * (longest / shortest).powf(part))
    });
    widest.chain(even.into_iter().flatten()).unique().collect()
}

/// From the shortest queries to the longest. `means` has each rank's mean run time.
pub(super) fn split(visits: &[Visit], means: &[f64], ams: usize) -> Vec<Part> {
    let mut costs = Costs { visits, known: BTreeMap::new() };
    let mut best = vec![Part { ranks: 0..means.len(), slots: ams }];
    while best.len() < MOST_POOLS {
        let cost = costs.total(&best);
        if !costs.is_noticeable(cost) {
            break;
        }
        let mut candidates = Vec::new();
        for (index, Part { ranks, slots }) in
            best.iter().enumerate().filter(|(_, part)| part.slots > 1)
        {
            for cut in cuts(ranks, means) {
                let mut parts = best.clone();
                parts.splice(
                    index..=index,
                    [
                        Part { ranks: ranks.start..cut, slots: 1 },
                        Part { ranks: cut..ranks.end, slots: slots - 1 },
                    ],
                );
                costs.divide(&mut parts[index..index + 2]);
                candidates.push((costs.total(&parts), parts));
            }
        }
        let cheapest = candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, parts)) = cheapest.filter(|(lower, _)| *lower < WORTHWHILE * cost) else {
            break;
        };
        best = parts;
    }
    best
}
