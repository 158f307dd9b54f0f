//! A pool has MOVE triggers with different targets.

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for (path, pool) in &view.plan.pools {
        let mut moves = view.moves_from(path);
        let Some(first) = moves.next() else { continue };
        if let Some(other) = moves.find(|other| other.to != first.to) {
            let message = format!(
                "a query in `{path}` that is past both limits goes to `{}` or `{}` by chance",
                first.to, other.to
            );
            let finding = hits
                .warning(&other.by.name.span, message)
                .see(&first.by.name.span, format!("moves to `{}`", first.to));
            hits.add(
                [&pool.notes, &first.by.trigger.notes, &other.by.trigger.notes],
                finding.help("give both triggers the same target"),
            );
        }
    }
}
