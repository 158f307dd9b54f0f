//! A setting of the cluster turns workload management off.

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    // Unmanaged triggers need no workload manager.
    for switch in view
        .cluster
        .filter(|_| !view.plan.pools.is_empty())
        .into_iter()
        .flat_map(|cluster| &cluster.switches)
    {
        let (effect, fix) = &switch.value;
        hits.add([], hits.warning(&switch.span, effect).help(fix));
    }
}
