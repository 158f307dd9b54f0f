//! A trigger is declared, but no pool lists it.

use std::collections::BTreeSet;

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let listed = view
        .plan
        .pools
        .values()
        .flat_map(|pool| &pool.triggers)
        .chain(&view.plan.unmanaged_triggers);
    let listed: BTreeSet<&String> = listed.map(|name| &name.value).collect();
    for (name, trigger) in view.plan.triggers.iter().filter(|(name, _)| !listed.contains(name)) {
        let finding = hits.warning(&trigger.span, format!("trigger `{name}` watches nothing"));
        hits.add(
            [&trigger.notes],
            finding.help(format!("add `triggers: [{name}]` to a pool or to `unmanaged`")),
        );
    }
}
