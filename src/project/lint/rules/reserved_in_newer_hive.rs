//! A MOVE target is stored without backticks, so a word that a later Hive reserves becomes unreadable.

use crate::hive::trigger::Action;
use crate::hive::words::RESERVED_SINCE_HIVE_4_2;
use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for trigger in view.plan.triggers.values() {
        let Action::MoveTo(target) = &*trigger.action else { continue };
        if let Some(word) = target.split('.').find(|word| RESERVED_SINCE_HIVE_4_2.contains(word)) {
            let message = format!(
                "Hive 4.2 reserves the word `{word}`, and cannot read a MOVE to `{target}`"
            );
            let finding = hits
                .warning(&trigger.action.span, message)
                .help("rename the pool before you upgrade");
            hits.add([&trigger.notes, &view.pool(target).notes], finding);
        }
    }
}
