//! Tez's heap, sort buffer or map-join limit does not fit its container.

use crate::project::lint::Hits;
use crate::project::lint::view::View;
use crate::sizing::capacity::memory::Mib;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let Some(cluster) = view.cluster else { return };
    let Some(container) = &cluster.container else { return };
    let heap = cluster.heap.as_deref().copied().unwrap_or(container.times(0.8));
    let bounds = [
        (
            &cluster.heap,
            "heap",
            Mib(container.0 - 1),
            format!("leaves nothing of the {} container for the JVM itself", container.value),
            container.times(0.8),
        ),
        (
            &cluster.sort_buffer,
            "sort buffer",
            heap.times(0.4),
            format!("is over 40% of the {} heap", heap.about()),
            heap.times(0.4),
        ),
        (
            &cluster.map_join,
            "map-join limit",
            Mib(container.0 / 3),
            format!("is over a third of the {} container", container.value),
            Mib(container.0 / 3),
        ),
    ];
    for (setting, what, most, problem, advised) in bounds {
        if let Some(setting) = setting.as_ref().filter(|setting| setting.value > most) {
            let finding =
                hits.warning(&setting.span, format!("a {what} of {} {problem}", setting.about()));
            hits.add(
                [],
                finding.help(format!("lower it to {advised}, or raise hive.tez.container.size")),
            );
        }
    }
}
