//! A report as one page, with a wide chart of each pool.

use itertools::Itertools as _;
use maud::{Markup, html};

use super::answers::answers;
use super::tables::tables;
use super::{cause, described, pool_name, time, user};
use crate::report::chart::{Chart, Mark, MarkKind, TimeAxis, numbers};
use crate::report::html::{document, sentence, table};
use crate::sizing::log_report::{Affected, LogReport, PoolFigures};
use crate::text::whole_duration;

pub(crate) fn html(report: &LogReport) -> String {
    let axis = TimeAxis::new((report.span.0, report.zone_ms), report.span.1 - report.span.0);
    let everywhere = marks_of_servers(report);
    let (drawn, left_out): (Vec<_>, Vec<_>) =
        report.pools.iter().chain(&report.unmanaged).partition(|pool| !pool.load.means.is_empty());
    let body = html! {
        section.verdict { ul { @for line in answers(report) { li { (sentence(&line)) } } } }
        h2 { "Pools over time" }
        p.legend {
            span { b.running { "■" } " running" } " " span { b.queued { "■" } " queued" } " " span { b { "━" } " slots" } " "
            span { b.kill { "✕" } " kill" } " " span { b.move { "▼" } " move" } " "
            span { b.change { "┆" } " change of plan" } " " span { b.kill { "┃" } " restart" }
        }
        p.faint { "Counts are means over stretches of " (whole_duration(stretch_ms(report, drawn.first().copied()))) ". " (axis.caption) }
        @if !report.plan_changes.is_empty() { (numbers(&everywhere, &axis)) }
        @for pool in drawn { (figure(report, pool, &everywhere, &axis)) }
        @if !left_out.is_empty() { p { "Pools that are not drawn: " (left_out.len()) "." } }
        @for each in tables(report) { (table(&each)) }
        @if !report.notes.is_empty() {
            h2 { "Assumed" }
            ul { @for note in &report.notes { li { (note) } } }
        }
    };
    document("What happened in the pools", &body)
}

fn stretch_ms(report: &LogReport, pool: Option<&PoolFigures>) -> i64 {
    let stretches = pool.and_then(|pool| pool.load.means.len().try_into().ok());
    (report.span.1 - report.span.0).max(0) / stretches.unwrap_or(1_i64)
}

fn marks_of_servers(report: &LogReport) -> Vec<Mark> {
    let mark = |at_ms: i64, kind, text: String| Mark {
        at: at_ms - report.span.0,
        kind,
        title: format!("{}: {text}", time(report, at_ms)),
    };
    let changes = report.plan_changes.iter().zip(1..).map(|(change, number)| {
        let [slots, who, why] = described(change);
        let parts = [format!("change {number}"), slots, format!("by {who}"), why];
        mark(
            change.at_ms,
            MarkKind::Change(number),
            parts.iter().filter(|part| !part.is_empty()).join("; "),
        )
    });
    let restarts = report.restarts.iter().map(|restart| {
        mark(restart.times_ms.1, MarkKind::Restart, format!("restart, in {}", restart.server))
    });
    changes.chain(restarts).collect()
}

fn figure(report: &LogReport, pool: &PoolFigures, everywhere: &[Mark], axis: &TimeAxis) -> Markup {
    let is_here = |query: &Affected| query.pool.as_deref().unwrap_or_default() == pool.path;
    let mark = |query: &Affected, kind, what: String| Mark {
        at: query.at_ms - report.span.0,
        kind,
        title: format!(
            "{}: a query of {} is {what}",
            time(report, query.at_ms),
            user(query.user.as_deref())
        ),
    };
    let kills = report.kills.iter().filter(|kill| is_here(&kill.query));
    let moves = report.moves.iter().filter(|moved| is_here(&moved.query));
    let mut marks = everywhere.to_vec();
    marks.extend(
        moves.map(|moved| mark(&moved.query, MarkKind::Move, format!("moved to {}", moved.to))),
    );
    marks.extend(
        kills.map(|kill| mark(&kill.query, MarkKind::Kill, format!("killed by {}", cause(kill)))),
    );
    let slots = pool.load.slots.iter().map(|(at, slots)| (at - report.span.0, *slots)).collect();
    html! {
        figure.wide {
            figcaption {
                code { (pool_name(pool)) } " "
                span.faint {
                    @if let Some(wait) = pool.wait_ms { "p95 wait " (whole_duration(wait.p95)) ", " }
                    (pool.killed) " killed"
                }
            }
            (Chart { loads: pool.load.means.clone(), loads_ms: axis.span_ms(), slots, marks }.svg(axis))
        }
    }
}
