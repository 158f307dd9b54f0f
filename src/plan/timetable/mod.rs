//! Which plan is due when. Rules are in the wall-clock time of one zone, and there is no clock here.

pub(crate) mod parse;
mod survey;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use itertools::Itertools as _;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use crate::text::source::{Span, Spanned};

const DAY: i16 = 24 * 60;
/// How long after a switch the plan before it may still be active without being the wrong one.
pub(crate) const GRACE: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, Debug)]
pub(crate) struct Timetable {
    pub zone: TimeZone,
    pub default: Spanned<String>,
    /// The first that matches wins.
    pub rules: Vec<TimeRule>,
}

/// It matches when all of its keys do.
#[derive(Clone, Debug)]
pub(crate) struct TimeRule {
    pub span: Span,
    pub plan: Spanned<String>,
    /// Monday is 0.
    pub days: Option<BTreeSet<i8>>,
    pub hours: Vec<Hours>,
    /// The last day of a month is -1.
    pub days_of_month: Option<BTreeSet<i8>>,
    pub dates: Option<Vec<RangeInclusive<Date>>>,
}

/// Minutes since midnight. The end is not included, and is on the next day if it is before the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hours {
    start: i16,
    end: i16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Switch<'a> {
    pub at: ZonedDateTime,
    pub from: &'a str,
    pub to: &'a str,
}

impl Hours {
    pub(crate) const ALL_DAY: Self = Self { start: 0, end: DAY };
}

impl TimeRule {
    fn has_day(&self, date: Date) -> bool {
        let numbers = [date.day(), date.day() - date.days_in_month() - 1];
        self.days.as_ref().is_none_or(|days| days.contains(&date.weekday().to_monday_zero_offset()))
            && self
                .days_of_month
                .as_ref()
                .is_none_or(|days| numbers.iter().any(|day| days.contains(day)))
            && self
                .dates
                .as_ref()
                .is_none_or(|dates| dates.iter().any(|range| range.contains(&date)))
    }

    /// Hours that pass midnight belong to the day on which they start.
    fn matches(&self, time: DateTime) -> bool {
        let minute = i16::from(time.hour()) * 60 + i16::from(time.minute());
        self.hours.iter().any(|&Hours { start, end }| {
            if minute >= start && (minute < end || end < start) {
                self.has_day(time.date())
            } else {
                end < start
                    && minute < end
                    && time.date().yesterday().is_ok_and(|day| self.has_day(day))
            }
        })
    }
}

impl Timetable {
    pub(crate) fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// The plans that it names, each where it is named.
    pub(crate) fn plans(&self) -> impl Iterator<Item = &Spanned<String>> {
        [&self.default].into_iter().chain(self.rules.iter().map(|rule| &rule.plan))
    }

    /// `None` is the default.
    fn winner(&self, time: DateTime) -> Option<usize> {
        self.rules.iter().position(|rule| rule.matches(time))
    }

    fn plan_of(&self, winner: Option<usize>) -> &str {
        winner.map_or(&self.default, |index| &self.rules[index].plan)
    }

    pub(crate) fn due(&self, at: Timestamp) -> &str {
        self.plan_of(self.winner(self.zone.to_datetime(at)))
    }

    /// The times of day at which a rule can start or stop matching.
    fn edges(&self) -> Vec<SignedDuration> {
        let hours = self.rules.iter().flat_map(|rule| &rule.hours);
        let minutes = hours.flat_map(|hours| [hours.start % DAY, hours.end % DAY]).chain([0]);
        minutes.sorted().dedup().map(|minute| SignedDuration::from_mins(minute.into())).collect()
    }

    /// Those after `start`, up to and with `end`. In an hour that the clock repeats they happen twice, and in
    /// one that it skips they happen as it jumps.
    pub(crate) fn switches(&self, start: Timestamp, end: Timestamp) -> Vec<Switch<'_>> {
        let [first, last] = [start, end].map(|time| self.zone.to_datetime(time).date());
        let days = first.yesterday().unwrap_or(first).series(jiff::Span::new().days(1));
        let days = days.take_while(|day| *day <= last.tomorrow().unwrap_or(last));
        let times = days
            .cartesian_product(self.edges())
            .filter_map(|(day, edge)| DateTime::from(day).checked_add(edge).ok());
        let moments = times.flat_map(|time| {
            let moment = self.zone.to_ambiguous_timestamp(time);
            [moment.earlier(), moment.later()].into_iter().flatten()
        });
        let jumps =
            self.zone.following(start).map(|jump| jump.timestamp()).take_while(|at| *at <= end);
        let mut current = self.due(start);
        let moments = moments.chain(jumps).filter(|at| start < *at && *at <= end).sorted().dedup();
        let switches = moments.filter_map(|at| {
            let from = std::mem::replace(&mut current, self.due(at));
            (from != current).then(|| Switch {
                at: at.to_zoned_datetime(self.zone.clone()),
                from,
                to: current,
            })
        });
        switches.collect()
    }

    /// The switches of so many days from `start`.
    pub(crate) fn coming(&self, start: Timestamp, days: i32) -> Vec<Switch<'_>> {
        let end =
            start.to_zoned_datetime(self.zone.clone()).saturating_add(jiff::Span::new().days(days));
        self.switches(start, end.timestamp())
    }

    /// Whether `plan` was due until a moment ago, so that the switch from it may be under way.
    pub(crate) fn is_in_grace(&self, plan: &str, at: Timestamp) -> bool {
        let recent = self.switches(at.checked_sub(GRACE).unwrap_or(at), at);
        recent.iter().any(|switch| switch.from == plan)
    }
}
