//! A replay or a report as one page that needs no network and runs no script.

use std::cmp::Reverse;

use itertools::Itertools as _;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::{Chart, TimeAxis};
use super::simulation::{Simulation, TitledTable};
use super::verdict::{verdict, waits_long};
use crate::sizing::simulate::results::{PlanResults, PoolResults};
use crate::text::{count, whole_duration};

const MAX_CHARTED_POOLS: usize = 100;

pub(crate) fn page(simulation: &Simulation) -> String {
    let title =
        format!("Replay of {}", simulation.plans.iter().map(|plan| &plan.name).join(" and "));
    let body = html! {
        @for plan in &simulation.plans {
            @let (summary, remarks) = verdict(plan);
            section.verdict {
                h2 { @if simulation.plans.len() > 1 { (plan.name) ": " } (sentence(&summary)) }
                ul { @for remark in remarks { li { (sentence(&remark.finding)) " " span.faint { (sentence(&remark.advice)) } } } }
            }
        }
        @let untold = simulation.untold();
        @if !untold.is_empty() { p { strong { (sentence(untold.trim_end())) } } }
        p.faint { (simulation.headline()) }
        (charts(simulation))
        @for each in simulation.tables() { (table(&each)) }
        h2 { "Assumed" }
        ul { @for line in &simulation.assumptions { li { (sentence(line)) } } }
    };
    document(&title, &body)
}

pub(super) fn document(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { (title) }
            style { (PreEscaped(include_str!("page.css"))) }
            h1 { (title) }
            (body)
        }
    };
    page.into_string() + "\n"
}

fn legend(axis: &TimeAxis) -> Markup {
    html! {
        h2 { "Pools over time" }
        p { span.running { "■" } " running " span.queued { "■" } " queued ━ slots. " span.faint { "Peaks are drawn, not means. " (axis.caption) } }
    }
}

pub(super) fn sentence(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// The pools with the longest waits come first.
fn charts(simulation: &Simulation) -> Markup {
    let worst = |plans: &[(&PlanResults, &PoolResults)]| {
        plans
            .iter()
            .map(|(_, pool)| {
                let long_wait = if waits_long(pool) { Some(pool.wait_ms.p95) } else { None };
                (long_wait, pool.queries.max(pool.peak_running))
            })
            .max()
    };
    let used = simulation.by_pool().filter(|(_, plans)| worst(plans) > Some((None, 0)));
    let used = used.sorted_by_key(|(_, plans)| Reverse(worst(plans))).collect_vec();
    let span_ms = simulation.plans.iter().flat_map(|plan| plan.pools.values()).map(length_ms).max();
    let axis = TimeAxis::new(simulation.start, span_ms.unwrap_or(0));
    // Two plans stand side by side.
    let width = match (simulation.plans.len(), used.len()) {
        (2, _) | (1, ..=2) => 450,
        (1, 10..) => 260,
        _ => 340,
    };
    html! {
        (legend(&axis))
        .charts style={ "--width: " (width) "px" } {
            @for (path, plans) in used.iter().take(MAX_CHARTED_POOLS) {
                @for (plan, pool) in plans {
                    figure {
                        figcaption {
                            code { (path) } @if simulation.plans.len() > 1 { " in " (plan.name) }
                            span.faint { (count(pool.parallelism, "slot")) ", p95 wait " (whole_duration(pool.wait_ms.p95)) ", " (pool.killed) " killed" }
                        }
                        (chart(pool).svg(&axis))
                    }
                }
            }
        }
        @if used.len() > MAX_CHARTED_POOLS { p { "Only the first " (MAX_CHARTED_POOLS) " pools are drawn." } }
    }
}

fn length_ms(pool: &PoolResults) -> i64 {
    pool.timeline.bucket_ms.saturating_mul(pool.timeline.peaks.len().try_into().unwrap_or(0))
}

#[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
fn chart(pool: &PoolResults) -> Chart {
    let loads = pool.timeline.peaks.iter().map(|load| load.map(|count| count as f64)).collect();
    Chart {
        loads,
        loads_ms: length_ms(pool),
        slots: vec![(0, Some(pool.parallelism))],
        marks: Vec::new(),
    }
}

pub(super) fn table(table: &TitledTable) -> Markup {
    let class = |column: usize| if table.numeric.contains(&column) { Some("number") } else { None };
    html! {
        h2 { (table.title) }
        .scroll {
            table {
                tr { @for (column, text) in table.header.iter().enumerate() { th class=[class(column)] { (text) } } }
                @for row in &table.rows {
                    tr { @for (column, text) in row.iter().enumerate() { td class=[class(column)] { (text) } } }
                }
            }
        }
    }
}
