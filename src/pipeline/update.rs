//! Rewrites a plan file to mean another plan, and proves by reading it back that it does.

use crate::hive::stored::{Status, StoredPlan};
use crate::hive::version::Target;
use crate::plan::validate::validate;
use crate::source::Source;
use crate::yaml::{Bases, Rest, read_plan, update_plan};

/// What the file means. Its tests are left out: they may be about a pool that is gone.
pub(crate) fn meaning(
    source: &Source,
    bases: Bases<'_>,
    target: Option<Target>,
) -> Result<StoredPlan, String> {
    let mut findings = Vec::new();
    let plan = read_plan(source, bases, &mut findings).and_then(|mut draft| {
        draft.tests.clear();
        validate(&draft, target, &mut findings)
    });
    plan.map(|plan| plan.lower()).ok_or_else(|| {
        findings.first().map(|finding| finding.message().to_owned()).unwrap_or_default()
    })
}

/// The status that a file should have for a live one. `enabled` covers ACTIVE too.
pub(crate) fn adopted_status(declared: Status, live: Status) -> Status {
    if live == Status::Active && declared != Status::Active { Status::Enabled } else { live }
}

/// The error says why the file is best left to a person.
pub(crate) fn update(
    source: &Source,
    bases: Bases<'_>,
    target: Option<Target>,
    new: &StoredPlan,
) -> Result<Source, String> {
    let old = meaning(source, bases, target)?;
    let attempt = |rest| {
        let updated = update_plan(source, bases, &old, new, rest)?;
        let read = meaning(&updated, bases, target)
            .map_err(|cause| format!("the result would be invalid: {cause}"))?;
        let is_right = read.status == new.status && read.means_the_same(new);
        is_right.then_some(updated).ok_or_else(|| {
            "the result would mean something else, as with a value that an anchor shares".to_owned()
        })
    };
    attempt(Rest::Keep).or_else(|_| attempt(Rest::Pin))
}
