//! Hazards in few lines: the same one in several plans once, and pools that shrink alike together.

use indexmap::IndexMap;
use itertools::Itertools as _;

use crate::change::hazard::{Effect, Hazard};
use crate::text::some_of;

/// Pools whose losses lie within this of each other shrink alike.
const ALIKE: f64 = 0.05;
const MOST_NAMED: usize = 3;

/// Such as "24 pools give up 4% of their share". Each pool comes with its share before and after; all fall, or
/// all rise.
pub(super) fn share_change(pools: &[(&str, f64, f64)]) -> String {
    let parts = pools
        .iter()
        .filter(|(_, from, _)| *from > 0.0)
        .map(|(_, from, to)| (to / from - 1.0).abs() * 100.0);
    let (least, most) = parts.minmax().into_option().unwrap_or((100.0, 100.0));
    let mut ends = [least, most]
        .into_iter()
        .map(|part| if part < 0.5 { "under 1%".to_owned() } else { format!("{part:.0}%") })
        .dedup();
    let paths = pools.iter().map(|(path, ..)| *path).unique().collect_vec();
    let who = if paths.len() > MOST_NAMED {
        format!("{} pools", paths.len())
    } else {
        paths.iter().map(|path| format!("`{path}`")).join(", ")
    };
    let (verb, whose) = match (pools.iter().all(|(_, from, to)| to < from), paths.len()) {
        (true, 1) => ("gives up", "its"),
        (true, _) => ("give up", "their"),
        (false, 1) => ("gains", "its"),
        (false, _) => ("gain", "their"),
    };
    format!("{who} {verb} {} of {whose} share", ends.join(" to "))
}

/// For a terminal.
pub(crate) fn lines<'a>(hazards: impl Iterator<Item = &'a Hazard>) -> Vec<String> {
    let hazards = hazards.collect_vec();
    let shrink = |index: usize| match &hazards[index].effect {
        Effect::ShareLowered { pool, from, to } => Some((index, (pool.as_str(), *from, *to))),
        _ => None,
    };
    let ratio = |(_, (_, from, to)): &(usize, (&str, f64, f64))| to / from;
    let shrinks = (0..hazards.len())
        .filter_map(shrink)
        .sorted_by(|a, b| ratio(a).total_cmp(&ratio(b)))
        .collect_vec();
    let mut texts = hazards.iter().map(|hazard| hazard.effect.to_string()).collect_vec();
    let mut rest = &shrinks[..];
    while let Some(first) = rest.first() {
        let alike;
        (alike, rest) = rest
            .split_at(rest.partition_point(|other| ratio(other) <= ratio(first) + ALIKE).max(1));
        let pools = alike.iter().map(|(_, pool)| *pool).collect_vec();
        if pools.iter().unique_by(|(path, ..)| *path).count() > MOST_NAMED {
            let together = share_change(&pools);
            for (index, _) in alike {
                texts[*index].clone_from(&together);
            }
        }
    }
    let mut plans: IndexMap<_, Vec<&str>> = IndexMap::new();
    for (hazard, text) in hazards.iter().zip(texts) {
        plans.entry((hazard.kind().name(), text, hazard.if_active)).or_default().push(&hazard.plan);
    }
    let lines = plans.into_iter().map(|((kind, text, if_active), plans)| {
        let plans = plans.into_iter().unique().map(|plan| format!("`{plan}`")).collect_vec();
        match (if_active, plans.len()) {
            (false, _) => format!("{kind}: {text}"),
            (true, 1) => format!("{kind}: {text} (if {} is active by then)", plans[0]),
            (true, _) => {
                format!("{kind}: {text} (if one of {} is active by then)", some_of(plans, 20))
            }
        }
    });
    lines.collect()
}
