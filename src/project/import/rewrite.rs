//! Edits a plan file to mean another plan, and proves by reading it back that it does.

use std::collections::BTreeMap;

use crate::hive::stored::StoredPlan;
use crate::hive::version::Target;
use crate::plan::yaml::{ToFractions, Uneditable, update_plan};
use crate::plan::{Tests, load_file};
use crate::project::workspace::Edit;
use crate::text::diagnostic::{Finding, Open};
use crate::text::source::Source;

/// What the file means, or its first error. Its tests are left out: they may be about a pool that is gone.
pub(super) fn meaning(
    source: &Source,
    open: Open<'_>,
    target: Option<Target>,
) -> Result<StoredPlan, Finding> {
    let plan = load_file(source, open, target, Tests::LeftOut).valid();
    // There is no plan only after an error.
    plan.map(|plan| plan.lower()).map_err(|mut findings| findings.swap_remove(0))
}

/// Each file that changes. An included one is edited only where `may_edit` says so; otherwise the plan's own
/// file overrides it.
pub(crate) fn rewrite(
    source: &Source,
    open: Open<'_>,
    target: Option<Target>,
    new: &StoredPlan,
    may_edit: &dyn Fn(&Source) -> bool,
) -> Result<Vec<Edit>, Uneditable> {
    let old = meaning(source, open, target).map_err(Uneditable::Invalid)?;
    let attempt = |to_fractions, may_edit| {
        let edited = update_plan(source, open, &old, new, to_fractions, may_edit)?;
        let texts: BTreeMap<&str, &Source> =
            edited.iter().map(|(_, after)| (after.name(), after)).collect();
        let then = |file: &Source| texts.get(file.name()).copied().unwrap_or(file).clone();
        let read = meaning(&then(source), &|path| Ok(then(&open(path)?)), target)
            .map_err(Uneditable::InvalidResult)?;
        if read.status == new.status && read.means_the_same(new) {
            Ok(edited)
        } else {
            Err(Uneditable::OtherMeaning)
        }
    };
    // The fewest weights that give way to fractions, and included files before overrides.
    let attempts = |may_edit| {
        attempt(ToFractions::None, may_edit)
            .or_else(|_| attempt(ToFractions::Changed, may_edit))
            .or_else(|_| attempt(ToFractions::WithSiblings, may_edit))
    };
    let edited = attempts(may_edit).or_else(|_| attempts(&|_| false))?;
    Ok(edited.into_iter().map(|(before, after)| Edit::new(before, after)).collect())
}
