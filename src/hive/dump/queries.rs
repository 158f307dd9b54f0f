//! The queries that make a dump.

use super::table::Kind;
use crate::hive::database::DRIVER_SETTING;
use crate::hive::hiveql::{literal, print, set_namespace};
use crate::hive::names::{ANY_POOL_SETTING, NAMESPACE_SETTING, POOL_SIZE_SETTING};
use crate::hive::preconditions;
use crate::hive::statement::{Edit, Origin, Statement};

pub(crate) const AUTHORIZATION_SETTING: &str = "hive.security.authorization.enabled";
pub(super) const BEGIN: &str = "begin";
pub(super) const END: &str = "end";
/// With a plan's name, this marks the next plan that is shown as a copy of it.
pub(super) const COPY_OF: &str = "copy of ";

fn marker(value: &str) -> String {
    format!("SELECT {} AS {}", literal(value), Kind::Marker.name())
}

fn ask(key: &str) -> String {
    format!("SET {key}")
}

/// The value in the server's answer to `SET <key>`.
pub(crate) fn answer<'a>(output: &'a str, key: &str) -> Option<&'a str> {
    output.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))
}

/// The start of every dump: the marker, the version, and the settings that hiveplan acts on.
fn opening() -> impl Iterator<Item = String> {
    let settings = [
        NAMESPACE_SETTING,
        POOL_SIZE_SETTING,
        DRIVER_SETTING,
        AUTHORIZATION_SETTING,
        ANY_POOL_SETTING,
    ];
    [marker(BEGIN), version()]
        .into_iter()
        .chain(settings.into_iter().chain(preconditions::ASKED).map(ask))
}

/// A session always gets the same answer to it.
pub(crate) fn version() -> String {
    format!("SELECT version() AS {}", Kind::Version.name())
}

/// What Beeline would print for a query that only marks the start or the end of a script.
pub(crate) fn answer_to_marker(query: &str) -> Option<String> {
    let value = [BEGIN, END].into_iter().find(|value| marker(value) == query)?;
    Some(format!("{}\n{value}\n", Kind::Marker.name()))
}

pub(crate) fn from_sys() -> Vec<String> {
    from_sys_with(&[])
}

/// Also asks for these settings.
pub(crate) fn from_sys_with(keys: &[&str]) -> Vec<String> {
    let tables = Kind::SYS.map(|kind| format!("SELECT * FROM sys.{}", kind.name()));
    opening().chain(keys.iter().map(|key| ask(key))).chain(tables).chain([marker(END)]).collect()
}

/// Asks for these settings alone.
pub(crate) fn settings(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|key| ask(key)).chain([marker(END)]).collect()
}

/// `None` for a plan that no statement can name.
pub(crate) fn show(plan: &str) -> Option<String> {
    print(&Statement::ShowPlan(plan.to_owned())).ok()
}

/// For a plan with no pools, on which SHOW crashes.
pub(crate) fn show_as_copy(plan: &str, copy: &str) -> Vec<String> {
    let name = || copy.to_owned();
    let pool =
        Edit::CreatePool { path: "shown".to_owned(), fraction: 1.0, parallelism: 1, policy: None };
    let statements = [
        Statement::CreatePlan {
            name: name(),
            if_not_exists: false,
            origin: Origin::Like(plan.to_owned()),
        },
        Statement::Edit { plan: name(), edit: pool },
        Statement::ShowPlan(name()),
        Statement::DropPlan { name: name(), if_exists: false },
    ];
    let printed = statements.iter().filter_map(|statement| print(statement).ok());
    [marker(&format!("{COPY_OF}{plan}"))].into_iter().chain(printed).collect()
}

/// What follows `from_sys` where its tables are wrong. SHOW sees only the session's namespace.
pub(crate) fn completion(enter: Option<&str>, shows: Vec<String>) -> Vec<String> {
    let entering = enter.into_iter().flat_map(|name| [set_namespace(name), ask(NAMESPACE_SETTING)]);
    [marker(BEGIN)].into_iter().chain(entering).chain(shows).chain([marker(END)]).collect()
}

/// SHOW has all of a plan but the order of its mappings, and cuts long lists of those.
pub(crate) fn glance(enter: Option<&str>, plans: &[&str], lists_all: bool) -> Vec<String> {
    let mut queries = vec![marker(BEGIN)];
    queries.extend(enter.map(set_namespace));
    queries.push(ask(NAMESPACE_SETTING));
    queries.push(format!("SELECT * FROM sys.{}", Kind::Mappings.name()));
    queries.extend(plans.iter().filter_map(|plan| show(plan)));
    queries.extend(print(&Statement::ShowPlans).ok().filter(|_| lists_all));
    queries.push(marker(END));
    queries
}

/// For a cluster with no `sys` database. Only the JSON form has every mapped name.
pub(crate) fn from_show(enter: Option<&str>, as_json: bool, plans: &[&str]) -> Vec<String> {
    let format = as_json.then(|| "SET hive.ddl.output.format=json".to_owned());
    let shows = print(&Statement::ShowPlans)
        .ok()
        .into_iter()
        .chain(plans.iter().filter_map(|plan| show(plan)));
    enter
        .map(set_namespace)
        .into_iter()
        .chain(opening())
        .chain(format)
        .chain(shows)
        .chain([marker(END)])
        .collect()
}

/// A line of tsv2 output that shows how far Beeline has come.
#[derive(Clone, Copy)]
pub(crate) enum Landmark {
    MarkerHeader,
    OtherHeader,
    End,
}

pub(crate) fn landmark(line: &str) -> Option<Landmark> {
    match super::scan::separated_header(line) {
        Some((Kind::Marker, ..)) => Some(Landmark::MarkerHeader),
        Some(_) => Some(Landmark::OtherHeader),
        None if line.trim() == END => Some(Landmark::End),
        None => None,
    }
}
