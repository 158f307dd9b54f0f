//! A byte trigger watches a file system that the warehouse is not on.

use crate::hive::counters::scheme;
use crate::project::lint::Hits;
use crate::project::lint::view::View;
use crate::text::diagnostic::Fix;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let Some(warehouses @ [warehouse, ..]) = view.cluster.map(|cluster| &cluster.warehouses[..])
    else {
        return;
    };
    for (name, trigger) in &view.plan.triggers {
        let counter = &trigger.condition.counter;
        // FILE is the local disk that tasks spill to, and a mount table may lead anywhere.
        let watched = scheme(counter).filter(|watched| {
            *watched != "FILE"
                && warehouses.iter().all(|own| own.value != *watched && own.value != "VIEWFS")
        });
        if let Some(watched) = watched {
            let message = format!(
                "trigger `{name}` watches {}, and the warehouse is on {}",
                watched.to_lowercase(),
                warehouse.to_lowercase()
            );
            let finding = hits
                .warning(&trigger.condition.span, message)
                .see(&warehouse.span, "the warehouse");
            let meant = counter.name.replacen(watched, warehouse, 1);
            let fix =
                Fix::within(&trigger.condition.span, &counter.name, &meant).map(Fix::for_review);
            hits.add([&trigger.notes], finding.help(format!("write {meant}")).fix(fix));
        }
    }
}
