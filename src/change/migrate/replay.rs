//! No script leaves hiveplan before its text has been read back and run on the model.

use super::edits::Change;
use super::end_state::EndState;
use super::{Goal, Step};
use crate::hive::hiveql::{parse, print};
use crate::hive::metastore::{Metastore, ServerTraits};
use crate::hive::statement::Statement;
use crate::hive::stored::{Plans, Status, StoredPlan, active_plan};

/// A script that does not do what it should.
#[derive(Debug, thiserror::Error)]
#[error(
    "no SQL is printed, as it would not be right: {0}. This is a bug in hiveplan; please report it with the plans and the dump"
)]
pub(crate) struct Bug(pub String);

/// Gives each step its text, and returns the plans that they leave.
pub(super) fn replay(
    live: &Plans,
    steps: &mut [Step],
    goals: &[Goal<'_>],
    end: &EndState,
    server: ServerTraits,
) -> Result<Plans, Bug> {
    let mut metastore = Metastore::new(live.clone(), server);
    for Step { statement, sql, .. } in steps {
        let text = print(statement).map_err(|error| Bug(error.to_string()))?;
        if parse(&text, server.target).ok().as_ref() != Some(statement) {
            return Err(Bug(format!("`{text}` does not read back as itself")));
        }
        metastore.apply(statement).map_err(|refusal| Bug(format!("`{text}` fails: {refusal}")))?;
        *sql = text;
    }
    let after = metastore.into_plans();
    let is_reached = |goal: &Goal<'_>| {
        after
            .get(&goal.name)
            .is_some_and(|plan| plan.status == end.status(goal) && plan.means_the_same(&goal.plan))
    };
    if let Some(goal) = goals.iter().find(|goal| !is_reached(goal)) {
        return Err(Bug(format!("plan `{}` does not end as wanted", goal.name)));
    }
    if active_plan(&after) != end.active.as_deref()
        || end.dropped.iter().any(|name| after.contains_key(name))
    {
        return Err(Bug("the wrong plans are left or active".to_owned()));
    }
    Ok(after)
}

/// Why ALTER cannot turn a live plan into the wanted one.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unreachable {
    #[error("Hive looks pools up in lower case, so no statement can reach `{0}`")]
    LostPool(String),
    #[error(transparent)]
    Unprintable(#[from] crate::hive::hiveql::Unprintable),
    #[error(transparent)]
    Refused(#[from] crate::hive::metastore::Refusal),
    #[error("ALTER cannot reach it")]
    OtherResult,
}

/// Whether the changes can be written and lead from `old` to `wanted`. A live plan may hold what no
/// statement can name, or pools without a parent that are in the way of others.
pub(super) fn reaches(
    old: &StoredPlan,
    changes: &[Change],
    wanted: &StoredPlan,
    server: ServerTraits,
) -> Result<(), Unreachable> {
    const NAME: &str = "trial";
    let editable = StoredPlan { status: Status::Disabled, ..old.clone() };
    let mut metastore = Metastore::new(Plans::from([(NAME.to_owned(), editable)]), server);
    for change in changes {
        let statement = Statement::Edit { plan: NAME.to_owned(), edit: change.edit.clone() };
        print(&statement)?;
        metastore.apply(&statement)?;
    }
    if metastore.plans()[NAME].means_the_same(wanted) {
        Ok(())
    } else {
        Err(Unreachable::OtherResult)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hive::metastore::fresh_plan;
    use crate::hive::version::Target;

    const SERVER: ServerTraits =
        ServerTraits { target: Target::Both, implicit_pool: true, has_backports: false };

    /// The goal is a DISABLED plan `p` as CREATE leaves it, with `gone` dropped and none active.
    fn verdict(script: &str) -> String {
        let step = |text| Step::new(parse(text, SERVER.target).ok().unwrap(), "");
        let mut steps: Vec<Step> = script.split("; ").map(step).collect();
        let goal = Goal::stored("p", &fresh_plan(None, true));
        let end =
            EndState { active: None, predecessors: [].into(), dropped: ["gone".to_owned()].into() };
        replay(&Plans::new(), &mut steps, &[goal], &end, SERVER)
            .map_or_else(|bug| bug.0, |_| "right".to_owned())
    }

    #[test]
    fn a_wrong_script_is_never_let_through() {
        let cases = [
            ("SHOW RESOURCE PLANS", "right"),
            ("DROP RESOURCE PLAN q", "fails"),
            ("DROP RESOURCE PLAN p", "does not end as wanted"),
            ("ALTER RESOURCE PLAN p ENABLE", "does not end as wanted"),
            ("ALTER RESOURCE PLAN p UNSET DEFAULT POOL", "does not end as wanted"),
            ("CREATE RESOURCE PLAN gone", "the wrong plans"),
            ("CREATE RESOURCE PLAN q; ALTER RESOURCE PLAN q ENABLE ACTIVATE", "the wrong plans"),
        ];
        for (rest, expected) in cases {
            let verdict = verdict(&format!("CREATE RESOURCE PLAN p; {rest}"));
            assert!(verdict.contains(expected), "{rest}: {verdict}");
        }
    }
}
