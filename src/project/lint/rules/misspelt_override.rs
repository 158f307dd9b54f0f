//! A new pool is named almost like one that the plan inherits.

use std::collections::BTreeMap;

use crate::hive::names::{leaf, parent};
use crate::plan::Pool;
use crate::project::lint::Hits;
use crate::project::lint::view::View;
use crate::text::diagnostic::Fix;
use crate::text::{nearest, slip};

/// Each new pool is compared with every inherited sibling that has the same numbers in its name.
const MAX_COMPARISONS: usize = 100_000;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let (reachable, parents) = (view.reachable(), view.parents());
    // A pool's place is in the file that declares it first, and inherited pools come before new ones.
    let mut earlier: BTreeMap<_, BTreeMap<&str, Vec<(&str, &Pool)>>> = BTreeMap::new();
    let mut comparisons = 0;
    for (path, pool) in &view.plan.pools {
        let (name, file) = (leaf(path), pool.span.source.name());
        let siblings = earlier.entry((parent(path), slip::numbers(name))).or_default();
        siblings.entry(file).or_default().push((name, pool));
        if pool.renamed_from.is_some() || comparisons > MAX_COMPARISONS {
            continue;
        }
        // Where nobody can get the new pool, a wider miss is a slip too.
        let is_unused = !reachable.contains(path.as_str()) && !parents.contains(path.as_str());
        let other_files = siblings.iter().filter(|(other, _)| **other != file);
        for &(meant, inherited) in other_files.flat_map(|(_, pools)| pools) {
            comparisons += 1;
            let is_near = slip::may_be_slip_for_name(name, meant)
                || is_unused && nearest(name, [meant]).is_some();
            if is_near {
                let message = format!("`{name}` makes a new pool, and does not override `{meant}`");
                let finding = hits
                    .warning(&pool.span, message)
                    .see(&inherited.span, "the inherited pool")
                    .help(format!("did you mean `{meant}`?"))
                    .fix(Fix::within(&pool.span, name, meant).map(Fix::for_review));
                hits.add([&pool.notes], finding);
                break;
            }
        }
    }
}
