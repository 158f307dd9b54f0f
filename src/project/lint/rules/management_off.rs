//! A setting of the cluster turns workload management off.

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let Some(cluster) = view.cluster else { return };
    // Unmanaged triggers need no workload manager.
    if view.plan.pools.is_empty() {
        return;
    }
    for switch in &cluster.switches {
        hits.add([], hits.warning(&switch.span, &switch.effect).help(&switch.fix));
    }
}
