//! Splitting a share by weights, to the six places that fractions are worked out to.

use itertools::Itertools as _;
use rust_decimal::Decimal;

const PLACES: u32 = 6;
pub(crate) const UNIT: Decimal = Decimal::from_parts(1, 0, 0, false, PLACES);

/// What siblings have between them. Children leave their parent one unit, as Hive 3 demands. They do so for
/// Hive 4 too, so that a plan means the same whichever version it is compiled for.
pub(crate) fn divisible(has_parent: bool) -> Decimal {
    Decimal::ONE - if has_parent { UNIT } else { Decimal::ZERO }
}

pub(crate) fn rounded_down(share: Decimal) -> Decimal {
    share.trunc_with_scale(PLACES)
}

/// The parts sum to `whole` exactly. What rounding leaves goes to the largest remainders, and among equal ones
/// to the least `K`.
pub(crate) fn split<K: Ord>(whole: Decimal, weights: &[(K, Decimal)]) -> Vec<Decimal> {
    let total: Decimal = weights.iter().map(|(_, weight)| weight).sum();
    let exact = weights.iter().map(|(_, weight)| whole * weight / total).collect_vec();
    let mut parts = exact.iter().copied().map(rounded_down).collect_vec();
    let mut spare = whole - parts.iter().sum::<Decimal>();
    for index in
        (0..parts.len()).sorted_by_key(|&index| (parts[index] - exact[index], &weights[index].0))
    {
        let extra = spare.min(UNIT);
        spare -= extra;
        parts[index] = (parts[index] + extra).normalize();
    }
    parts
}
