//! No query can get a pool.

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let (reachable, parents) = (view.reachable(), view.parents());
    for (path, pool) in
        view.plan.pools.iter().filter(|(path, _)| {
            !reachable.contains(path.as_str()) && !parents.contains(path.as_str())
        })
    {
        let finding = hits.warning(&pool.span, format!("no query can get pool `{path}`"));
        hits.add(
            [&pool.notes],
            finding.help("map somebody to it, make it the default pool, or remove it"),
        );
    }
}
