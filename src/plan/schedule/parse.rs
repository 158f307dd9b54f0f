//! Days, hours and dates as people type them. Each error is advice on what to write.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::survey::UNDATED;
use super::{DAY, Dates, Hours};

type Advice = &'static str;

const WEEKDAYS: [&str; 7] =
    ["mondays", "tuesdays", "wednesdays", "thursdays", "fridays", "saturdays", "sundays"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const MAX_DAYS_IN_RANGE: i32 = 366;

/// The items of a list, in lower case, with `..` for a range that is written with a word or a long dash.
fn items(text: &str) -> Vec<String> {
    let mut text = text.to_lowercase().split_whitespace().join(" ");
    for (other, usual) in
        [(" to ", ".."), (" - ", ".."), ("–", ".."), ("—", ".."), (" and ", ","), (";", ",")]
    {
        text = text.replace(other, usual);
    }
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// Both ends of a range. A single value is both.
fn ends(item: &str) -> (&str, &str) {
    let (first, last) = item.split_once("..").or(item.split_once('-')).unwrap_or((item, item));
    (first.trim(), last.trim())
}

/// From `first` to `last` on a circle of so many, counted from 0.
fn round_the_circle(first: i8, last: i8, count: i8) -> impl Iterator<Item = i8> {
    (0..=(last - first).rem_euclid(count)).map(move |step| (first + step) % count)
}

/// The `24` of `24th` or `24.`.
fn without_ordinal(text: &str) -> &str {
    ["st", "nd", "rd", "th", "."].iter().find_map(|end| text.strip_suffix(end)).unwrap_or(text)
}

/// What each item stands for. There must be at least one.
fn each<T>(
    text: &str,
    advice: Advice,
    read: impl Fn(&str) -> Result<T, Advice>,
) -> Result<Vec<T>, Advice> {
    let all: Vec<T> = items(text).iter().map(|item| read(item)).try_collect()?;
    if all.is_empty() { Err(advice) } else { Ok(all) }
}

pub(crate) fn zone(text: &str) -> Result<TimeZone, Advice> {
    let zone = TimeZone::get(text.trim()).ok().filter(|zone| !zone.is_unknown());
    zone.ok_or(
        "write the zone's name in the tz database, such as Europe/Berlin, America/New_York or UTC",
    )
}

pub(crate) fn days(text: &str) -> Result<BTreeSet<i8>, Advice> {
    const ADVICE: Advice = "write days by name, such as mon-fri or sat,sun";
    let day = |word: &str| {
        let word = word.trim_end_matches('.');
        (0..7)
            .zip(WEEKDAYS)
            .find(|(_, name)| word.len() >= 2 && name.starts_with(word))
            .map(|(number, _)| number)
    };
    let range = |item: &str| -> Option<Vec<i8>> {
        // These are no end of a range: `weekdays-fri` may be up to Friday, or all but Friday.
        let (first, last) = match item {
            "weekday" | "weekdays" => ("mon", "fri"),
            "weekend" | "weekends" => ("sat", "sun"),
            _ => ends(item),
        };
        let (first, last): (i8, i8) = day(first).zip(day(last))?;
        Some(round_the_circle(first, last, 7).collect())
    };
    let spaced =
        |item: &str| item.split(' ').map(range).collect::<Option<Vec<_>>>().map(|all| all.concat());
    Ok(each(text, ADVICE, |item| range(item).or_else(|| spaced(item)).ok_or(ADVICE))?
        .concat()
        .into_iter()
        .collect())
}

/// `7`, `7:30`, `07.30`, `0730`, `7:30:00` or `7pm`, in minutes.
fn clock_time(text: &str) -> Option<i16> {
    let half = [("am", 0), ("pm", 12)]
        .into_iter()
        .find_map(|(word, add)| Some((text.strip_suffix(word)?.trim(), add)));
    let digits = half.map_or(text, |(digits, _)| digits);
    let (hour, minute) = match digits.split([':', '.']).collect_vec()[..] {
        [both] if both.len() == 4 => both.split_at_checked(2)?,
        [hour] => (hour, "00"),
        [hour, minute] | [hour, minute, "00"] if minute.len() == 2 => (hour, minute),
        _ => return None,
    };
    let (hour, minute) =
        (i16::from(hour.parse::<u8>().ok()?), i16::from(minute.parse::<u8>().ok()?));
    let hour = match half {
        Some((_, add)) if (1..=12).contains(&hour) => hour % 12 + add,
        Some(_) => return None,
        None => hour,
    };
    let time = hour * 60 + minute;
    if minute < 60 && time <= DAY { Some(time) } else { None }
}

/// `9-5`, `8:30-6` and `12:30-1:30` are hours of one day on the 12-hour clock. On the 24-hour clock they
/// would last into the next day, which has to be written in full, as in `08:30-06:00`.
fn may_end_in_afternoon(first: &str, last: &str, Hours { start, end }: Hours) -> bool {
    const ONE_AM: i16 = 60;
    const ONE_PM: i16 = 13 * 60;
    if last.ends_with('m') || start >= ONE_PM || !(ONE_AM..start).contains(&end) {
        return false;
    }
    let lacks_minutes = first.len() <= 2 || last.len() <= 2;
    let lacks_leading_zero = last.find([':', '.']) == Some(1);
    lacks_minutes || lacks_leading_zero
}

pub(crate) fn hours(text: &str) -> Result<Vec<Hours>, Advice> {
    const ADVICE: Advice = "write a start and an end, such as 07:00-19:00 or 22:00-06:00";
    each(text, ADVICE, |item| {
        let (first, last) = ends(item);
        let (start, end) = clock_time(first).zip(clock_time(last)).ok_or(ADVICE)?;
        let mixes_clocks = first.ends_with('m') != last.ends_with('m');
        if mixes_clocks || may_end_in_afternoon(first, last, Hours { start, end }) {
            return Err(
                "this could be morning or evening: write both ends on the 24-hour clock, such as 09:00-17:00",
            );
        } else if start == end || (start, end) == (DAY, 0) {
            return Err(
                "write a start and another end, such as 07:00-19:00; leave `hours` out for the whole day",
            );
        }
        Ok(Hours { start, end })
    })
}

pub(crate) fn days_of_month(text: &str) -> Result<BTreeSet<i8>, Advice> {
    const ADVICE: Advice = "write days from 1 to 31, such as 1, 1-3, `last` or `last 2`; across a month's end, `last 2, 1-3`";
    // `last 2nd` is one day, so an ordinal is no count of days.
    let number = |text: &str| text.parse::<i8>().ok().filter(|day| (1..=31).contains(day));
    let ordinal = |text: &str| number(without_ordinal(text));
    let range = |item: &str| {
        let item = item.trim_end_matches(" days").trim_end_matches(" day");
        if item == "last" {
            Some(-1..=-1)
        } else if let Some(days) = item.strip_prefix("last") {
            Some(-number(days.trim())?..=-1)
        } else if let Some(days) = item.strip_prefix("first ") {
            Some(1..=number(days)?)
        } else {
            let (first, last) = ends(item);
            let (first, last) = (ordinal(first)?, ordinal(last)?);
            if first <= last { Some(first..=last) } else { None }
        }
    };
    Ok(each(text, ADVICE, |item| range(item).ok_or(ADVICE))?.into_iter().flatten().collect())
}

/// January is 1.
fn month(word: &str) -> Option<i8> {
    let word = word.trim_end_matches('.');
    let named = (1..).zip(MONTHS).find(|(_, name)| word.len() >= 3 && name.starts_with(word));
    named.map(|(number, _)| number)
}

pub(crate) fn months(text: &str) -> Result<BTreeSet<i8>, Advice> {
    const ADVICE: Advice =
        "write months by name or from 1 to 12, such as dec, nov-feb or mar,jun,sep,dec";
    let one = |word: &str| month(word).or(word.parse().ok().filter(|own| (1..=12).contains(own)));
    let range = |item: &str| {
        let (first, last) = ends(item);
        let (first, last) = one(first).zip(one(last)).ok_or(ADVICE)?;
        Ok(round_the_circle(first - 1, last - 1, 12).map(|index| index + 1))
    };
    Ok(each(text, ADVICE, range)?.into_iter().flatten().collect())
}

/// `dec 24` or `24th december`. With numbers alone, `01-02` could be in either month.
fn month_and_day(text: &str) -> Option<(i8, i8)> {
    const LEAP_YEAR: i16 = 2028;
    let (first, second) = text.split([' ', '-']).filter(|word| !word.is_empty()).collect_tuple()?;
    let (month, day) = month(first).zip(Some(second)).or(month(second).zip(Some(first)))?;
    let date = Date::new(LEAP_YEAR, month, without_ordinal(day).parse().ok()?).ok()?;
    Some((date.month(), date.day()))
}

pub(crate) fn dates(text: &str) -> Result<Vec<Dates>, Advice> {
    const ADVICE: Advice = "write a date with its year first, such as 2027-12-24, or 2027-12-24..2027-12-26; for each year, `dec 24` or `dec 24..jan 2`";
    let date = |text: &str| {
        let parsed = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y"]
            .iter()
            .find_map(|form| Date::strptime(form, text.trim()).ok());
        parsed.filter(|date| (1970..UNDATED.year() - 1).contains(&date.year())).ok_or(ADVICE)
    };
    each(text, ADVICE, |item| {
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        if let Some((first, last)) = month_and_day(first).zip(month_and_day(last)) {
            return Ok(Dates::EachYear { first, last });
        }
        let (first, last) = (date(first)?, date(last)?);
        if (0..MAX_DAYS_IN_RANGE).contains(&(last - first).get_days()) {
            Ok(Dates::Once(first..=last))
        } else {
            Err("write the earlier date first, and at most a year between them")
        }
    })
}

/// A moment with an offset or, with none, on the clock of `zone`.
pub(crate) fn moment(text: &str, zone: &TimeZone) -> Result<Timestamp, Advice> {
    const ADVICE: Advice =
        "write a time such as 2027-01-04T07:00, or with an offset, 2027-01-04T07:00+01:00";
    let text = text.trim();
    let exact = text
        .parse::<Timestamp>()
        .or_else(|_| text.parse::<ZonedDateTime>().map(|time| time.timestamp()));
    let at = exact.or_else(|_| {
        let civil =
            text.parse::<DateTime>().or_else(|_| DateTime::strptime("%Y-%m-%d %H:%M", text));
        let on_the_clock = zone.to_ambiguous_timestamp(civil.map_err(|_| ADVICE)?);
        on_the_clock
            .unambiguous()
            .map_err(|_| "the clock skips or repeats that time; add its offset, such as +01:00")
    })?;
    if (1970..9000).contains(&zone.to_datetime(at).year()) { Ok(at) } else { Err(ADVICE) }
}
