//! Switching to a plan that is on the server already. Nothing else is changed.

use super::prepare::prepare;
use crate::change::drain::is_interim;
use crate::change::migrate::{Script, ScriptError};
use crate::change::options::Options;
use crate::hive::dump::Dump;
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
        "nothing was changed: on the server, plan `{0}` is not as its file has it\n`hiveplan diff` shows how, and `hiveplan apply` mends it."
    )]
    Differs(String),
    #[error(
        "nothing was changed: a drain of the active plan `{0}` has not finished\nIf no run is at work on it, `hiveplan apply --drain` finishes it."
    )]
    Draining(String),
}

pub(crate) enum Activation {
    /// The plan is active already, and may differ from its file.
    Needless {
        differs: bool,
    },
    Script(Box<Script>),
}

/// With `has_peers`, a run that did not reach every instance is made up for.
pub(crate) fn activation<E: From<NotActivated> + From<ScriptError>>(
    plans: &[Plan],
    name: &str,
    dump: &Dump,
    options: &Options,
    has_peers: bool,
) -> Result<Activation, E> {
    let find = |name: &str| plans.iter().find(|plan| *plan.name == name);
    let known = plans.iter().map(|plan| plan.name.value.clone()).collect();
    let plan = find(name).ok_or(NotActivated::Unknown { name: name.to_owned(), known })?;
    if plan.status == Status::Disabled {
        return Err(NotActivated::Disabled(name.to_owned()).into());
    }
    let options = Options {
        hive: options.hive,
        no_implicit_pool: options.no_implicit_pool,
        namespace: options.namespace.clone(),
        role: options.role.clone(),
        drain: options.drain,
        activates: Some(name.to_owned()),
        ..Options::default()
    };
    let script = prepare(std::slice::from_ref(plan), dump, &options)?;
    let live = &script.migration.before;
    let on_server = live.get(name).ok_or_else(|| NotActivated::Missing(name.to_owned()))?;
    let differs = on_server.status == Status::Disabled || !on_server.means_the_same(&plan.lower());
    if on_server.status == Status::Active && (differs || !has_peers || script.steps().is_empty()) {
        return Ok(Activation::Needless { differs });
    } else if differs {
        return Err(NotActivated::Differs(name.to_owned()).into());
    }
    // Left now, that plan would stay on the server half changed.
    let outgoing = active_plan(live).and_then(find);
    match outgoing.filter(|plan| is_interim(&live[&plan.name.value], &plan.lower())) {
        Some(plan) => Err(NotActivated::Draining(plan.name.value.clone()).into()),
        None => Ok(Activation::Script(Box::new(script))),
    }
}
