//! The first lines of a report: how the queries ended, who waited, what killed whom, and whether a change has helped.

use std::cmp::Reverse;

use itertools::Itertools as _;

use super::{MOST_NAMED, cause, end, sides, time, user};
use crate::report::chart::zone_name;
use crate::sizing::log_report::{LogReport, PoolFigures, Split};
use crate::text::{count, some_of, whole_duration};

/// A shorter wait is Hive's own work of handing out a slot.
const WAIT_MS: i64 = 1000;

fn queries(number: usize) -> String {
    format!("{number} {}", if number == 1 { "query" } else { "queries" })
}

pub(super) fn answers(report: &LogReport) -> Vec<String> {
    if report.span.0 > report.span.1 {
        return vec!["The log has no query in that time.".to_owned()];
    }
    let ends = report.ends.each().into_iter().filter(|(_, number)| *number > 0).collect_vec();
    let mut lines = vec![headline(report, ends.iter().map(|(_, number)| number).sum())];
    if !ends.is_empty() {
        let ends = ends.iter().map(|(state, number)| format!("{number} {}", end(*state)));
        lines.extend([format!("Of those: {}.", ends.format(", ")), waited(report)]);
    }
    lines.push(killed(report));
    if !report.restarts.is_empty() {
        let restarts = report.restarts.iter().map(|restart| {
            let (last_seen, at) = restart.times_ms;
            let server = if report.servers.len() > 1 {
                format!("{} ", restart.server)
            } else {
                String::new()
            };
            format!(
                "{server}at {}, {} after its last line",
                time(report, at),
                whole_duration(at - last_seen)
            )
        });
        lines.push(format!("Restarted: {}.", some_of(restarts, MOST_NAMED)));
    }
    lines.extend(report.split.as_ref().map(|split| change(report, split)));
    lines
}

fn headline(report: &LogReport, total: usize) -> String {
    let (since, until) = (time(report, report.span.0), time(report, report.span.1));
    let mut line = format!(
        "From {since} to {until} {}: {} in {}",
        zone_name(report.zone_ms),
        queries(total),
        count(report.pools.len(), "pool")
    );
    if report.unmanaged.is_some() {
        line += " or unmanaged";
    }
    if report.servers.len() > 1 {
        line += &format!(", on {} servers", report.servers.len());
    }
    if report.other_statements > 0 {
        line +=
            &format!(", and {} that needed no slot", count(report.other_statements, "statement"));
    }
    line + "."
}

fn waited(report: &LogReport) -> String {
    if !report.has_routes {
        return "Waited: not known, as the log sends no query to a pool.".to_owned();
    }
    let pools = report.pools.iter().filter_map(|pool| {
        let (wait, longest) =
            (pool.wait_ms.filter(|wait| wait.max >= WAIT_MS)?, &pool.longest_wait);
        let (p95, max) = (whole_duration(wait.p95), whole_duration(wait.max));
        let more = if longest.is_open { " or more" } else { "" };
        Some(format!(
            "`{}` (p95 {p95}; longest {max}{more}, by {})",
            pool.path,
            user(Some(&longest.user))
        ))
    });
    let open = report.pools.iter().map(|pool| pool.open_waits).sum();
    match (some_of(pools, MOST_NAMED), open) {
        (none, 0) if none.is_empty() => "Waited: nobody, for as long as a second.".to_owned(),
        (none, _) if none.is_empty() => format!(
            "Waited: not known for {} that the log leaves in a queue. No other waited for as long as a second.",
            queries(open)
        ),
        (pools, 0) => format!("Waited: {pools}."),
        (pools, _) => format!("Waited: {pools}. The log leaves {} in a queue.", queries(open)),
    }
}

fn killed(report: &LogReport) -> String {
    if report.kills.is_empty() {
        return "Killed: none.".to_owned();
    }
    let by_cause = report.kills.iter().into_group_map_by(|kill| cause(kill)).into_iter();
    let causes = by_cause
        .sorted_by_key(|(cause, kills)| (Reverse(kills.len()), cause.clone()))
        .map(|(cause, kills)| {
            let users = kills.iter().map(|kill| user(kill.query.user.as_deref())).unique();
            format!("{} by {cause} ({})", kills.len(), some_of(users, MOST_NAMED))
        });
    // There are few kinds, and one that is left out may be the one that is looked for.
    format!("Killed: {}.", some_of(causes, 2 * MOST_NAMED))
}

fn change(report: &LogReport, split: &Split) -> String {
    let (at, mut is_compared, mut changes) = (time(report, split.at_ms), false, Vec::new());
    for (path, [before, after]) in sides(split) {
        let p95 = |side: Option<&PoolFigures>| Some((side?.wait_ms?.p95, side?.queries));
        let Some((to, later)) = p95(after) else { continue };
        changes.push(match p95(before) {
            Some((from, earlier)) => {
                is_compared = true;
                let way = if to < from { "fell" } else { "rose" };
                let figures = format!("from {} to {}", whole_duration(from), whole_duration(to));
                (
                    (to - from).abs(),
                    format!(
                        "in `{path}` {way} {figures} ({} before, {later} after)",
                        queries(earlier)
                    ),
                )
            }
            None => (
                to,
                format!("in `{path}` was {} (no query before, {later} after)", whole_duration(to)),
            ),
        });
    }
    changes.retain(|(size, _)| *size >= WAIT_MS);
    changes.sort_by_key(|(size, _)| Reverse(*size));
    match some_of(changes.into_iter().map(|(_, text)| text), MOST_NAMED) {
        pools if !pools.is_empty() => format!("After {at}: the p95 wait {pools}."),
        _ if is_compared => {
            format!("After {at}: no pool's p95 wait changed by as much as a second.")
        }
        _ => format!("After {at}: not known, as no pool has queries both before and after."),
    }
}
