//! What really happened, as text, as JSON and as a page.

mod answers;
mod page;
mod tables;

use itertools::Itertools as _;
pub(crate) use page::html;
use schemars::JsonSchema;
use serde::Serialize;

use super::chart::clock;
use super::{JSON_VERSION, UNMANAGED, table};
use crate::hive::trigger::TARGET_IS_FULL;
use crate::sizing::log_report::{Kill, LogReport, PlanChange, PoolFigures, Split, State};
use crate::text::printable;

const MOST_NAMED: usize = 3;

/// The output of `hiveplan report --format json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan report")]
pub(crate) struct VersionedReport<'a> {
    /// Fields are only ever added under one version.
    version: u32,
    #[serde(flatten)]
    report: &'a LogReport,
}

pub(crate) fn json(report: &LogReport) -> String {
    super::json(&VersionedReport { version: JSON_VERSION, report })
}

pub(crate) fn text(report: &LogReport) -> String {
    let mut text = answers::answers(report).iter().map(|line| printable(line) + "\n").join("");
    for each in tables::tables(report) {
        let rows = each.rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect());
        text += &format!("\n{}\n{}", each.title, table(&each.header, each.numeric, rows));
    }
    text
}

fn time(report: &LogReport, ms: i64) -> String {
    clock(ms + report.zone_ms, "%Y-%m-%d %H:%M:%S")
}

fn user(name: Option<&str>) -> String {
    name.filter(|name| !name.is_empty()).unwrap_or("unknown").to_owned()
}

fn pool_name(pool: &PoolFigures) -> &str {
    if pool.path.is_empty() { UNMANAGED } else { &pool.path }
}

fn end(state: State) -> &'static str {
    match state {
        State::Finished => "finished",
        State::Failed => "failed",
        State::Killed => "killed",
        State::Cancelled => "cancelled",
        State::CutOff => "cut off by a restart",
        State::Open => "still open",
        State::Unknown => "with no end in the log",
    }
}

fn cause(kill: &Kill) -> String {
    let cause = match &kill.query.trigger {
        Some(trigger) if kill.reason.starts_with(TARGET_IS_FULL) => {
            format!("trigger `{trigger}`, as its target was full")
        }
        Some(trigger) => format!("trigger `{trigger}`"),
        None if kill.reason.contains("by administrator") || kill.reason.contains("plan change") => {
            "a change of plan".to_owned()
        }
        None => kill.reason.clone(),
    };
    if kill.ran_again { format!("{cause}, and run again") } else { cause }
}

/// Its slots, who made it, and why.
fn described(change: &PlanChange) -> [String; 3] {
    let slots =
        change.slots.iter().map(|own| format!("{} {} -> {}", own.pool, own.before, own.after));
    let who = change.run.as_ref().map_or("not known".to_owned(), |run| {
        let (number, command) =
            (run.number.unwrap_or_default(), run.command.as_deref().unwrap_or_default());
        format!("{}, with {command} in run {number}", user(run.user.as_deref()))
    });
    let why = change.run.as_ref().and_then(|run| run.reason.clone());
    [crate::text::some_of(slots, MOST_NAMED), who, why.unwrap_or_default()]
}

/// Each pool that either side has.
fn sides(split: &Split) -> Vec<(&str, [Option<&PoolFigures>; 2])> {
    let paths = split.before.iter().chain(&split.after).map(|pool| pool.path.as_str()).unique();
    let of =
        |path| [&split.before, &split.after].map(|side| side.iter().find(|pool| pool.path == path));
    paths.map(|path| (path, of(path))).collect()
}
