//! A query is moved into a pool that kills it at once.

use crate::plan::units::readable_condition;
use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for step in view.moves().filter(|step| step.from != step.to) {
        let (moved_at, target) = (&step.by.trigger.condition, view.pool(step.to));
        let mut kills = view.kills(&target.triggers);
        if let Some(kill) = kills.find(|kill| {
            kill.trigger.condition.counter == moved_at.counter
                && kill.trigger.condition.limit <= moved_at.limit
        }) {
            let message = format!(
                "every query that `{}` moves is then killed: `{}` kills at {}",
                step.by.name.value,
                step.to,
                readable_condition(&kill.trigger.condition)
            );
            let finding = hits
                .warning(&step.by.trigger.action.span, message)
                .see(&kill.trigger.condition.span, "a move resets no counter");
            hits.add(
                [&step.by.trigger.notes, &kill.trigger.notes, &target.notes],
                finding.help("raise that limit, or write `do: kill` here"),
            );
        }
    }
}
