//! Shares for the pools that an interim plan has beyond the wanted ones.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use crate::hive::names::parent;
use crate::hive::stored::StoredPlan;
use crate::plan::to_double;
use crate::plan::weights::{UNIT, divisible, rounded_down};

/// For an extra pool that has no share: 1%.
const LEAST: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

fn rounded(fraction: f64) -> Decimal {
    // The nudge keeps 0.29 from becoming 0.289999.
    rounded_down(Decimal::try_from(fraction.clamp(0.0, 1.0) + 1e-12).unwrap_or_default())
}

/// Extra pools keep their fractions, up to half of their parent in all, and their siblings shrink to fit.
/// Fractions that already fit come out unchanged.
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
        let asked = extra.iter().map(|(_, fraction)| rounded(**fraction));
        let asked: Vec<Decimal> =
            asked.map(|part| if part.is_zero() { LEAST } else { part }).collect();
        let room =
            if parent.is_none() && own.is_empty() { Decimal::ONE } else { Decimal::new(5, 1) };
        let sum: Decimal = asked.iter().sum();
        // Each keeps a unit at least.
        let shared = room - UNIT * Decimal::from(asked.len());
        let fitted =
            |part| if sum > room { UNIT + rounded_down(part * shared / sum) } else { part };
        let mut parts: Vec<Decimal> = asked.into_iter().map(fitted).collect();
        let left = divisible(parent.is_some()) - parts.iter().sum::<Decimal>();
        parts.extend(own.iter().map(|(_, fraction)| rounded_down(rounded(**fraction) * left)));
        if parent.is_none() {
            // Root pools must sum to 1, so the largest wanted pool gets what rounding has left. `weights::split`
            // would spread it, and the stages would then differ from those that a release has printed.
            let spare = Decimal::ONE - parts.iter().sum::<Decimal>();
            let takers = if own.is_empty() { &mut parts[..] } else { &mut parts[extra.len()..] };
            if let Some(largest) = takers.iter_mut().max() {
                *largest += spare;
            }
        }
        for ((_, fraction), part) in extra.into_iter().chain(own).zip(parts) {
            *fraction = to_double(part);
        }
    }
}
