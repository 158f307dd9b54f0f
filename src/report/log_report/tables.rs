//! The tables of a report.

use itertools::Itertools as _;

use super::{MOST_NAMED, cause, described, end, pool_name, sides, time, user};
use crate::report::UNMANAGED;
use crate::report::simulation::TitledTable;
use crate::sizing::log_report::{Affected, LogReport, PoolFigures, QueryCourse, Split, State};
use crate::sizing::simulate::results::Spread;
use crate::text::whole_duration;

const MOST_LISTED: usize = 50;

pub(super) fn tables(report: &LogReport) -> Vec<TitledTable> {
    let mut tables = vec![pools(report)];
    tables.extend(report.split.as_ref().map(before_and_after));
    tables.extend([plan_changes(report), kills(report), moves(report)]);
    tables.extend(report.queries.as_ref().map(|all| queries(report, all)));
    tables.retain(|table| !table.rows.is_empty());
    tables
}

/// The median, p95 and the most. A figure of no queries is not 0.
fn figures(spread: Option<Spread>) -> [String; 3] {
    spread
        .map_or(["-"; 3].map(str::to_owned), |own| [own.p50, own.p95, own.max].map(whole_duration))
}

fn pools(report: &LogReport) -> TitledTable {
    let row = |pool: &PoolFigures| {
        let users = pool.users.iter().take(MOST_NAMED).filter(|own| own.run_ms > 0);
        let mut users =
            users.map(|own| format!("{} {}", user(Some(&own.user)), whole_duration(own.run_ms)));
        let mut row = vec![pool_name(pool).to_owned(), pool.queries.to_string()];
        let or_more = if pool.open_waits > 0 { "+" } else { "" };
        row.extend(figures(pool.wait_ms).map(|figure| figure + or_more));
        row.extend(figures(pool.run_ms));
        row.extend([pool.killed.to_string(), users.join(", ")]);
        row
    };
    TitledTable {
        title: "Pools",
        header: vec![
            "pool",
            "queries",
            "wait p50",
            "p95",
            "max",
            "run p50",
            "p95",
            "max",
            "killed",
            "heaviest users",
        ],
        numeric: 1..9,
        rows: report.pools.iter().chain(&report.unmanaged).map(row).collect(),
    }
}

fn before_and_after(split: &Split) -> TitledTable {
    let columns: [fn(&PoolFigures) -> String; 4] = [
        |pool| pool.queries.to_string(),
        |pool| figures(pool.wait_ms)[1].clone(),
        |pool| figures(pool.run_ms)[1].clone(),
        |pool| pool.killed.to_string(),
    ];
    let rows = sides(split).into_iter().map(|(path, sides)| {
        let cells =
            columns.iter().flat_map(|column| sides.map(|side| side.map_or("-".to_owned(), column)));
        [path.to_owned()].into_iter().chain(cells).collect()
    });
    TitledTable {
        title: "Before and after",
        header: vec![
            "pool",
            "queries before",
            "after",
            "p95 wait before",
            "after",
            "p95 run before",
            "after",
            "killed before",
            "after",
        ],
        numeric: 1..9,
        rows: rows.collect(),
    }
}

/// The second title is for a list that is cut.
fn latest<T>(
    titles: [&'static str; 2],
    header: Vec<&'static str>,
    all: &[T],
    row: impl Fn(usize, &T) -> Vec<String>,
) -> TitledTable {
    let rows = all.iter().enumerate().skip(all.len().saturating_sub(MOST_LISTED));
    TitledTable {
        title: titles[usize::from(all.len() > MOST_LISTED)],
        header,
        numeric: 0..0,
        rows: rows.map(|(at, own)| row(at, own)).collect(),
    }
}

fn plan_changes(report: &LogReport) -> TitledTable {
    let has_several = report.servers.len() > 1;
    let header = ["mark", "time", "slots", "by", "reason"]
        .into_iter()
        .chain(has_several.then_some("log"))
        .collect();
    latest(
        ["Changes of plan", "Changes of plan: the latest; --format json has all"],
        header,
        &report.plan_changes,
        |at, change| {
            let mut row = vec![(at + 1).to_string(), time(report, change.at_ms)];
            row.extend(described(change));
            row.extend(has_several.then(|| change.server.clone()));
            row
        },
    )
}

fn affected(report: &LogReport, query: &Affected, what: String) -> Vec<String> {
    let pool = query.pool.clone().unwrap_or("-".to_owned());
    vec![time(report, query.at_ms), user(query.user.as_deref()), pool, what, query.id.clone()]
}

fn kills(report: &LogReport) -> TitledTable {
    let header = vec!["time", "user", "pool", "by", "query"];
    latest(
        ["Kills", "Kills: the latest; --format json has all"],
        header,
        &report.kills,
        |_, kill| affected(report, &kill.query, cause(kill)),
    )
}

fn moves(report: &LogReport) -> TitledTable {
    let header = vec!["time", "user", "pool", "to", "query"];
    latest(
        ["Moves", "Moves: the latest; --format json has all"],
        header,
        &report.moves,
        |_, moved| {
            let trigger = moved
                .query
                .trigger
                .as_ref()
                .map(|name| format!(", by `{name}`"))
                .unwrap_or_default();
            affected(report, &moved.query, format!("{}{trigger}", moved.to))
        },
    )
}

fn queries(report: &LogReport, all: &[QueryCourse]) -> TitledTable {
    let row = |query: &QueryCourse| {
        let has_no_end = matches!(query.end, State::CutOff | State::Open | State::Unknown);
        let open = query.stays.last().filter(|_| has_no_end).map(|stay| stay.queued);
        let total = |queued: bool| {
            let stays = query.stays.iter().filter(|stay| stay.queued == queued);
            stays.map(|stay| stay.ms).sum1().map_or("-".to_owned(), whole_duration)
                + if open == Some(queued) { "+" } else { "" }
        };
        let mut pools =
            query.stays.iter().map(|stay| stay.pool.as_deref().unwrap_or(UNMANAGED)).dedup();
        vec![
            time(report, query.since_ms),
            user(query.user.as_deref()),
            pools.join(", "),
            total(true),
            total(false),
            end(query.end).to_owned(),
            user(query.id.as_deref()),
        ]
    };
    TitledTable {
        title: "Queries",
        header: vec!["time", "user", "pools", "waited", "ran", "end", "query"],
        numeric: 3..5,
        rows: all.iter().map(row).collect(),
    }
}
