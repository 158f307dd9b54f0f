//! All that a timetable can ever do, found by trying every kind of day.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use jiff::civil::{Date, DateTime, Time, date};
use jiff::{SignedDuration, Span, Timestamp};

use super::Timetable;

/// The weekdays and the lengths of months repeat after this.
const CYCLE_DAYS: usize = 28 * 365 + 7;
/// No rule can name a date from here on.
pub(super) const UNDATED: Date = date(2401, 1, 1);
/// The start of 2026, from which one cycle of the zone's clock changes is tried.
const CLOCK_CHANGES_FROM: Timestamp = Timestamp::constant(1_767_225_600, 0);
const MOMENT: SignedDuration = SignedDuration::from_secs(1);

#[derive(Debug, Default)]
pub(crate) struct Survey<'a> {
    /// The rules that win at some time, by their positions.
    pub winners: BTreeSet<usize>,
    /// From which plan to which.
    pub switches: BTreeSet<(&'a str, &'a str)>,
    /// The times of day at which a switch can happen.
    pub times: BTreeSet<Time>,
}

impl Timetable {
    pub(crate) fn survey(&self) -> Survey<'_> {
        let days_from = |first: Date| first.series(Span::new().days(1));
        let kinds = days_from(UNDATED).take(CYCLE_DAYS).unique_by(|day| {
            (day.weekday(), day.day(), day.days_in_month(), day.yesterday().map(Date::day).ok())
        });
        // Hours that start on the last day of a range end on the next, and may end at midnight.
        let dated =
            self.rules.iter().flat_map(|rule| rule.dates.iter().flatten()).flat_map(|range| {
                let last = range.end().saturating_add(Span::new().days(2));
                days_from(*range.start()).take_while(move |day| *day <= last)
            });
        let edges = kinds.chain(dated.unique()).cartesian_product(self.edges());
        let edges = edges.map(|(day, edge)| DateTime::from(day).saturating_add(edge));
        let jumps = self.zone.following(CLOCK_CHANGES_FROM).take(2 * 28).map(|jump| {
            let at = jump.timestamp();
            (self.zone.to_datetime(at - MOMENT), self.zone.to_datetime(at))
        });

        let mut survey = Survey::default();
        for (before, after) in edges.map(|time| (time.saturating_sub(MOMENT), time)).chain(jumps) {
            let [old, new] = [before, after].map(|time| self.winner(time));
            survey.winners.extend(new);
            let (from, to) = (self.plan_of(old), self.plan_of(new));
            if from != to {
                survey.switches.insert((from, to));
                survey.times.insert(after.time());
            }
        }
        survey
    }
}
