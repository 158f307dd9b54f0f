//! A replay as one page that needs no network and runs no script.

use html_escape::encode_text as escape;
use itertools::Itertools as _;
use plotters::prelude::*;

use super::simulation::{Simulation, Table, duration};
use crate::simulate::outcome::{Outcome, PoolOutcome};

const MAX_CHARTED_POOLS: usize = 20;
/// Told apart with the common kinds of colour blindness too.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];
const STATISTICS: [&str; 5] = ["p50", "p90", "p95", "p99", "max"];
const STYLE: &str = "\
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1e21; background: #fff; max-width: 1200px; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.6em 0 .4em; font-size: 1.2em } h3 { margin: 1em 0 0 } .scroll { overflow-x: auto }
table { border-collapse: collapse } th, td { padding: .25em .8em; border-bottom: 1px solid #ddd; text-align: left; white-space: nowrap }
.number { text-align: right; font-variant-numeric: tabular-nums } .key { margin-right: 1.5em; font-weight: 600 }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(320px, 1fr)); gap: 1em }
figure { margin: 0 } figcaption { color: #555 } svg { width: 100%; height: auto }";

type Drawn = Result<String, Box<dyn std::error::Error>>;
/// A plan's colour, and its points.
type Series = (RGBColor, Vec<(f64, f64)>);

pub(crate) fn page(simulation: &Simulation) -> Drawn {
    let colour = |plan: &Outcome| {
        COLOURS[simulation.plans.iter().position(|other| std::ptr::eq(other, plan)).unwrap_or(0)
            % COLOURS.len()]
    };
    let keys = simulation.plans.iter().map(|plan| {
        let RGBColor(red, green, blue) = colour(plan);
        format!(
            "<span class=key style=\"color: rgb({red} {green} {blue})\">■ {}</span>",
            escape(&plan.name)
        )
    });
    let busiest = |plans: &[(&Outcome, &PoolOutcome)]| {
        plans.iter().map(|(_, pool)| pool.queries.max(pool.peak_running)).max().unwrap_or(0)
    };
    let used = simulation
        .by_pool()
        .filter(|(_, plans)| busiest(plans) > 0)
        .sorted_by_key(|(_, plans)| std::cmp::Reverse(busiest(plans)))
        .collect_vec();
    let mut charts = String::new();
    for (path, plans) in used.iter().take(MAX_CHARTED_POOLS) {
        let pools = plans.iter().map(|(plan, pool)| (colour(plan), *pool)).collect_vec();
        charts += &format!(
            "<h3>{}</h3>\n<div class=charts>{}{}{}</div>\n",
            escape(path),
            load(&pools, 0, "Running")?,
            load(&pools, 1, "Queued")?,
            waits(&pools)?
        );
    }
    if used.len() > MAX_CHARTED_POOLS {
        charts += &format!("<p>Only the {MAX_CHARTED_POOLS} busiest pools are drawn.</p>\n");
    }
    Ok(format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content=\"width=device-width\">\n<title>Replay of {}</title>\n<style>\n{STYLE}\n</style>\n\
         <h1>Replay</h1>\n<p>{}</p>\n{}<h2>Over time</h2>\n<p>{}</p>\n{charts}<h2>Assumed</h2>\n<ul>\n{}</ul>\n</html>\n",
        escape(&simulation.plans.iter().map(|plan| &plan.name).join(" and ")),
        escape(&simulation.headline()),
        simulation.tables().iter().map(table).join(""),
        keys.format(""),
        simulation.assumptions.iter().map(|line| format!("<li>{}</li>\n", escape(line))).join(""),
    ))
}

fn table(table: &Table) -> String {
    let row = |tag: &str, cells: Vec<&str>| {
        let cell = |(index, text)| {
            format!(
                "<{tag}{}>{}</{tag}>",
                if table.numeric.contains(&index) { " class=number" } else { "" },
                escape(text)
            )
        };
        format!("<tr>{}</tr>\n", cells.into_iter().enumerate().map(cell).join(""))
    };
    let rows = table
        .rows
        .iter()
        .map(|cells| row("td", cells.iter().map(String::as_str).collect()))
        .join("");
    format!(
        "<h2>{}</h2>\n<div class=scroll><table>\n{}{rows}</table></div>\n",
        table.title,
        row("th", table.header.clone())
    )
}

#[expect(clippy::cast_precision_loss, reason = "a chart has a few hundred pixels")]
fn load(pools: &[(RGBColor, &PoolOutcome)], which: usize, what: &str) -> Drawn {
    let span_ms = pools
        .iter()
        .map(|(_, pool)| pool.timeline.bucket_ms as f64 * pool.timeline.peaks.len() as f64)
        .fold(0.0, f64::max);
    let (unit_ms, unit) = [(3.6e6, "hours"), (6e4, "minutes")]
        .into_iter()
        .find(|(size, _)| span_ms > 3.0 * size)
        .unwrap_or((1e3, "seconds"));
    let series = pools.iter().map(|(colour, pool)| {
        let width = pool.timeline.bucket_ms as f64 / unit_ms;
        let steps = pool.timeline.peaks.iter().enumerate().flat_map(|(at, load)| {
            [at, at + 1].map(|edge| (edge as f64 * width, load[which] as f64))
        });
        (*colour, steps.collect())
    });
    let whole = |value: f64| if value.fract() == 0.0 { value.to_string() } else { String::new() };
    figure(
        &format!("{what} queries, over {unit}"),
        &series.collect_vec(),
        &|time| format!("{}", (time * 100.0).round() / 100.0),
        &whole,
    )
}

#[expect(clippy::cast_precision_loss, reason = "a chart has a few hundred pixels")]
fn waits(pools: &[(RGBColor, &PoolOutcome)]) -> Drawn {
    let series = pools.iter().map(|(colour, pool)| {
        let wait = pool.wait_ms;
        (
            *colour,
            (0..)
                .map(f64::from)
                .zip([wait.p50, wait.p90, wait.p95, wait.p99, wait.max].map(|ms| ms as f64))
                .collect(),
        )
    });
    let name = |at: f64| {
        (0..)
            .zip(STATISTICS)
            .find(|(index, _)| f64::from(*index) == at)
            .map_or("", |(_, name)| name)
            .to_owned()
    };
    figure("Wait for a slot", &series.collect_vec(), &name, &duration)
}

fn figure(
    caption: &str,
    series: &[Series],
    x_label: &dyn Fn(f64) -> String,
    y_label: &dyn Fn(f64) -> String,
) -> Drawn {
    let points = || series.iter().flat_map(|(_, points)| points);
    let (right, top) = (
        points().map(|point| point.0).fold(1e-3, f64::max),
        points().map(|point| point.1).fold(1.0, f64::max),
    );
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (400, 210)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(14)
            .x_label_area_size(18)
            .y_label_area_size(52)
            .build_cartesian_2d(0.0..right, 0.0..top * 1.05)?;
        let (x_format, y_format) = (|x: &f64| x_label(*x), |y: &f64| y_label(*y));
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(6)
            .y_labels(5)
            .max_light_lines(0)
            .bold_line_style(RGBColor(230, 230, 230))
            .label_style(("sans-serif", 15));
        mesh.x_label_formatter(&x_format).y_label_formatter(&y_format).draw()?;
        for (colour, points) in series {
            chart.draw_series(LineSeries::new(
                points.iter().copied(),
                colour.mix(0.8).stroke_width(2),
            ))?;
        }
        area.present()?;
    }
    Ok(format!("<figure><figcaption>{caption}</figcaption>{svg}</figure>"))
}
