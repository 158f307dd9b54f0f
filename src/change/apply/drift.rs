//! Changes made by hand since the review.

use crate::change::drain::interim_plans;
use crate::change::migrate::{Goal, Migration, Strategy, migrate};
use crate::hive::metastore::Metastore;
use crate::hive::stored::{Plans, Status, StoredPlan, is_same};

/// A live plan that matches neither the base nor the goal.
#[derive(Debug)]
pub(crate) struct Drift {
    pub name: String,
    pub base: Option<StoredPlan>,
    pub live: Option<StoredPlan>,
}

/// Whether a drain from the base to the goal goes through `live`.
fn is_stage(base: Option<&StoredPlan>, live: &StoredPlan, goal: Option<&StoredPlan>) -> bool {
    let interims = base.zip(goal).map(|(base, goal)| interim_plans(base, goal));
    interims.iter().flatten().any(|interim| interim.plan.means_the_same(live))
}

/// Only plans that the migration changes can have drifted: the others match their goal, or have none.
pub(super) fn drift(
    migration: &Migration,
    base: &Plans,
    goals: &[Goal<'_>],
    strategy: &Strategy,
) -> Vec<Drift> {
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
            Some(live)
                if live.status == Status::Active
                    && is_stage(base, live, migration.after.get(name)) =>
            {
                true
            }
            Some(live) => {
                known.iter().flatten().any(|plan| plan.means_the_same(live))
                    && (base.is_none()
                        || known
                            .iter()
                            .flatten()
                            .any(|plan| is_disabled(plan) == is_disabled(live)))
            }
        };
        (!matches).then(|| Drift {
            name: name.to_owned(),
            base: base.cloned(),
            live: live.cloned(),
        })
    });
    let mut drifts: Vec<_> = drifts.collect();
    // A run that was cut off leaves a DISABLED plan somewhere on the way from the base to the goal.
    let is_draft = |drift: &Drift| drift.live.as_ref().is_some_and(is_disabled);
    if drifts.iter().any(is_draft)
        && let Ok(whole) = migrate(base.clone(), goals, strategy)
    {
        let mut model = Metastore::new(whole.before, strategy.server);
        for step in &whole.steps {
            let _ = model.apply(&step.statement);
            drifts.retain(|drift| {
                drift.name != step.plan
                    || !is_same(drift.live.as_ref(), model.plans().get(&drift.name))
            });
        }
    }
    drifts
}
