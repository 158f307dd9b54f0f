//! Moves lead back to the pool that they start from.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let graph: DiGraphMap<&str, ()> = view.moves().map(|step| (step.from, step.to)).collect();
    let components = kosaraju_scc(&graph).into_iter().enumerate();
    let component_of: BTreeMap<&str, usize> = components
        .flat_map(|(index, pools)| pools.into_iter().map(move |path| (path, index)))
        .collect();
    let mut loops: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for step in view.moves().filter(|step| component_of[step.from] == component_of[step.to]) {
        let own_pool = if step.from == step.to { Some(step.from) } else { None };
        loops.entry((component_of[step.from], own_pool)).or_default().push(step);
    }
    for ((_, own_pool), moves) in loops {
        let message = match own_pool {
            Some(path) => format!(
                "trigger `{}` moves queries from `{path}` to `{path}`, which does nothing",
                moves[0].by.name.value
            ),
            None => format!(
                "queries can bounce for ever between `{}`",
                moves.iter().map(|step| step.from).dedup().join("` and `")
            ),
        };
        let finding = hits
            .warning(&moves[0].by.name.span, message)
            .help("take one of these triggers off its pool");
        let finding = moves[1..].iter().take(MAX_LABELS).fold(finding, |finding, step| {
            finding.see(&step.by.name.span, format!("moves to `{}`", step.to))
        });
        hits.add(
            moves.iter().flat_map(|step| [&step.by.trigger.notes, &view.pool(step.from).notes]),
            finding,
        );
    }
}

const MAX_LABELS: usize = 8;
