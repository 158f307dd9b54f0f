//! One pool over time, as SVG: the queries that run, those that wait on top of them, and the slot limit.

use itertools::Itertools as _;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{Markup, html};

use crate::sizing::history::EARLIEST_DATE;
use crate::sizing::simulate::Timeline;

const LEFT: f64 = 34.0;
const RIGHT: f64 = 348.0;
const TOP: f64 = 8.0;
const BOTTOM: f64 = 112.0;
const MOST_TICKS: i64 = 5;
const DAY_S: i64 = 86_400;
const STEPS_S: [i64; 18] =
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY_S];

/// The stretch of time that all charts of a page show.
pub(super) struct TimeAxis {
    /// On the clock of the labels.
    start_ms: i64,
    span_ms: i64,
    pub caption: String,
}

pub(super) fn zone_name(offset_ms: i64) -> String {
    match offset_ms / 60_000 {
        0 => "UTC".to_owned(),
        minutes => format!(
            "UTC{}{:02}:{:02}",
            if minutes < 0 { '-' } else { '+' },
            minutes.abs() / 60,
            minutes.abs() % 60
        ),
    }
}

pub(super) fn clock(ms: i64, format: &str) -> String {
    Timestamp::from_millisecond(ms)
        .map(|time| TimeZone::UTC.to_datetime(time).strftime(format).to_string())
        .unwrap_or_default()
}

/// 1, 2, 5, 10, 20, …
fn round_steps() -> impl Iterator<Item = i64> {
    (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i64.pow(power)))
}

impl TimeAxis {
    pub(super) fn new((first_arrival, offset_ms): (i64, i64), span_ms: i64) -> Self {
        let start_ms = first_arrival + offset_ms;
        let zone = zone_name(offset_ms);
        let caption = if first_arrival < EARLIEST_DATE {
            "Times count from the history's own zero.".to_owned()
        } else {
            format!("Times are in {zone}, from {}.", clock(start_ms, "%Y-%m-%d %H:%M"))
        };
        Self { start_ms, span_ms: span_ms.max(1000), caption }
    }

    /// Each from the start, with its label.
    fn ticks(&self) -> impl Iterator<Item = (i64, String)> {
        let mut steps =
            STEPS_S.into_iter().chain(round_steps().map_while(|days| days.checked_mul(DAY_S)));
        let step =
            steps.find(|step| self.span_ms / 1000 / step < MOST_TICKS).unwrap_or(DAY_S) * 1000;
        let first = (-self.start_ms).rem_euclid(step);
        let ticks = (0..=MOST_TICKS)
            .map(move |index| first + index * step)
            .filter(|&at| at <= self.span_ms);
        ticks.map(move |at| {
            let time = self.start_ms + at;
            let label = match (time % (DAY_S * 1000), step) {
                (0, _) if self.start_ms >= EARLIEST_DATE => clock(time, "%b %-d"),
                (0, _) if time > 0 => format!("{}d", time / 1000 / DAY_S),
                (_, ..60_000) => clock(time, "%H:%M:%S"),
                _ => clock(time, "%H:%M"),
            };
            (at, label)
        })
    }
}

#[expect(clippy::cast_precision_loss, reason = "a chart has a few hundred pixels")]
pub(super) fn chart(timeline: &Timeline, slots: Option<usize>, axis: &TimeAxis) -> Markup {
    let whole = |count: usize| i64::try_from(count).unwrap_or(i64::MAX);
    let slots = slots.map(whole);
    let highest = timeline
        .peaks
        .iter()
        .map(|load| whole(load[0] + load[1]))
        .max()
        .unwrap_or(0)
        .max(slots.unwrap_or(0) + 1);
    let step = round_steps().find(|step| highest <= 4 * step).unwrap_or(1);
    let top = (highest + step - 1) / step * step;
    let x = |ms: i64| {
        format!("{:.1}", LEFT + (RIGHT - LEFT) * (ms as f64 / axis.span_ms as f64).min(1.0))
    };
    let y = |count: i64| format!("{:.1}", BOTTOM - (BOTTOM - TOP) * count as f64 / top as f64);
    let area = |height: fn(&[usize; 2]) -> usize| {
        let levels =
            (0..).zip(timeline.peaks.iter().map(height).chain([0])).dedup_by(|a, b| a.1 == b.1);
        let steps = levels.map(|(bucket, count)| {
            format!("H{}V{}", x(bucket * timeline.bucket_ms), y(whole(count)))
        });
        format!("M{LEFT} {BOTTOM}{}H{RIGHT}Z", steps.format(""))
    };
    let [running, queued] = timeline.peak();
    let with_slots = slots.map(|slots| format!(", with {slots} slots")).unwrap_or_default();
    let label = format!("Up to {running} running and {queued} queued{with_slots}");
    html! {
        svg viewBox="0 0 370 132" role="img" aria-label=(label) {
            @for count in (0..=top / step).map(|index| index * step) {
                path.grid d={ "M" (LEFT) " " (y(count)) "H" (RIGHT) } {}
                text x=(LEFT - 5.0) y=(y(count)) dy="4" text-anchor="end" { (count) }
            }
            @for (at, label) in axis.ticks() {
                path.grid d={ "M" (x(at)) " " (TOP) "V" (BOTTOM + 3.0) } {}
                text x=(x(at)) y="128" text-anchor="middle" { (label) }
            }
            path.queued d=(area(|load| load[0] + load[1])) {}
            path.running d=(area(|load| load[0])) {}
            @if let Some(slots) = slots { path.limit d={ "M" (LEFT) " " (y(slots)) "H" (RIGHT) } {} }
        }
    }
}
