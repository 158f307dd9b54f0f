//! Switching to a plan that is on the server already. Nothing else is changed.

use crate::change::drain::is_interim;
use crate::change::migrate::Script;
use crate::hive::stored::{Status, active_plan};
use crate::plan::Plan;

/// Why a plan is not activated.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NotActivated {
    #[error("there is no plan `{name}` in the files; they have {}", known.join(", "))]
    Unknown { name: String, known: Vec<String> },
    #[error("nothing was changed: plan `{0}` is `disabled` in its file")]
    Disabled(String),
    #[error("nothing was changed: plan `{0}` is not on the server; `hiveplan apply` creates it")]
    Missing(String),
    #[error(
        "nothing was changed: on the server, plan `{0}` is not as its file has it\n`hiveplan diff` shows how, and `hiveplan apply` fixes it."
    )]
    Differs(String),
    #[error(
        "nothing was changed: a drain of the active plan `{0}` has not finished\nIf no run is at work on it, `hiveplan apply --drain` finishes it."
    )]
    Draining(String),
}

/// What a switch to a plan comes to.
#[derive(PartialEq, Eq)]
pub(crate) enum Activation {
    Needed,
    /// The plan is active. The script may still drop what an unfinished run has left.
    Done,
    /// The plan is active, and is not as its file has it.
    DoneWithOtherContents,
}

/// The plan of that name, if its file lets it be active.
pub(crate) fn plan_to_activate<'a>(
    plans: &'a [Plan],
    name: &str,
) -> Result<&'a Plan, NotActivated> {
    match plans.iter().find(|plan| *plan.name == name) {
        Some(plan) if plan.status == Status::Disabled => Err(NotActivated::Disabled(name.into())),
        Some(plan) => Ok(plan),
        None => {
            let known = plans.iter().map(|plan| plan.name.value.clone()).collect();
            Err(NotActivated::Unknown { name: name.to_owned(), known })
        }
    }
}

/// `script` makes `plan` active, and `plans` are all that the files have.
pub(crate) fn activation(
    script: &Script,
    plan: &Plan,
    plans: &[Plan],
) -> Result<Activation, NotActivated> {
    let (name, live) = (&plan.name.value, &script.migration.before);
    let Some(on_server) = live.get(name) else { return Err(NotActivated::Missing(name.clone())) };
    let is_as_in_file = on_server.means_the_same(&plan.lower());
    match on_server.status {
        Status::Active if is_as_in_file => return Ok(Activation::Done),
        Status::Active => return Ok(Activation::DoneWithOtherContents),
        Status::Enabled if is_as_in_file => {}
        Status::Enabled | Status::Disabled => return Err(NotActivated::Differs(name.clone())),
    }
    // Left now, a plan that is being drained would stay on the server half changed.
    if let Some(outgoing) = active_plan(live)
        && let Some(file) = plans.iter().find(|plan| *plan.name == outgoing)
        && is_interim(&live[outgoing], &file.lower())
    {
        return Err(NotActivated::Draining(outgoing.to_owned()));
    }
    Ok(Activation::Needed)
}
