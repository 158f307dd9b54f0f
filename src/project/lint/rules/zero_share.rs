//! A pool takes queries but has no share of the cluster.

use crate::hive::shares::shares;
use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let (reachable, parents) = (view.reachable(), view.parents());
    for (path, share) in shares(&view.stored) {
        let (pool, is_parent) = (view.pool(path), parents.contains(path));
        if share.kept > share.whole * NEGLIGIBLE || is_parent && !reachable.contains(path) {
            continue;
        }
        let finding = if share.whole > 0.0 {
            hits.warning(
                &pool.span,
                format!("pool `{path}` takes queries, but its children leave it no share"),
            )
            .help("lower a child's fraction, or send these queries to a child")
        } else {
            hits.warning(&pool.fraction.span, format!("pool `{path}` has no share of the cluster"))
                .help("give it, and each pool above it, a fraction above 0")
        };
        hits.add([&pool.notes], finding);
    }
}

/// `rest` leaves a parent one millionth, which is no executor on any cluster.
const NEGLIGIBLE: f64 = 1e-5;
