//! A plan's parallelism is more than its pools use.

use crate::project::lint::Hits;
use crate::project::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let total = view.stored.total_parallelism();
    if let Some(limit) =
        view.plan.parallelism.as_ref().filter(|limit| i64::from(limit.value) > total)
    {
        let finding = hits.warning(
            &limit.span,
            format!(
                "only {total} queries can run at once, not {}: that is the sum over the pools",
                limit.value
            ),
        );
        hits.add([], finding.help(format!("write {total}, or give the other slots to a pool")));
    }
}
