//! Statements that Hive runs without complaint, and that do harm.

use itertools::Itertools as _;

use crate::hive::metastore::Metastore;
use crate::hive::names::normalize;
use crate::hive::statement::{Edit, Statement, TriggerRule};
use crate::hive::stored::{Entity, StoredPlan, with_prefix};
use crate::hive::trigger::{Action, Condition};
use crate::hive::version::Target;
use crate::text::diagnostic::{Code, Finding};
use crate::text::source::Span;

/// The warnings that apply if the statement succeeds. `metastore` is the state before it.
pub(super) fn of(
    statement: &Statement,
    metastore: &Metastore,
    target: Target,
    span: &Span,
) -> Vec<Finding> {
    let warner = Warner { span };
    match statement {
        Statement::Replace { with, .. } | Statement::Activate { name: with, replace: true, .. } => {
            warner.unvalidated(metastore, with).into_iter().collect()
        }
        Statement::Edit { plan, edit } => {
            let warnings =
                metastore.plans().get(&normalize(plan)).map(|plan| warner.edit(plan, edit, target));
            warnings.into_iter().flatten().flatten().collect()
        }
        _ => Vec::new(),
    }
}

struct Warner<'a> {
    span: &'a Span,
}

impl Warner<'_> {
    fn warn(&self, code: Code, message: String, help: &str) -> Finding {
        Finding::new(code, self.span, message).help(help)
    }

    fn edit(&self, plan: &StoredPlan, edit: &Edit, target: Target) -> Vec<Option<Finding>> {
        match edit {
            Edit::CreatePool { path, fraction, .. } => {
                vec![self.capitals(path), self.percentage(*fraction)]
            }
            Edit::AlterPool { path, change } => vec![
                self.capitals(change.path.as_ref().unwrap_or(path)),
                change.fraction.and_then(|fraction| self.percentage(fraction)),
                change.path.as_ref().and_then(|to| self.orphans(&normalize(path), to)),
            ],
            Edit::UnsetPolicy { path } => vec![self.capitals(path)],
            Edit::DropPool { path } => vec![self.other_pool(plan, &normalize(path))],
            Edit::AlterMapping { entity, order: Some(order), .. } => {
                vec![self.ignored_order(plan, entity, *order)]
            }
            Edit::CreateTrigger { rule, .. } | Edit::AlterTrigger { rule, .. } => {
                vec![self.unreadable(rule, target)]
            }
            _ => Vec::new(),
        }
    }

    fn unvalidated(&self, metastore: &Metastore, name: &str) -> Option<Finding> {
        let flaws = metastore.flaws(name).ok().filter(|flaws| !flaws.is_empty())?;
        let message = format!(
            "REPLACE does not validate, and plan `{}` is invalid: {}",
            normalize(name),
            flaws.iter().join("; ")
        );
        Some(self.warn(
            Code::ReplaceInvalid,
            message,
            "ENABLE the replacement first, which validates it",
        ))
    }

    fn capitals(&self, path: &str) -> Option<Finding> {
        let message = format!(
            "Hive stores `{path}` as typed but looks pools up in lower case, so it can never be altered, mapped or dropped"
        );
        if normalize(path) == path {
            return None;
        }
        Some(self.warn(Code::PoolCapitals, message, &format!("write {}", normalize(path))))
    }

    fn percentage(&self, fraction: f64) -> Option<Finding> {
        let message = format!(
            "{fraction} is not a fraction; Hive stores it, and then refuses to enable the plan"
        );
        let share = format!("{fraction}e-2")
            .parse()
            .ok()
            .filter(|&share: &f64| share <= 1.0)
            .unwrap_or(1.0);
        if fraction <= 1.001 {
            return None;
        }
        Some(self.warn(Code::PercentFraction, message, &format!("write ALLOC_FRACTION = {share}")))
    }

    fn orphans(&self, from: &str, to: &str) -> Option<Finding> {
        let message = format!("moving `{from}` under itself leaves pools with no parent");
        if !to.starts_with(&format!("{from}.")) {
            return None;
        }
        Some(self.warn(Code::OrphansPools, message, "move the child out first"))
    }

    fn other_pool(&self, plan: &StoredPlan, path: &str) -> Option<Finding> {
        let (victim, _) =
            with_prefix(&plan.pools, path).next().filter(|(victim, _)| *victim != path)?;
        let message = format!(
            "there is no pool `{path}`, and DROP POOL matches by prefix: this drops `{victim}`"
        );
        Some(self.warn(Code::DropsOtherPool, message, "write the pool's whole path"))
    }

    fn ignored_order(&self, plan: &StoredPlan, entity: &Entity, order: i32) -> Option<Finding> {
        let mapping =
            plan.mappings.get(&Entity { kind: entity.kind, name: normalize(&entity.name) })?;
        let message =
            format!("ALTER MAPPING ignores WITH ORDER, so the order does not become {order}");
        if mapping.order == Some(order) {
            return None;
        }
        Some(self.warn(Code::OrderIgnored, message, "DROP the mapping and CREATE it again"))
    }

    fn unreadable(&self, rule: &TriggerRule, target: Target) -> Option<Finding> {
        let trigger = rule.stored();
        let cause = match Condition::read(&trigger.expression, target) {
            Err(cause) => cause.to_string(),
            Ok(_) if Action::read(&trigger.action, target).is_none() => {
                format!("`{}` is stored without backticks", trigger.action)
            }
            Ok(_) => return None,
        };
        let message = format!("Hive 3 stores this trigger but cannot read it back: {cause}");
        Some(self.warn(
            Code::UnreadableTrigger,
            message,
            "activating the plan would fail half-way, and queries may hang",
        ))
    }
}
