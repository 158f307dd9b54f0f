//! A pool has fewer slots than all the pools that move queries into it.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let mut arrivals: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for step in view.moves().filter(|step| step.from != step.to) {
        arrivals.entry(step.to).or_default().push(step);
    }
    for (path, moves) in arrivals {
        let (target, sources) =
            (view.pool(path), moves.iter().map(|step| step.from).dedup().collect_vec());
        let arriving: i64 =
            sources.iter().map(|source| i64::from(*view.pool(source).parallelism)).sum();
        if arriving > i64::from(*target.parallelism) {
            let message = format!(
                "a move into `{path}` kills the query if that pool is full, and up to {arriving} can come from `{}`",
                sources.join("`, `")
            );
            let finding = hits
                .warning(&moves[0].by.trigger.action.span, message)
                .see(&target.parallelism.span, "it has only this many slots");
            let involved = moves
                .iter()
                .flat_map(|step| [&step.by.trigger.notes, &view.pool(step.from).notes])
                .chain([&target.notes]);
            hits.add(
                involved,
                finding.help(format!(
                    "give `{path}` {arriving} slots, or add `allow: [move-may-kill]` and say why"
                )),
            );
        }
    }
}
