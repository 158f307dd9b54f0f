//! A plan has pools, but no default pool.

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    if let Some(first) = view.plan.pools.keys().next()
        && view.plan.default_pool.is_none()
    {
        let finding = hits.warning(
            &view.plan.name.span,
            "queries that no mapping matches run unmanaged, outside every pool",
        );
        hits.add([], finding.help(format!("add `default_pool: {first}`, or another pool")));
    }
}
