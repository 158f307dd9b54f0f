//! How many pools, who shares one, and how many slots each gets. Candidates are tried on a plain queue, which is
//! what a pool is while no trigger fires.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use itertools::Itertools as _;

use crate::sizing::history::History;
use crate::sizing::simulate::results::Spread;

/// A wait costs its ratio to the query's run time, plus this, so that the very shortest do not decide everything.
const GRACE_MS: f64 = 2000.0;
/// One more pool must cut the cost to this part of it,
const WORTHWHILE: f64 = 0.75;
/// and there must be this much cost for each query to cut.
const NOTICEABLE: f64 = 0.02;
/// A median wait that is longer by no more than this is as good.
const UNNOTICED_MS: i64 = 1000;
/// Clients whose mean run times are nearer than this behave alike.
pub(super) const DISTINCT: f64 = 2.0;
const MOST_CUTS: usize = 6;
const MOST_POOLS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct QueuedQuery {
    pub arrival: i64,
    pub run_ms: u32,
    /// Of its tenant or its pool, by mean run time.
    pub rank: usize,
}

impl QueuedQuery {
    pub(super) fn all(history: &History, rank_of_client: &[usize]) -> Vec<Self> {
        let queries = history.queries.iter().map(|query| Self {
            arrival: query.arrival(),
            run_ms: query.run_ms,
            rank: rank_of_client[query.client as usize],
        });
        queries.collect()
    }

    #[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
    fn cost_of(&self, wait: i64) -> f64 {
        wait as f64 / (f64::from(self.run_ms) + GRACE_MS)
    }
}

/// Those of all queries, to compare plans by.
pub(super) struct Waits {
    pub cost: f64,
    median_ms: i64,
}

impl Waits {
    /// Each query's rank is its pool.
    pub(super) fn of(queries: &[QueuedQuery], slots: &[usize]) -> Self {
        let (mut cost, mut all) = (0.0, Vec::with_capacity(queries.len()));
        for (pool, &slots) in slots.iter().enumerate() {
            for (query, wait) in waits(queries.iter().filter(|query| query.rank == pool), slots) {
                cost += query.cost_of(wait);
                all.push(wait);
            }
        }
        Self { cost, median_ms: Spread::of(&mut all).p50 }
    }

    /// A gain for a few very short queries must not be paid for by most of the others.
    pub(super) fn are_better_than(&self, other: &Self) -> bool {
        self.cost < other.cost && self.median_ms <= other.median_ms + UNNOTICED_MS
    }

    pub(super) fn are_much_better_than(&self, other: &Self) -> bool {
        self.are_better_than(other) && self.cost < WORTHWHILE * other.cost
    }
}

/// First come, first served.
pub(super) fn waits<'a>(
    queries: impl Iterator<Item = &'a QueuedQuery>,
    slots: usize,
) -> impl Iterator<Item = (&'a QueuedQuery, i64)> {
    let mut busy_until = BinaryHeap::new();
    queries.map(move |query| {
        while busy_until.peek().is_some_and(|&Reverse(end)| end <= query.arrival) {
            busy_until.pop();
        }
        let freed = if busy_until.len() >= slots { busy_until.pop() } else { None };
        let start = freed.map_or(query.arrival, |Reverse(end)| end);
        busy_until.push(Reverse(start + i64::from(query.run_ms)));
        (query, start - query.arrival)
    })
}

/// The tenants of a range of ranks in one pool.
#[derive(Clone)]
pub(super) struct Part {
    pub ranks: Range<usize>,
    pub slots: usize,
}

struct Costs<'a> {
    queries: &'a [QueuedQuery],
    known: BTreeMap<(usize, usize, usize), f64>,
}

#[expect(clippy::cast_precision_loss, reason = "times and counts are far below 2^53")]
impl Costs<'_> {
    fn of(&mut self, ranks: &Range<usize>, slots: usize) -> f64 {
        *self.known.entry((ranks.start, ranks.end, slots)).or_insert_with(|| {
            let own = self.queries.iter().filter(|query| ranks.contains(&query.rank));
            waits(own, slots).map(|(query, wait)| query.cost_of(wait)).sum()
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
        cost > NOTICEABLE * self.queries.len() as f64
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

/// The same number of slots, divided anew between neighbouring pools. Each query's rank is its pool.
pub(super) fn divide_slots(queries: &[QueuedQuery], slots: &[usize]) -> Vec<usize> {
    let mut costs = Costs { queries, known: BTreeMap::new() };
    let parts =
        slots.iter().enumerate().map(|(pool, &slots)| Part { ranks: pool..pool + 1, slots });
    let mut parts = parts.collect_vec();
    for pool in 1..parts.len() {
        costs.divide(&mut parts[pool - 1..=pool]);
    }
    parts.iter().map(|part| part.slots).collect()
}

/// From the shortest queries to the longest. `means` has each rank's mean run time.
pub(super) fn split(queries: &[QueuedQuery], means: &[f64], ams: usize) -> Vec<Part> {
    let mut costs = Costs { queries, known: BTreeMap::new() };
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
