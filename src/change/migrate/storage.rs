//! Statements that stop a script, before it changes anything, if the metastore would mangle a name.

use super::{Goal, Step};
use crate::hive::database::mangled_by_latin1;
use crate::hive::names::leaf;
use crate::hive::statement::{Edit, Origin, Statement, TriggerRule};
use crate::hive::stored::{Entity, EntityType, StoredPlan};
use crate::hive::trigger::Action;

/// Hive's tables on MySQL are latin1, and store `李` as `?` with no error. Creating both in a scratch plan
/// fails there as a duplicate, whatever the connection's character set, and needs no `sys` table.
/// One new name is tried for each table.
pub(super) fn trial(goal: &Goal<'_>, live: Option<&StoredPlan>, scratch: &str) -> Vec<Step> {
    let edit = |edit| Statement::Edit { plan: scratch.to_owned(), edit };
    let create = |name| Statement::CreatePlan {
        name,
        if_not_exists: false,
        origin: Origin::Fresh { parallelism: None },
    };
    let pool = |path| edit(Edit::CreatePool { path, fraction: 0.0, parallelism: 1, policy: None });
    let trigger = |name| {
        let rule = TriggerRule {
            counter: "ELAPSED_TIME".to_owned(),
            limit: "1".to_owned(),
            action: Action::Kill,
        };
        edit(Edit::CreateTrigger { name, rule })
    };
    let mapping = |name| {
        edit(Edit::CreateMapping {
            entity: Entity { kind: EntityType::User, name },
            pool: None,
            order: None,
        })
    };
    let step = |statement, mangled: Option<&str>| Step {
        comments: mangled.map(reason).into_iter().collect(),
        ..Step::new(statement, &goal.name)
    };

    let (nothing, plan) = (StoredPlan::default(), &goal.plan);
    let old = live.unwrap_or(&nothing);
    let tables: [(Vec<&str>, Write<'_>); 3] = [
        (
            plan.pools
                .keys()
                .filter(|path| !old.pools.contains_key(*path))
                .map(|path| leaf(path))
                .collect(),
            &pool,
        ),
        (
            plan.triggers
                .keys()
                .filter(|name| !old.triggers.contains_key(*name))
                .map(String::as_str)
                .collect(),
            &trigger,
        ),
        (
            plan.mappings
                .keys()
                .filter(|who| !old.mappings.contains_key(who))
                .map(|who| who.name.as_str())
                .collect(),
            &mapping,
        ),
    ];
    let mut steps = Vec::new();
    if live.is_none()
        && let Some(twin) = mangled_by_latin1(scratch)
    {
        steps.push(step(create(twin.clone()), Some(&goal.name)));
        steps.push(step(Statement::DropPlan { name: twin, if_exists: false }, None));
    }
    for (names, make) in tables {
        if let Some((name, twin)) =
            names.into_iter().find_map(|name| Some((name, mangled_by_latin1(name)?)))
        {
            steps.extend([step(make(name.to_owned()), None), step(make(twin), Some(name))]);
        }
    }
    if !steps.is_empty() {
        steps.insert(0, step(create(scratch.to_owned()), None));
        steps.push(step(Statement::DropPlan { name: scratch.to_owned(), if_exists: false }, None));
    }
    steps
}

fn reason(name: &str) -> String {
    format!(
        "This fails if the metastore cannot store the name `{name}`, as with Hive's latin1 tables on MySQL.\n\
         Then use another name, or have the WM_* tables converted to utf8."
    )
}

/// Makes the statement that stores a name.
type Write<'a> = &'a dyn Fn(String) -> Statement;
