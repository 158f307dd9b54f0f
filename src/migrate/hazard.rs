//! What a step does to queries, by what Hive's `WorkloadManager` does when its plan is replaced.

use std::fmt;

use itertools::Itertools as _;
use serde::Serialize;

use super::tightening::tightened_limits;
use crate::hive::shares::{percent, shares};
use crate::hive::stored::{StoredPlan, Subject, remapped};

/// What stands for a pool's name where the queries are outside every pool.
pub(super) const UNMANAGED: &str = "unmanaged";
const MAX_LISTED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum HazardKind {
    KillsQueries,
    DropsPlan,
    SwitchesPlan,
    ShrinksPool,
    Reroutes,
}

impl HazardKind {
    pub(crate) const ALL: [Self; 5] = [
        Self::KillsQueries,
        Self::DropsPlan,
        Self::SwitchesPlan,
        Self::ShrinksPool,
        Self::Reroutes,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::KillsQueries => "kills-queries",
            Self::DropsPlan => "drops-plan",
            Self::SwitchesPlan => "switches-plan",
            Self::ShrinksPool => "shrinks-pool",
            Self::Reroutes => "reroutes",
        }
    }
}

/// Something that a statement does to a running cluster.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub(crate) struct Hazard {
    pub kind: HazardKind,
    /// The plan that the statement changes, activates or drops.
    pub plan: String,
    /// The pools that it touches; for `reroutes` the mapped names; for whole plans, the plans.
    pub names: Vec<String>,
    /// The plan is ENABLED, so this happens only if it is active when the statement runs.
    pub if_active: bool,
    pub message: String,
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind.name(), self.message)?;
        if self.if_active { write!(f, " (if `{}` is active by then)", self.plan) } else { Ok(()) }
    }
}

/// A kind of hazard, perhaps for one name only: `kills-queries:etl`.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub kind: HazardKind,
    pub name: Option<String>,
}

impl Pattern {
    pub(crate) fn matches(&self, kind: HazardKind, name: &str) -> bool {
        self.kind == kind && self.name.as_ref().is_none_or(|own| own == name)
    }
}

impl std::str::FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        let (kind, name) = text
            .split_once(':')
            .map_or((text.as_str(), None), |(kind, name)| (kind, Some(name.trim().to_owned())));
        let known = HazardKind::ALL.into_iter().find(|known| known.name() == kind);
        let names = || HazardKind::ALL.map(HazardKind::name).join(", ");
        Ok(Self { kind: known.ok_or_else(|| format!("the hazards are {}", names()))?, name })
    }
}

fn hazard(kind: HazardKind, plan: &str, names: Vec<String>, message: String) -> Hazard {
    Hazard { kind, plan: plan.to_owned(), names, if_active: false, message }
}

pub(super) fn of_drop(name: &str, plan: &StoredPlan) -> Hazard {
    let message = format!("plan `{name}` ({} now) is dropped, and Hive keeps no copy", plan.status);
    hazard(HazardKind::DropsPlan, name, vec![name.to_owned()], message)
}

pub(super) fn of_disabling(name: &str, plan: &StoredPlan) -> Vec<Hazard> {
    let message =
        "workload management is disabled, which kills every query that runs in a pool".to_owned();
    let kills = (!plan.pools.is_empty()).then(|| {
        hazard(HazardKind::KillsQueries, name, plan.pools.keys().cloned().collect(), message)
    });
    let switch = hazard(
        HazardKind::SwitchesPlan,
        name,
        vec![name.to_owned()],
        format!("`{name}` stops being active, and no plan follows it"),
    );
    kills.into_iter().chain([switch]).collect()
}

pub(super) fn of_switch(
    outgoing: Option<(&str, &StoredPlan)>,
    name: &str,
    plan: &StoredPlan,
) -> Vec<Hazard> {
    let Some((old_name, old)) = outgoing else {
        return vec![hazard(
            HazardKind::SwitchesPlan,
            name,
            vec![name.to_owned()],
            format!("`{name}` becomes active, where no plan was"),
        )];
    };
    let message = format!("`{name}` becomes active in place of `{old_name}`");
    let mut hazards = of_change(name, old, plan, false);
    hazards.push(hazard(
        HazardKind::SwitchesPlan,
        name,
        vec![old_name.to_owned(), name.to_owned()],
        message,
    ));
    hazards.sort_by_key(|hazard| hazard.kind);
    hazards
}

/// What happens when `new` takes the place of the active plan `old`. Pools are matched by exact path.
pub(super) fn of_change(
    name: &str,
    old: &StoredPlan,
    new: &StoredPlan,
    if_active: bool,
) -> Vec<Hazard> {
    let about_pool = |kind| {
        move |(path, message): (&str, String)| hazard(kind, name, vec![path.to_owned()], message)
    };
    let kills = lost_slots(old, new)
        .into_iter()
        .chain(tightened_limits(old, new))
        .map(about_pool(HazardKind::KillsQueries));
    let shrinks = shrunk_pools(old, new).into_iter().map(about_pool(HazardKind::ShrinksPool));
    let reroutes = reroutes(old, new)
        .into_iter()
        .map(|(names, message)| hazard(HazardKind::Reroutes, name, names, message));
    kills.chain(shrinks).chain(reroutes).map(|hazard| Hazard { if_active, ..hazard }).collect()
}

/// Pools that go, or get fewer slots. Hive then kills all of a pool's queries, not just the surplus.
fn lost_slots<'a>(old: &'a StoredPlan, new: &StoredPlan) -> Vec<(&'a str, String)> {
    let losses = old.pools.iter().filter_map(|(path, before)| {
        let message = match new.pools.get(path).map(|pool| pool.parallelism) {
            None => format!("pool `{path}` is removed or renamed, which kills every query that runs in it"),
            Some(slots) if slots < before.parallelism => format!(
                "pool `{path}` goes from {} to {slots} slots; if more than {slots} are in use, all its queries are killed",
                before.parallelism
            ),
            Some(_) => return None,
        };
        Some((path.as_str(), message))
    });
    losses.collect()
}

fn shrunk_pools<'a>(old: &'a StoredPlan, new: &StoredPlan) -> Vec<(&'a str, String)> {
    let after = shares(new);
    let shrunk = shares(old).into_iter().filter_map(|(path, before)| {
        let now = after.get(path).filter(|now| now.kept < before.kept - 1e-9)?;
        Some((
            path,
            format!(
                "pool `{path}` goes from {} to {} of the cluster",
                percent(before.kept),
                percent(now.kept)
            ),
        ))
    });
    shrunk.collect()
}

fn reroutes(old: &StoredPlan, new: &StoredPlan) -> Vec<(Vec<String>, String)> {
    let mut found = Vec::new();
    let subjects: Vec<&Subject> = remapped(old, new).collect();
    if !subjects.is_empty() {
        let more = subjects.len().saturating_sub(MAX_LISTED);
        let listed = subjects
            .iter()
            .take(MAX_LISTED)
            .map(ToString::to_string)
            .chain((more > 0).then(|| format!("{more} more")))
            .join(", ");
        let names = subjects.iter().map(|subject| subject.name.clone()).collect();
        found.push((names, format!("queued and new queries are routed anew for {listed}")));
    }
    if old.default_pool != new.default_pool {
        let [from, to] = [old, new].map(|plan| plan.default_pool.as_deref().unwrap_or(UNMANAGED));
        found.push((
            vec![from.to_owned(), to.to_owned()],
            format!("queries that no mapping matches go to `{to}` in place of `{from}`"),
        ));
    }
    found
}
