//! A MOVE trigger is on unmanaged queries.

use crate::hive::trigger::Action;
use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for attached in view
        .attached(&view.plan.unmanaged_triggers)
        .filter(|attached| *attached.trigger.action != Action::Kill)
    {
        let message = format!(
            "trigger `{}` does nothing here: Hive cannot move an unmanaged query",
            attached.name.value
        );
        let finding = hits
            .warning(&attached.name.span, message)
            .help("use a trigger that kills, or map these queries to a pool");
        hits.add([&attached.trigger.notes], finding);
    }
}
