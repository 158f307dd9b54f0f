//! A scan may read more than LLAP's cache holds before any trigger stops it.

use crate::hive::counters::scheme;
use crate::project::lint::Hits;
use crate::project::lint::view::View;
use crate::sizing::capacity::memory::Mib;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let Some(cluster) = view.cluster else { return };
    let Some(cache @ Mib(1..)) = cluster.all_cache() else { return };
    for path in view.reachable() {
        let pool = view.pool(path);
        let limits = view.kills(&pool.triggers).filter_map(|kill| {
            let condition = &kill.trigger.condition;
            let is_scan = condition.counter.name.ends_with("BYTES_READ")
                && scheme(&condition.counter).is_some_and(|scheme| scheme != "FILE");
            let bytes =
                if is_scan { condition.limit } else { cluster.bytes_at_task_limit(condition)? };
            Some((Mib(bytes >> 20), kill))
        });
        let (finding, notes) = match limits.min_by_key(|(bytes, _)| *bytes) {
            Some((bytes, kill)) if bytes > cache => {
                let message = format!(
                    "a scan in `{path}` can read about {} before it is killed, and the cache holds {cache}",
                    bytes.about()
                );
                (hits.warning(&kill.trigger.condition.span, message), &kill.trigger.notes)
            }
            None if pool.triggers.is_empty() => (
                hits.warning(
                    &pool.span,
                    format!("nothing stops a scan in `{path}` from flushing the {cache} cache"),
                ),
                &pool.notes,
            ),
            _ => continue,
        };
        hits.add(
            [&pool.notes, notes],
            finding.help(format!("kill on bytes read, at {cache} or less")),
        );
    }
}
