//! Which plan a migration leaves active, where a schedule has a say.

use itertools::Itertools as _;

use super::Goal;
use crate::change::options::Options;
use crate::hive::stored::Status;
use crate::plan::timetable::GRACE;

/// Makes the plan that is due, or asked for, the active one among the goals. Returns what to tell of that.
pub(super) fn choose_active(
    goals: &mut [Goal<'_>],
    active: Option<&str>,
    options: &Options,
) -> Option<String> {
    let Some((timetable, at)) = options.timetable_at() else {
        activate(goals, options.activates.as_deref()?);
        return None;
    };
    let due = timetable.due(at);
    // `apply` is there to act, so only a check makes allowance for a switch that is under way.
    let lingering = active.filter(|&name| {
        name != due && options.supervised.is_none() && timetable.is_in_grace(name, at)
    });
    let is_chosen = activate(goals, lingering.unwrap_or(due));
    match (lingering, active) {
        (Some(name), _) => Some(format!(
            "`{name}` is still active; `{due}` has been due for less than {} minutes, so that is no difference yet",
            GRACE.as_mins()
        )),
        (None, Some(name)) if is_chosen && name != due => {
            Some(format!("the wrong plan is active for the hour: `{due}` is due, not `{name}`"))
        }
        (None, None) if is_chosen => Some(format!("no plan is active, and `{due}` is due")),
        _ => None,
    }
}

/// Whether `name` is among the goals, and can be active. No other is made active, whatever its file says.
fn activate(goals: &mut [Goal<'_>], name: &str) -> bool {
    let mut is_found = false;
    for goal in goals.iter_mut().filter(|goal| goal.plan.status != Status::Disabled) {
        is_found |= goal.name == name;
        goal.plan.status = if goal.name == name { Status::Active } else { Status::Enabled };
    }
    is_found
}

/// Why the plan that is active at the end is the wrong one.
pub(super) fn wrong_active(
    active: Option<&str>,
    goals: &[Goal<'_>],
    options: &Options,
) -> Option<String> {
    if let Some((timetable, at)) = options.timetable_at() {
        let due = timetable.due(at);
        let is_right = active.is_some_and(|name| name == due || timetable.is_in_grace(name, at));
        return (!is_right).then(|| {
            format!("`{due}` is due, but is not active, and these files cannot activate it")
        });
    }
    let scheduled = options.schedule.iter().unique().map(|name| format!("`{name}`")).join(", ");
    match active {
        None if !scheduled.is_empty() => Some(format!(
            "no plan is active, so workload management is disabled; the schedule has {scheduled}"
        )),
        Some(name)
            if !scheduled.is_empty() && !options.schedule.iter().any(|plan| plan == name) =>
        {
            Some(format!("the active plan `{name}` is not in the schedule, which has {scheduled}"))
        }
        Some(name)
            if options.is_whole_environment && goals.iter().all(|goal| goal.name != name) =>
        {
            Some(format!("the active plan `{name}` is in none of this environment's files"))
        }
        _ => None,
    }
}
