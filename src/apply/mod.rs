//! Running a migration under supervision: check, run, check again before anything goes live, confirm.

mod aftermath;
mod gate;
#[cfg(test)]
mod tests;

pub(crate) use aftermath::aftermath;
pub(crate) use gate::{Drift, drift, unapproved};
use itertools::Itertools as _;

use crate::hive::catalog::Catalog;
use crate::hive::names::is_copy;
use crate::hive::statement::Statement;
use crate::hive::stored::{Plans, StoredPlan, active_plan};
use crate::migrate::{Migration, Settings, Step};

/// One namespace of a metastore.
pub(crate) trait Server {
    type Error;

    fn plans(&mut self) -> Result<Plans, Self::Error>;

    /// Stops at the first failure, and calls `done` after each statement that succeeds.
    fn run(&mut self, steps: &[Step], done: &mut dyn FnMut()) -> Result<(), Self::Error>;
}

#[derive(Debug)]
pub(crate) struct Stopped<E> {
    /// How many statements are known to have run.
    pub done: usize,
    pub cause: Cause<E>,
}

#[derive(Debug)]
pub(crate) enum Cause<E> {
    Statement(E),
    Dump(E),
    /// The server is not as the statements so far should have left it.
    Interference(String),
}

/// Runs the steps, and confirms that they have had their effect. `progress` gets each finished step's index.
pub(crate) fn run<S: Server>(
    server: &mut S,
    migration: &Migration,
    settings: &Settings,
    progress: &mut dyn FnMut(usize),
) -> Result<(), Stopped<S::Error>> {
    let mut model = Catalog::new(migration.before.clone(), settings.server);
    let mut done = 0;
    for batch in migration.steps.chunk_by(|_, next| at_stake(&next.statement).is_none()) {
        // A copy is made from whatever is live by then, which another run may have changed.
        if let Some(names) = at_stake(&batch[0].statement).filter(|_| done > 0) {
            let plans =
                server.plans().map_err(|error| Stopped { done, cause: Cause::Dump(error) })?;
            compare(&plans, model.plans(), &names).map_err(|cause| Stopped { done, cause })?;
        }
        let result = server.run(batch, &mut || {
            progress(done);
            done += 1;
        });
        result.map_err(|error| Stopped { done, cause: Cause::Statement(error) })?;
        // The script has been replayed already.
        for step in batch {
            let _ = model.apply(&step.statement);
        }
    }
    let plans = server.plans().map_err(|error| Stopped { done, cause: Cause::Dump(error) })?;
    let touched: Vec<&str> = migration
        .steps
        .iter()
        .map(|step| step.plan.as_str())
        .filter(|name| !is_copy(name))
        .dedup()
        .collect();
    compare(&plans, &migration.after, &touched).map_err(|cause| Stopped { done, cause })
}

/// For a statement that can change what runs or lose a plan, the plans that must be as expected.
fn at_stake(statement: &Statement) -> Option<Vec<&str>> {
    match statement {
        Statement::Replace { plan, with } => {
            Some(plan.iter().chain([with]).map(String::as_str).collect())
        }
        Statement::Activate { name, .. } => Some(vec![name]),
        Statement::DropPlan { name, .. } if !is_copy(name) => Some(vec![name]),
        Statement::DisableWorkloadManagement => Some(Vec::new()),
        _ => None,
    }
}

fn compare<E>(found: &Plans, expected: &Plans, names: &[&str]) -> Result<(), Cause<E>> {
    if active_plan(found) != active_plan(expected) {
        let [found, expected] = [found, expected]
            .map(|plans| active_plan(plans).map_or("none".to_owned(), |name| format!("`{name}`")));
        return Err(Cause::Interference(format!(
            "the active plan is {found}, where it should be {expected}"
        )));
    }
    match names.iter().find(|name| !is_same(found.get(**name), expected.get(**name))) {
        Some(name) => Err(Cause::Interference(format!(
            "plan `{name}` is not as the statements so far should have left it"
        ))),
        None => Ok(()),
    }
}

fn is_same(a: Option<&StoredPlan>, b: Option<&StoredPlan>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.status == b.status && a.means_the_same(b),
        _ => a.is_none() && b.is_none(),
    }
}
