//! What keeps `apply` from starting: a change made by hand, or a hazard that nobody has allowed.

use std::collections::BTreeSet;

use super::is_same;
use crate::hive::catalog::Catalog;
use crate::hive::stored::{Plans, Status, StoredPlan};
use crate::migrate::hazard::{Hazard, HazardKind, Pattern};
use crate::migrate::{Goal, Migration, Settings, migrate};

/// A live plan that matches neither the base nor the goal.
pub(crate) struct Drift<'a> {
    pub name: &'a str,
    pub base: Option<&'a StoredPlan>,
    pub live: Option<&'a StoredPlan>,
}

/// Only plans that the migration changes can have drifted: the others match their goal, or have none.
pub(crate) fn drift<'a>(
    migration: &'a Migration,
    base: &'a Plans,
    goals: &[Goal<'_>],
    settings: &Settings,
) -> Vec<Drift<'a>> {
    let is_disabled = |plan: &StoredPlan| plan.status == Status::Disabled;
    let drifts = migration.changed_plans().into_iter().filter_map(|name| {
        let (base, live) = (base.get(name), migration.before.get(name));
        // An undeclared plan that only stops being active has no goal.
        let is_declared = migration.steps.iter().any(|step| step.plan == name);
        let known: Vec<Option<&StoredPlan>> =
            [base].into_iter().chain(is_declared.then(|| migration.after.get(name))).collect();
        let matches = match live {
            None => known.contains(&None),
            // A run that was cut off may have changed the contents and not yet the status.
            Some(live) => {
                known.iter().flatten().any(|plan| plan.means_the_same(live))
                    && (base.is_none()
                        || known
                            .iter()
                            .flatten()
                            .any(|plan| is_disabled(plan) == is_disabled(live)))
            }
        };
        (!matches).then_some(Drift { name, base, live })
    });
    let mut drifts: Vec<_> = drifts.collect();
    // A run that was cut off leaves a DISABLED plan somewhere on the way from the base to the goal.
    let is_draft = |drift: &Drift<'_>| drift.live.is_some_and(is_disabled);
    if let Some(Ok(whole)) =
        drifts.iter().any(is_draft).then(|| migrate(base.clone(), goals, settings))
    {
        let mut model = Catalog::new(whole.before, settings.server);
        for step in &whole.steps {
            let _ = model.apply(&step.statement);
            drifts.retain(|drift| {
                drift.name != step.plan || !is_same(drift.live, model.plans().get(drift.name))
            });
        }
    }
    drifts
}

/// The hazards that need `--allow` and lack it, each with the names that no pattern covers.
pub(crate) fn unapproved<'a>(
    migration: &'a Migration,
    allowed: &[Pattern],
) -> Vec<(&'a Hazard, BTreeSet<&'a str>)> {
    let gated = migration.hazards().filter(|hazard| {
        !hazard.if_active && matches!(hazard.kind, HazardKind::KillsQueries | HazardKind::DropsPlan)
    });
    let open = gated.map(|hazard| {
        let names = hazard.names.iter().map(String::as_str);
        (
            hazard,
            names
                .filter(|name| !allowed.iter().any(|pattern| pattern.matches(hazard.kind, name)))
                .collect::<BTreeSet<_>>(),
        )
    });
    open.filter(|(_, names)| !names.is_empty()).collect()
}
