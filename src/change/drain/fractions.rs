//! Shares for the pools that an interim plan has beyond the wanted ones.

use std::collections::BTreeMap;

use crate::hive::names::parent;
use crate::hive::stored::StoredPlan;

/// Fractions are worked out in millionths, so that their sums are exact.
const WHOLE: i64 = 1_000_000;
const LEAST: i64 = WHOLE / 100;

#[expect(clippy::cast_possible_truncation, reason = "it is at most a million")]
fn millionths(fraction: f64) -> i64 {
    // The nudge keeps 0.29 from becoming 0.289999.
    (fraction.clamp(0.0, 1.0) * 1e6 + 1e-6).floor() as i64
}

/// Extra pools keep their fractions, up to half of their parent in all, and their siblings shrink to fit.
/// Fractions that already fit come out unchanged.
#[expect(clippy::cast_precision_loss, reason = "it is at most a million")]
pub(super) fn make_room(plan: &mut StoredPlan, wanted: &StoredPlan) {
    let mut families: BTreeMap<Option<&str>, Vec<(&String, &mut f64)>> = BTreeMap::new();
    for (path, pool) in &mut plan.pools {
        families.entry(parent(path)).or_default().push((path, &mut pool.fraction));
    }
    for (parent, siblings) in families {
        let (own, extra): (Vec<_>, Vec<_>) =
            siblings.into_iter().partition(|(path, _)| wanted.pools.contains_key(*path));
        if extra.is_empty() {
            continue;
        }
        let asked = extra.iter().map(|(_, fraction)| millionths(**fraction));
        let asked: Vec<i64> = asked.map(|part| if part == 0 { LEAST } else { part }).collect();
        let room = if parent.is_none() && own.is_empty() { WHOLE } else { WHOLE / 2 };
        let (sum, count) = (asked.iter().sum::<i64>(), i64::try_from(asked.len()).unwrap_or(room));
        let fitted = |part: i64| if sum > room { 1 + part * (room - count) / sum } else { part };
        let mut parts: Vec<i64> = asked.into_iter().map(fitted).collect();
        // On Hive 3, children must leave their parent something.
        let whole = if parent.is_some() { WHOLE - 1 } else { WHOLE };
        let left = whole - parts.iter().sum::<i64>();
        parts.extend(own.iter().map(|(_, fraction)| millionths(**fraction) * left / WHOLE));
        if parent.is_none() {
            // Root pools must sum to 1, so the largest wanted pool gets what rounding has left.
            let spare = WHOLE - parts.iter().sum::<i64>();
            let takers = if own.is_empty() { &mut parts[..] } else { &mut parts[extra.len()..] };
            if let Some(largest) = takers.iter_mut().max() {
                *largest += spare;
            }
        }
        for ((_, fraction), part) in extra.into_iter().chain(own).zip(parts) {
            *fraction = part as f64 / 1e6;
        }
    }
}
