//! Limits as people type and read them: `1.5h`, `10 GB`.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive as _;

use crate::hive::trigger::{Condition, CounterKind, bytes_in, nanoseconds_in};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadAmount {
    #[error("write a number that is not negative, with one unit at most")]
    Form,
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
    let unit =
        text.trim_start_matches(|letter: char| letter.is_ascii_digit() || "._".contains(letter));
    let (digits, unit) = (&text[..text.len() - unit.len()], unit.trim());
    if !digits.starts_with(|first: char| first.is_ascii_digit())
        || !unit.chars().all(char::is_alphabetic)
    {
        return Err(BadAmount::Form);
    }
    let number = Decimal::from_str_exact(digits).map_err(|_| {
        if digits.matches('.').count() > 1 { BadAmount::Form } else { BadAmount::TooLarge }
    })?;
    let scale = match kind {
        // `1.000` is a thousand to many.
        _ if unit.is_empty() && digits.contains('.') => return Err(BadAmount::Fractional),
        _ if unit.is_empty() => Decimal::ONE,
        CounterKind::Time => Decimal::new(time_unit(unit).ok_or(BadAmount::TimeUnit)?, 6),
        CounterKind::Size => size_unit(unit).ok_or(BadAmount::SizeUnit)?.into(),
        CounterKind::Vertex | CounterKind::Custom => return Err(BadAmount::NoUnit),
    };
    number.checked_mul(scale).and_then(|exact| exact.floor().to_i64()).ok_or(BadAmount::TooLarge)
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

/// The amount in the largest unit that states it exactly.
pub(crate) fn readable(amount: i64, kind: CounterKind) -> String {
    let units: &[(&str, i64)] = match kind {
        CounterKind::Time => {
            &[("d", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1_000), ("ms", 1)]
        }
        CounterKind::Size => {
            &[("PB", 1 << 50), ("TB", 1 << 40), ("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10)]
        }
        CounterKind::Vertex | CounterKind::Custom => &[],
    };
    // 500000000000 is a whole number of KB, but nobody wrote it as 488281250KB.
    let fitting = units
        .iter()
        .find(|(_, size)| amount % size == 0 && (1..100_000).contains(&(amount / size)));
    fitting.map_or_else(|| amount.to_string(), |(unit, size)| format!("{}{unit}", amount / size))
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
