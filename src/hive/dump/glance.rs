//! A few plans from SHOW, with their mappings from `sys`. Hive answers that in a third of the time of a dump.

use super::table::Kind;
use super::{check_markers, noise, queries, scan, show, sys, values};
use crate::hive::names::{DEFAULT_NAMESPACE, NAMESPACE_SETTING};
use crate::hive::stored::{Plans, StoredPlan};
use crate::text::source::Source;

/// From the answers to `queries::glance`. A plan that was not shown has only its status. `None` if anything is amiss.
pub(crate) fn read_glance(answers: &str, lists_all: bool) -> Option<Plans> {
    let mut tables = scan::scan(&Source::new("<the server's answer>", answers)).ok()?.tables;
    noise::remove(&mut tables).ok()?;
    check_markers(&tables).ok().filter(|is_whole| *is_whole)?;
    let only = |kind| tables.iter().find(|table| table.kind == kind);

    let mut plans = Plans::new();
    for table in &tables {
        let shown = show::plans_without_mappings(table).ok()?;
        plans.extend(shown.into_iter().map(|(name, plan)| (name.value, plan)));
    }
    let namespace = values(&tables, Kind::Setting)
        .find_map(|answer| queries::answer(answer, NAMESPACE_SETTING))
        .unwrap_or(DEFAULT_NAMESPACE);
    sys::add_mappings(only(Kind::Mappings)?, namespace, &mut plans).ok()?;
    if !lists_all {
        return Some(plans);
    }
    let list = only(Kind::PlanList)?;
    for row in &list.rows {
        let (name, status) = show::list_entry(list, row).ok()?;
        let plan = plans.entry(name).or_insert(StoredPlan { status, ..StoredPlan::default() });
        if plan.status != status {
            return None;
        }
    }
    Some(plans)
}
