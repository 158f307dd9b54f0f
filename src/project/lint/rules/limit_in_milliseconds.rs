//! A time limit has no unit and is too small to be meant as milliseconds.

use crate::hive::trigger::CounterKind;
use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for (name, trigger) in &view.plan.triggers {
        let (condition, limit) = (&trigger.condition, trigger.condition.limit);
        let has_unit = condition
            .span
            .text()
            .trim_end_matches(['\'', '"', ' ', '\n'])
            .ends_with(char::is_alphabetic);
        if condition.counter.kind == CounterKind::Time
            && (1..CHECK_INTERVAL_MS).contains(&limit)
            && !has_unit
        {
            let finding = hits.warning(
                &condition.span,
                format!("trigger `{name}` fires after {limit} milliseconds"),
            );
            hits.add(
                [&trigger.notes],
                finding.help(format!("write {limit}s, {limit}min or, if you mean it, {limit}ms")),
            );
        }
    }
}

/// The default of `hive.trigger.validation.interval`.
const CHECK_INTERVAL_MS: i64 = 500;
