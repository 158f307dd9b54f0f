//! The hazards of every switch that a timetable can make.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use super::{Hazard, HazardKind, Pattern, between};
use crate::plan::Plan;
use crate::plan::timetable::Timetable;

/// By the plans that a switch is from and to.
pub(crate) type SwitchHazards<'a> = BTreeMap<(&'a str, &'a str), Vec<Hazard>>;

pub(crate) fn of_switches<'a>(timetable: &'a Timetable, plans: &[Plan]) -> SwitchHazards<'a> {
    let stored: BTreeMap<&str, _> =
        plans.iter().map(|plan| (plan.name.as_str(), plan.lower())).collect();
    let named = |name| stored.get(name).map(|plan| (name, plan));
    let switches = timetable.survey().switches.into_iter();
    switches.map(|(from, to)| ((from, to), between(named(from), named(to)))).collect()
}

/// A warning if any switch has to drain a pool, for an environment with no metrics.
pub(crate) fn unwatched_drain(switches: &SwitchHazards<'_>) -> Option<&'static str> {
    switches.values().flatten().any(Hazard::is_drainable).then_some(
        "this environment lacks `metrics`, so `activate` will refuse to drain a pool that has no KILL trigger on time",
    )
}

/// A warning for each switch that `activate` would refuse with these flags.
pub(crate) fn refused_switches(
    switches: &SwitchHazards<'_>,
    drains: bool,
    allow: &[Pattern],
) -> Vec<String> {
    let refusals = switches.iter().filter_map(|((from, to), hazards)| {
        let kills = hazards.iter().filter(|hazard| hazard.kind() == HazardKind::KillsQueries);
        let needed = kills.flat_map(|hazard| {
            let is_drainable = hazard.is_drainable();
            let names = hazard.names_beyond(allow).into_iter().filter(move |_| !(drains && is_drainable));
            names.map(move |name| if is_drainable { "--drain".to_owned() } else { format!("--allow kills-queries:{name}") })
        });
        let needed = needed.unique().join(" ");
        (!needed.is_empty()).then(|| format!("`activate` will refuse each switch from `{from}` to `{to}`, as it kills queries; add {needed}"))
    });
    refusals.collect()
}
