//! The queries that make a dump.

use super::table::Kind;
use crate::hive::names::NAMESPACE_SETTING;
use crate::hive::statement::Statement;
use crate::hiveql::print;

pub(super) const BEGIN: &str = "begin";
pub(super) const END: &str = "end";

fn marker(value: &str) -> String {
    format!("SELECT '{value}' AS {}", Kind::Marker.name())
}

/// The start of every dump: the marker, the version, and the settings that hiveplan acts on.
pub(crate) fn probe_queries(settings: &[&str]) -> Vec<String> {
    let opening = [marker(BEGIN), format!("SELECT version() AS {}", Kind::Version.name())];
    let settings = [NAMESPACE_SETTING].iter().chain(settings).map(|key| format!("SET {key}"));
    opening.into_iter().chain(settings).collect()
}

pub(crate) fn sys_queries() -> Vec<String> {
    Kind::SYS
        .iter()
        .map(|kind| format!("SELECT * FROM sys.{}", kind.name()))
        .chain([marker(END)])
        .collect()
}

/// For a cluster with no `sys` database. Only the JSON form has every mapped name.
pub(crate) fn show_queries<'a>(plans: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let shows = plans.into_iter().map(|name| Statement::ShowPlan(name.clone()));
    // A plan that no statement can name stays unshown.
    let shows =
        [Statement::ShowPlans].into_iter().chain(shows).filter_map(|show| print(&show).ok());
    ["SET hive.ddl.output.format=json".to_owned()]
        .into_iter()
        .chain(shows)
        .chain([marker(END)])
        .collect()
}
