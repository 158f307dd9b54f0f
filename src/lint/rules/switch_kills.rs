//! A scheduled switch between plans can kill queries each time it happens.

use crate::lint::Hits;
use crate::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    for next in view.successors {
        let switch =
            format!("each switch from `{}` to `{}`", view.plan.name.value, next.name.value);
        for (path, pool) in &view.plan.pools {
            let after = next.pools.get(path);
            let finding = match after.map(|after| &after.parallelism) {
                None => hits
                    .warning(
                        &pool.span,
                        format!("{switch} kills every query in `{path}`, as that pool is removed"),
                    )
                    .help(format!("keep `{path}` in `{}`, with a small fraction", next.name.value)),
                Some(slots) if slots.value < *pool.parallelism => hits
                    .warning(
                        &slots.span,
                        format!(
                            "{switch} kills every query in `{path}` if more than {} are running",
                            slots.value
                        ),
                    )
                    .see(&pool.parallelism.span, "before the switch")
                    .help("keep the parallelism, and lower the fraction instead"),
                Some(_) => continue,
            };
            hits.add(
                [&pool.notes, &next.notes].into_iter().chain(after.map(|after| &after.notes)),
                finding,
            );
        }
    }
}
