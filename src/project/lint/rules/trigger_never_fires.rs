//! A trigger watches a counter that no query reports.

use crate::hive::counters::{is_reported, known_names, meant_counter, without_level};
use crate::project::lint::Hits;
use crate::project::lint::view::View;
use crate::text::diagnostic::Fix;
use crate::text::nearest;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for (name, trigger) in
        view.plan.triggers.iter().filter(|(_, trigger)| !is_reported(&trigger.condition.counter))
    {
        let counter = &trigger.condition.counter.name;
        let finding = hits.warning(
            &trigger.condition.span,
            format!("trigger `{name}` never fires: no query reports {counter}"),
        );
        // The trigger would start to fire.
        let fix = meant_counter(counter).and_then(|meant| {
            Some(Fix::within(&trigger.condition.span, counter, &meant)?.for_review())
        });
        hits.add([&trigger.notes], finding.help(advice(counter)).fix(fix));
    }
}

fn advice(counter: &str) -> String {
    let (known, upper) = (known_names(), counter.to_uppercase());
    let plain = without_level(&upper);
    match plain {
        "TOTAL_TASKS" => "write DAG_TOTAL_TASKS for the whole query, or VERTEX_TOTAL_TASKS for its largest vertex".to_owned(),
        "BYTES_READ" | "BYTES_WRITTEN" => format!("put the file system first: HDFS_{plain} or S3A_{plain}"),
        _ if known.contains(&upper) => format!("write {upper}; the letter case counts"),
        _ if known.iter().any(|name| name == plain) => format!("write {plain}; it is not kept per vertex"),
        _ => nearest(&upper, known.iter().map(String::as_str)).map_or_else(
            || "if your own code publishes this counter, add `allow: [trigger-never-fires]`".to_owned(),
            |near| format!("did you mean {near}?"),
        ),
    }
}
