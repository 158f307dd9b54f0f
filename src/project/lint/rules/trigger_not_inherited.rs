//! A pool has a KILL limit, and its child has no trigger on that counter.

use itertools::Itertools as _;

use crate::hive::names::parent;
use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for (path, child) in &view.plan.pools {
        let Some((above, parent)) = parent(path).map(|above| (above, view.pool(above))) else {
            continue;
        };
        for limit in
            view.kills(&parent.triggers).unique_by(|limit| &limit.trigger.condition.counter.name)
        {
            let counter = &limit.trigger.condition.counter;
            if view.attached(&child.triggers).all(|own| own.trigger.condition.counter != *counter) {
                let message = format!(
                    "pool `{path}` has no limit on {}: it does not inherit `{}` from `{above}`",
                    counter.name, limit.name.value
                );
                let finding = hits
                    .warning(&child.span, message)
                    .see(&limit.name.span, "this watches only the parent's own queries");
                hits.add(
                    [&child.notes, &parent.notes, &limit.trigger.notes],
                    finding.help(format!("add `{}` to the child's triggers", limit.name.value)),
                );
            }
        }
    }
}
