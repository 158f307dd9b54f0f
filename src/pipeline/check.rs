//! All that `check` finds in the plans of one server.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use rayon::prelude::*;

use super::load::{load, note_inheritance};
use crate::capacity::cluster::Cluster;
use crate::diagnostic::{self, Fault, Finding};
use crate::hive::stored::Status;
use crate::hive::version::Target;
use crate::lint::lint;
use crate::plan::Plan;
use crate::plan::draft::Text;
use crate::source::Source;
use crate::yaml::Bases;

/// What an environment says about its plans.
#[derive(Default)]
pub(crate) struct Surroundings<'a> {
    pub schedule: &'a [Text],
    pub cluster: Option<&'a Cluster>,
    /// The sources are all the plans that it has.
    pub is_whole: bool,
}

pub(crate) fn check(
    sources: &[Source],
    bases: Bases<'_>,
    target: Option<Target>,
    surroundings: &Surroundings<'_>,
) -> Vec<Finding> {
    let loaded = load(sources, bases, target);
    let (plans, mut findings) = (loaded.plans, loaded.findings);
    let by_name: BTreeMap<&String, &Plan> =
        plans.iter().map(|plan| (&plan.name.value, plan)).collect();
    if surroundings.is_whole && plans.len() == sources.len() {
        findings
            .extend(surroundings.schedule.iter().filter_map(|name| unschedulable(name, &by_name)));
    }
    findings.par_extend(plans.par_iter().flat_map_iter(|plan| {
        let switches = surroundings
            .schedule
            .iter()
            .circular_tuple_windows()
            .filter(|(from, _)| from.value == plan.name.value);
        let successors =
            switches.filter_map(|(_, to)| by_name.get(&to.value).copied()).collect_vec();
        lint(plan, &successors, surroundings.cluster)
            .into_iter()
            .map(|finding| note_inheritance(finding, plan.extends.as_ref()))
    }));
    diagnostic::sort(&mut findings);
    findings
}

fn unschedulable(name: &Text, plans: &BTreeMap<&String, &Plan>) -> Option<Finding> {
    let (message, help) = match plans.get(&name.value) {
        None => (
            format!("this environment has no plan `{}`", name.value),
            format!("its plans are {}", plans.keys().join(", ")),
        ),
        Some(plan) if plan.status == Status::Disabled => (
            format!("plan `{}` is disabled, so a scheduler cannot activate it", name.value),
            "remove its `status`".to_owned(),
        ),
        Some(_) => return None,
    };
    Some(Finding::error(Fault::InvalidSchedule, &name.span, message).help(help))
}
