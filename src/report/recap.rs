//! What really happened, as text, as JSON and as a page.

use itertools::Itertools as _;
use maud::html;
use schemars::JsonSchema;
use serde::Serialize;

use super::chart::{TimeAxis, chart, clock, zone_name};
use super::simulation::{TitledTable, whole_duration};
use super::{JSON_VERSION, html as page, table};
use crate::sizing::recap::{Affected, Kill, PoolRecap, Recap, Split};
use crate::text::{count, printable, some_of};

/// A shorter wait is Hive's own work of handing out a slot.
const WAIT_MS: i64 = 1000;
const MOST_NAMED: usize = 3;
const MOST_LISTED: usize = 50;

/// The output of `hiveplan report --format json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hiveplan report")]
pub(crate) struct RecapReport<'a> {
    /// Fields are only ever added under one version.
    version: u32,
    #[serde(flatten)]
    recap: &'a Recap,
}

pub(crate) fn json(recap: &Recap) -> String {
    super::json(&RecapReport { version: JSON_VERSION, recap })
}

pub(crate) fn text(recap: &Recap) -> String {
    let mut text = answers(recap).iter().map(|line| printable(line) + "\n").join("");
    for each in tables(recap) {
        let rows = each.rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect());
        text += &format!("\n{}\n{}", each.title, table(&each.header, each.numeric, rows));
    }
    text
}

pub(crate) fn html(recap: &Recap) -> String {
    let axis = TimeAxis::new((recap.span.0, recap.zone_ms), recap.span.1 - recap.span.0);
    let body = html! {
        section.verdict { ul { @for line in answers(recap) { li { (page::sentence(&line)) } } } }
        (page::legend(&axis))
        .charts style="--width: 340px" {
            @for pool in recap.pools.iter().take(page::MAX_CHARTED_POOLS) {
                figure {
                    figcaption { code { (pool.path) } span.faint { "p95 wait " (whole_duration(pool.wait_ms.p95)) ", " (pool.killed) " killed" } }
                    (chart(&pool.timeline, pool.slots, &axis))
                }
            }
        }
        @for each in tables(recap) { (page::table(&each)) }
        @if !recap.notes.is_empty() {
            h2 { "Assumed" }
            ul { @for note in &recap.notes { li { (note) } } }
        }
    };
    page::document("What happened in the pools", &body)
}

fn time(recap: &Recap, ms: i64) -> String {
    clock(ms + recap.zone_ms, "%Y-%m-%d %H:%M:%S")
}

fn queries(number: usize) -> String {
    format!("{number} {}", if number == 1 { "query" } else { "queries" })
}

/// Who waited, what killed whom, and whether the change has helped.
fn answers(recap: &Recap) -> Vec<String> {
    let total = recap.pools.iter().map(|pool| pool.queries).sum();
    if recap.span.0 > recap.span.1 {
        return vec!["The log has no query in that time.".to_owned()];
    }
    let (since, until) = (time(recap, recap.span.0), time(recap, recap.span.1));
    let mut lines = vec![format!(
        "From {since} to {until} {}: {} in {}.",
        zone_name(recap.zone_ms),
        queries(total),
        count(recap.pools.len(), "pool")
    )];

    let waited = recap.pools.iter().filter(|pool| pool.wait_ms.max >= WAIT_MS).map(|pool| {
        let (p95, max) = (whole_duration(pool.wait_ms.p95), whole_duration(pool.wait_ms.max));
        format!("`{}` (p95 {p95}; longest {max}, by {})", pool.path, pool.longest_wait_by)
    });
    match some_of(waited, MOST_NAMED) {
        none if none.is_empty() && total == 0 => {}
        none if none.is_empty() => {
            lines.push("Waited: nobody, for as long as a second.".to_owned());
        }
        pools => lines.push(format!("Waited: {pools}.")),
    }

    let by_cause = recap.kills.iter().into_group_map_by(|kill| cause(kill));
    let causes = by_cause
        .into_iter()
        .sorted_by_key(|(cause, kills)| (std::cmp::Reverse(kills.len()), cause.clone()));
    let causes = causes.map(|(cause, kills)| {
        let users = kills.iter().map(|kill| user(&kill.query)).unique();
        format!("{} by {cause} ({})", kills.len(), some_of(users, MOST_NAMED))
    });
    lines.push(if recap.kills.is_empty() {
        "Killed: none.".to_owned()
    } else {
        format!("Killed: {}.", some_of(causes, MOST_NAMED))
    });
    lines.extend(recap.split.as_ref().map(|split| change(recap, split)));
    lines
}

fn user(query: &Affected) -> String {
    query.user.clone().unwrap_or("unknown".to_owned())
}

fn cause(kill: &Kill) -> String {
    match &kill.query.trigger {
        Some(trigger) if kill.reason.starts_with("Destination pool") => {
            format!("trigger `{trigger}`, as its target was full")
        }
        Some(trigger) => format!("trigger `{trigger}`"),
        None if kill.reason.contains("by administrator") || kill.reason.contains("plan change") => {
            "a change of plan".to_owned()
        }
        None => kill.reason.clone(),
    }
}

/// Each pool that either side has.
fn sides(split: &Split) -> Vec<(&str, [Option<&PoolRecap>; 2])> {
    let paths = split.before.iter().chain(&split.after).map(|pool| pool.path.as_str()).unique();
    let of = |path| {
        [&split.before, &split.after]
            .map(|side| side.iter().find(|pool| pool.path == path && pool.queries > 0))
    };
    paths.map(|path| (path, of(path))).collect()
}

fn change(recap: &Recap, split: &Split) -> String {
    let at = time(recap, split.at_ms);
    let compared = sides(split)
        .into_iter()
        .filter_map(|(path, [before, after])| Some((path, before?, after?)))
        .collect_vec();
    if compared.is_empty() {
        return format!("After {at}: not known, as no pool has queries both before and after.");
    }
    let difference =
        |before: &PoolRecap, after: &PoolRecap| (after.wait_ms.p95 - before.wait_ms.p95).abs();
    let changed =
        compared.into_iter().filter(|(_, before, after)| difference(before, after) >= WAIT_MS);
    let changed = changed
        .sorted_by_key(|(_, before, after)| std::cmp::Reverse(difference(before, after)))
        .map(|(path, before, after)| {
            let way = if after.wait_ms.p95 < before.wait_ms.p95 { "fell" } else { "rose" };
            let (from, to) =
                (whole_duration(before.wait_ms.p95), whole_duration(after.wait_ms.p95));
            format!(
                "in `{path}` {way} from {from} to {to} ({} before, {} after)",
                queries(before.queries),
                after.queries
            )
        });
    match some_of(changed, MOST_NAMED) {
        none if none.is_empty() => {
            format!("After {at}: no pool's p95 wait changed by as much as a second.")
        }
        pools => format!("After {at}: the p95 wait {pools}."),
    }
}

fn tables(recap: &Recap) -> Vec<TitledTable> {
    let pools = recap.pools.iter().map(|pool| {
        let (wait, run) = (pool.wait_ms, pool.run_ms);
        let times = [wait.p50, wait.p95, wait.max, run.p50, run.p95, run.max];
        let times =
            times.map(|ms| if pool.queries == 0 { "-".to_owned() } else { whole_duration(ms) });
        let users = pool
            .users
            .iter()
            .take(MOST_NAMED)
            .map(|user| format!("{} {}", user.user, whole_duration(user.run_ms)));
        [
            vec![pool.path.clone(), pool.queries.to_string()],
            times.into(),
            vec![pool.killed.to_string(), users.format(", ").to_string()],
        ]
        .concat()
    });
    let header = vec![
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
    ];
    let mut tables =
        vec![TitledTable { title: "Pools", header, numeric: 1..9, rows: pools.collect() }];

    if let Some(split) = &recap.split {
        let figures: [fn(&PoolRecap) -> String; 4] = [
            |pool| pool.queries.to_string(),
            |pool| whole_duration(pool.wait_ms.p95),
            |pool| whole_duration(pool.run_ms.p95),
            |pool| pool.killed.to_string(),
        ];
        let rows = sides(split).into_iter().map(|(path, sides)| {
            let cells = figures
                .iter()
                .flat_map(|figure| sides.map(|side| side.map_or("-".to_owned(), figure)));
            [path.to_owned()].into_iter().chain(cells).collect()
        });
        let header = vec![
            "pool",
            "queries before",
            "after",
            "p95 wait before",
            "after",
            "p95 run before",
            "after",
            "killed before",
            "after",
        ];
        tables.push(TitledTable {
            title: "Before and after",
            header,
            numeric: 1..9,
            rows: rows.collect(),
        });
    }

    let row = |query: &Affected, what: String| {
        vec![
            time(recap, query.at_ms),
            user(query),
            query.pool.clone().unwrap_or("-".to_owned()),
            what,
            query.id.clone(),
        ]
    };
    let kills = recap.kills.iter().map(|kill| row(&kill.query, cause(kill)));
    let moves = recap.moves.iter().map(|moved| {
        let trigger =
            moved.query.trigger.as_ref().map(|name| format!(", by `{name}`")).unwrap_or_default();
        row(&moved.query, format!("{}{trigger}", moved.to))
    });
    for (titles, what, rows) in [
        (["Kills", "Kills: the latest; --format json has all"], "by", kills.collect_vec()),
        (["Moves", "Moves: the latest; --format json has all"], "to", moves.collect_vec()),
    ] {
        let title = titles[usize::from(rows.len() > MOST_LISTED)];
        let rows = rows.into_iter().tail(MOST_LISTED).collect();
        tables.push(TitledTable {
            title,
            header: vec!["time", "user", "pool", what, "query"],
            numeric: 0..0,
            rows,
        });
    }
    tables.retain(|table| !table.rows.is_empty());
    tables
}
