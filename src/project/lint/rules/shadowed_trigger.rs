//! A KILL on the same counter always comes first.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use crate::plan::units::readable_condition;
use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let pools = view
        .plan
        .pools
        .iter()
        .map(|(path, pool)| (format!("in `{path}`"), Some(&pool.notes), &pool.triggers));
    for (place, notes, names) in
        pools.chain([("on unmanaged queries".to_owned(), None, &view.plan.unmanaged_triggers)])
    {
        // Collected from the highest limit down, so that the lowest stays.
        let kills = view.kills(names).sorted_by_key(|kill| kill.trigger.condition.limit).rev();
        let first_kills: BTreeMap<_, _> =
            kills.map(|kill| (&kill.trigger.condition.counter, kill)).collect();
        for attached in view.attached(names) {
            let condition = &attached.trigger.condition;
            let kill = first_kills
                .get(&condition.counter)
                .filter(|kill| kill.name.value != attached.name.value);
            if let Some(kill) = kill.filter(|kill| kill.trigger.condition.limit <= condition.limit)
            {
                let (name, first) = (&attached.name.value, &kill.name.value);
                let message = format!(
                    "trigger `{name}` never acts {place}: `{first}` kills at {}",
                    readable_condition(&kill.trigger.condition)
                );
                let finding = hits
                    .warning(&attached.name.span, message)
                    .help(format!("raise the limit of `{first}`, or take `{name}` off this list"));
                hits.add(
                    notes.into_iter().chain([&attached.trigger.notes, &kill.trigger.notes]),
                    finding,
                );
            }
        }
    }
}
