//! Queries that stop a script if a row has changed or been added since the dump.
//!
//! They cannot see a deleted row: `assert_true` passes on no rows, and `count(*)` needs a cluster job.

use std::collections::BTreeSet;

use itertools::Itertools as _;

use super::Migration;
use super::section::Section;
use crate::hive::dump::{Dump, SysFault};
use crate::hive::hiveql::literal;
use crate::hive::names::{UNMANAGED_MAPPING, UNMANAGED_QUERIES};
use crate::hive::stored::{Status, StoredPlan, StoredTrigger, active_plan};
use crate::hive::version::{Target, Version};

/// While it caches fetches, Hive 4.0.1 leaves the metastore cursor of a failed query open until a garbage
/// collection, and its locks stop the next change on Derby. Hive 3 refuses the setting, and a vendor's
/// Hive 3 may have the tables of Hive 4, so only the server's own word for its version counts.
pub(super) fn setting(dump: &Dump) -> Option<Section> {
    let reason = "Without this, a query below that fails may leave the metastore's rows locked.";
    let is_hive_4 = dump.release.as_ref().is_some_and(|release| release.version == Version::Hive4);
    is_hive_4.then(|| Section::new(reason, ["SET hive.fetch.task.caching=false"]))
}

pub(super) fn section(migration: &Migration, dump: &Dump, namespace: Option<&str>) -> Section {
    let has_column =
        dump.namespaces.keys().any(Option::is_some) || dump.target == Target::Only(Version::Hive4);
    let namespace = has_column.then(|| namespace.unwrap_or(dump.home_namespace()));
    let limits = match dump.gaps.sys_fault {
        SysFault::None => "",
        SysFault::Unknown | SysFault::HidesUnmanaged => {
            "\nOn a MySQL metastore, they cannot see a trigger added to UNMANAGED."
        }
        SysFault::LosesOwners(_) => {
            "\nOn this MySQL metastore, they cannot see a trigger added to UNMANAGED, or which plan a trigger is in:\n\
             they stop at a trigger of the same name that is unlike all that were on the server, in whichever plan."
        }
    };
    let reason = format!(
        "These queries stop the script if a row differs from the state that it was written for, or is new.\n\
         They cannot see a row that has been deleted.{limits}"
    );
    let mut statements =
        queries(migration, namespace, !matches!(dump.gaps.sys_fault, SysFault::LosesOwners(_)));
    if let SysFault::LosesOwners(rows) = &dump.gaps.sys_fault {
        let touched =
            migration.changed_plans().into_iter().filter_map(|name| migration.before.get(name));
        let own: BTreeSet<&String> = touched.flat_map(|plan| plan.triggers.keys()).collect();
        let dumped = rows.iter().map(|(name, trigger)| (name, trigger));
        let known = dumped.chain(migration.before.values().flat_map(|plan| &plan.triggers));
        let known: BTreeSet<String> =
            known.filter(|(name, _)| own.contains(name)).map(trigger_row).collect();
        let rows = one_of("name", own.iter().map(|name| literal(name)));
        statements.extend(
            (!own.is_empty()).then(|| query("wm_triggers", &rows, &one_of(TRIGGER_ROW, known))),
        );
    }
    Section { reason, statements }
}

const TRIGGER_ROW: &str = "concat_ws(' ', name, trigger_expression, action_expression)";

fn trigger_row((name, trigger): (&String, &StoredTrigger)) -> String {
    literal(&format!("{name} {} {}", trigger.expression, trigger.action))
}

fn query(table: &str, rows: &str, condition: &str) -> String {
    format!("SELECT assert_true({condition}) AS as_dumped FROM sys.{table} WHERE {rows}")
}

/// Without `knows_owners`, a query for the triggers of a plan would match none, or one with the plan's name.
fn queries(migration: &Migration, namespace: Option<&str>, knows_owners: bool) -> Vec<String> {
    let scope = namespace.map(|name| format!(" AND ns = {}", literal(name))).unwrap_or_default();
    let query =
        |table: &str, rows: String, condition: String| query(table, &(rows + &scope), &condition);
    let mut queries = Vec::new();
    let active = active_plan(&migration.before);
    if active != active_plan(&migration.after) {
        queries.push(query(
            "wm_resourceplans",
            "status = 'ACTIVE'".to_owned(),
            one_of("name", active.map(literal)),
        ));
    }
    let touched: BTreeSet<&str> = migration.changed_plans().into_iter().collect();
    for name in touched {
        let plan = migration.before.get(name);
        let condition = plan.map_or_else(|| "false".to_owned(), plan_row);
        queries.push(query("wm_resourceplans", format!("name = {}", literal(name)), condition));
        for (table, condition) in plan
            .map(other_rows)
            .into_iter()
            .flatten()
            .filter(|(table, _)| knows_owners || *table != "wm_triggers")
        {
            queries.push(query(table, format!("rp_name = {}", literal(name)), condition));
        }
    }
    queries
}

fn one_of(value: &str, allowed: impl IntoIterator<Item = String>) -> String {
    let allowed = allowed.into_iter().join(", ");
    if allowed.is_empty() { "false".to_owned() } else { format!("{value} IN ({allowed})") }
}

/// A scheduler may switch between ACTIVE and ENABLED at any time.
fn plan_row(plan: &StoredPlan) -> String {
    let is = if plan.status == Status::Disabled { "=" } else { "<>" };
    let (slots, pool) =
        (plan.parallelism.unwrap_or(0), literal(plan.default_pool.as_deref().unwrap_or_default()));
    format!(
        "status {is} 'DISABLED' AND coalesce(query_parallelism, 0) = {slots} AND coalesce(default_pool_path, '') = {pool}"
    )
}

fn other_rows(plan: &StoredPlan) -> [(&'static str, String); 4] {
    // Written as a double and cast by Hive, a fraction is spelled as the column's value will be.
    let pools = plan.pools.iter().map(|(path, pool)| {
        let is_fifo = pool.scheduling() == Some(crate::hive::stored::Policy::Fifo);
        format!(
            "concat({}, cast({}D AS string))",
            literal(&format!("{path} {} {is_fifo} ", pool.parallelism)),
            pool.fraction
        )
    });
    let pool_row = "concat_ws(' ', path, cast(query_parallelism AS string), \
        if(lower(trim(scheduling_policy)) = 'fifo', 'true', 'false'), cast(alloc_fraction AS string))";
    let attachments = plan.attachments().flat_map(|(pool, names)| {
        let path = pool.unwrap_or(UNMANAGED_QUERIES);
        names.iter().map(move |name| literal(&format!("{path} {name}")))
    });
    let mappings = plan.mappings.iter().map(|(entity, mapping)| {
        let pool = mapping.pool.as_deref().unwrap_or(UNMANAGED_MAPPING);
        literal(&format!(
            "{} {} {pool} {}",
            entity.kind.word().to_uppercase(),
            entity.name,
            mapping.order.unwrap_or(0)
        ))
    });
    [
        ("wm_pools", one_of(pool_row, pools)),
        ("wm_triggers", one_of(TRIGGER_ROW, plan.triggers.iter().map(trigger_row))),
        ("wm_pools_to_triggers", one_of("concat_ws(' ', pool_path, trigger_name)", attachments)),
        (
            "wm_mappings",
            one_of(
                "concat_ws(' ', entity_type, entity_name, pool_path, cast(coalesce(ordering, 0) AS string))",
                mappings,
            ),
        ),
    ]
}
