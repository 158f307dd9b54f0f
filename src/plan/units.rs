//! Limits as people type and read them: `1.5h`, `1h30m`, `10 GB`.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive as _;

use crate::hive::trigger::{Condition, CounterKind, bytes_in, nanoseconds_in};
use crate::text::exact_duration;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadAmount {
    #[error("write a number that is not negative, with one unit at most")]
    Form,
    #[error(
        "write a time with its unit, or with several from the largest down, such as 90s, 30min or 1h30m"
    )]
    TimeForm,
    #[error("a time needs its unit: write {0}ms, {0}s or {0}min")]
    BareTime(String),
    #[error("write it without commas: they mean different things in different countries")]
    Comma,
    #[error("write a whole number")]
    Fractional,
    #[error("write a unit of time: ms, s, min, h or d")]
    TimeUnit,
    #[error("write a unit of size: B, KB, MB, GB, TB or PB")]
    SizeUnit,
    #[error("write a plain number: this counter takes no unit")]
    NoUnit,
    #[error("write a smaller number: Hive's limits end at 2^63 - 1")]
    TooLarge,
}

/// Milliseconds, bytes or a count. Rounding down changes nothing, as counters are whole numbers
/// and fire only above the limit.
pub(crate) fn amount(text: &str, kind: CounterKind) -> Result<i64, BadAmount> {
    let text = text.trim().trim_start_matches('+').to_lowercase();
    if text.contains(',') {
        return Err(BadAmount::Comma);
    }
    let exact =
        if kind == CounterKind::Time { sum_of_times(&text)? } else { scaled(&text, kind)?.0 };
    exact.floor().to_i64().ok_or(BadAmount::TooLarge)
}

/// A length of time in milliseconds. Only a trigger may leave the unit out, as in Hive.
pub(crate) fn milliseconds(text: &str) -> Result<i64, BadAmount> {
    let text = text.trim();
    if text.starts_with(|first: char| first.is_ascii_digit()) && text.chars().all(is_in_number) {
        return Err(BadAmount::BareTime(text.to_owned()));
    }
    if !text.ends_with(char::is_alphabetic) {
        return Err(BadAmount::TimeForm);
    }
    amount(text, CounterKind::Time)
}

fn is_in_number(letter: char) -> bool {
    letter.is_ascii_digit() || "._".contains(letter)
}

/// `1h30m`. jiff's parser does not serve: it refuses `1.5d`, and takes `1,500s` for a second and a half.
fn sum_of_times(text: &str) -> Result<Decimal, BadAmount> {
    let (mut rest, mut sum, mut last_scale) = (text, Decimal::ZERO, Decimal::MAX);
    loop {
        let after_unit = rest
            .trim_start_matches(is_in_number)
            .trim_start()
            .trim_start_matches(char::is_alphabetic);
        let part = &rest[..rest.len() - after_unit.len()];
        // The 30 of `1h30` is hardly meant as milliseconds.
        if part != text && !part.ends_with(char::is_alphabetic) {
            return Err(BadAmount::TimeForm);
        }
        let (exact, scale) = scaled(part, CounterKind::Time)?;
        if scale >= last_scale {
            return Err(BadAmount::TimeForm);
        }
        sum = sum.checked_add(exact).ok_or(BadAmount::TooLarge)?;
        (rest, last_scale) = (after_unit.trim_start(), scale);
        if rest.is_empty() {
            return Ok(sum);
        }
    }
}

/// One number times its unit, and that unit.
fn scaled(text: &str, kind: CounterKind) -> Result<(Decimal, Decimal), BadAmount> {
    let unit = text.trim_start_matches(is_in_number);
    let (digits, unit) = (&text[..text.len() - unit.len()], unit.trim());
    let malformed = if kind == CounterKind::Time { BadAmount::TimeForm } else { BadAmount::Form };
    if !digits.starts_with(|first: char| first.is_ascii_digit())
        || digits.matches('.').count() > 1
        || !unit.chars().all(char::is_alphabetic)
    {
        return Err(malformed);
    }
    let number = Decimal::from_str_exact(digits).map_err(|_| BadAmount::TooLarge)?;
    let scale = match kind {
        // `1.000` is a thousand to many.
        _ if unit.is_empty() && digits.contains('.') => return Err(BadAmount::Fractional),
        _ if unit.is_empty() => Decimal::ONE,
        CounterKind::Time => Decimal::new(time_unit(unit).ok_or(BadAmount::TimeUnit)?, 6),
        CounterKind::Size => size_unit(unit).ok_or(BadAmount::SizeUnit)?.into(),
        CounterKind::Vertex | CounterKind::Custom => return Err(BadAmount::NoUnit),
    };
    Ok((number.checked_mul(scale).ok_or(BadAmount::TooLarge)?, scale))
}

fn time_unit(unit: &str) -> Option<i64> {
    match unit {
        "millis" => nanoseconds_in("ms"),
        "hr" | "hrs" => nanoseconds_in("h"),
        "w" | "week" | "weeks" => nanoseconds_in("d").map(|day| 7 * day),
        _ => nanoseconds_in(unit),
    }
}

fn size_unit(unit: &str) -> Option<i64> {
    match unit {
        "byte" => Some(1),
        _ => bytes_in(unit)
            .or_else(|| bytes_in(&format!("{}b", unit.strip_suffix("ib").unwrap_or(unit)))),
    }
}

/// The amount exactly, in the units that a person would choose.
pub(crate) fn readable(amount: i64, kind: CounterKind) -> String {
    const SIZES: [(&str, i64); 5] =
        [("PB", 1 << 50), ("TB", 1 << 40), ("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10)];
    // 500000000000 is a whole number of KB, but nobody wrote it as 488281250KB.
    let fits = |size: i64| amount % size == 0 && (1..100_000).contains(&(amount / size));
    match (kind, SIZES.into_iter().find(|(_, size)| fits(*size))) {
        (CounterKind::Time, _) if amount > 0 => exact_duration(amount.unsigned_abs()),
        (CounterKind::Size, Some((unit, size))) => format!("{}{unit}", amount / size),
        _ => amount.to_string(),
    }
}

pub(crate) fn readable_condition(condition: &Condition) -> String {
    format!("{} > {}", condition.counter.name, readable(condition.limit, condition.counter.kind))
}

/// `0.2` or `20%`, where a double will do.
pub(crate) fn share(text: &str) -> Result<f64, &'static str> {
    let number = text
        .strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| format!("{}e-2", percent.trim()).parse());
    number
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("write a share from 0 to 1, such as 0.2 or 20%")
}

#[cfg(test)]
mod tests {
    use super::{BadAmount, CounterKind, amount, milliseconds, readable};

    #[test]
    fn a_time_is_the_sum_of_its_parts() {
        for (text, seconds) in [
            ("1h30m", 5400),
            ("1 Hour 15 secs", 3615),
            ("1w1.5d", 734_400),
            ("2min0.5s500ms", 121),
            ("1_000ms", 1),
        ] {
            assert_eq!(milliseconds(text), Ok(seconds * 1000), "{text}");
            assert_eq!(amount(text, CounterKind::Time), Ok(seconds * 1000), "{text}");
        }
    }

    #[test]
    fn a_time_is_printed_as_it_is_read() {
        for text in ["45s", "90s", "2min", "90min", "36h", "1h 15s", "2h 30min", "1s 500ms"] {
            assert_eq!(readable(milliseconds(text).unwrap(), CounterKind::Time), text);
        }
        let mut random = fastrand::Rng::with_seed(30);
        for ms in (0..63).map(|shift| random.i64(0..) >> shift).chain([0, i64::MAX]) {
            assert_eq!(amount(&readable(ms, CounterKind::Time), CounterKind::Time), Ok(ms));
        }
    }

    #[test]
    fn a_time_that_could_mean_two_things_is_refused() {
        for text in
            ["1h30", "30m1h", "1m1min", "1 000ms", "1h-5m", "1:30h", "h", "", "1,5h", "1y2d"]
        {
            assert!(
                milliseconds(text).is_err() && amount(text, CounterKind::Time).is_err(),
                "{text}"
            );
        }
        assert_eq!(milliseconds(" 90"), Err(BadAmount::BareTime("90".to_owned())));
        assert_eq!(amount("90", CounterKind::Time), Ok(90));
        assert_eq!(amount("1GB 5MB", CounterKind::Size), Err(BadAmount::Form));
    }
}
