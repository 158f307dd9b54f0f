//! How Hive reads a stored trigger (`ExpressionFactory` and `Action`, alike in 3.1.3 and 4.0.1).

use std::fmt;

use pest::Parser as _;

use super::version::Target;
use super::words::is_bare;

/// A MOVE into a full pool kills, and Hive's reason then starts with this.
pub(crate) const TARGET_IS_FULL: &str = "Destination pool ";

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/trigger.pest"]
struct TriggerGrammar;

const SIZE_SUFFIXES: [&str; 3] = ["BYTES_READ", "BYTES_WRITTEN", "SHUFFLE_BYTES"];
pub(crate) const TIME_COUNTERS: [&str; 2] = ["ELAPSED_TIME", "EXECUTION_TIME"];
/// With `DAG_` or `VERTEX_` in front, Hive knows these in any letter case.
pub(crate) const VERTEX_COUNTERS: [&str; 5] =
    ["TOTAL_TASKS", "INPUT_FILES", "INPUT_DIRECTORIES", "RAW_INPUT_SPLITS", "GROUPED_INPUT_SPLITS"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CounterKind {
    /// Milliseconds.
    Time,
    /// Bytes.
    Size,
    Vertex,
    /// Any other name, in the case that it was typed in.
    Custom,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Counter {
    pub name: String,
    pub kind: CounterKind,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadCondition {
    #[error("it is not of the form COUNTER > limit")]
    Form,
    #[error("`{0}` is not a counter's name")]
    Name(String),
    #[error("Hive reads `{0}` only in upper case")]
    Case(String),
    #[error("{0} is not a whole number in a unit that this counter takes")]
    Limit(String),
}

impl Counter {
    pub(crate) fn read(written: &str, target: Target) -> Result<Self, BadCondition> {
        let bad_name = || BadCondition::Name(written.to_owned());
        if !is_bare(written, target) {
            return Err(bad_name());
        }
        let upper = written.to_ascii_uppercase();
        if let Some(suffix) = SIZE_SUFFIXES.into_iter().find(|suffix| upper.ends_with(suffix)) {
            // Hive drops whichever letter stands before the suffix, taking it for the underscore.
            let name = match upper.find(suffix).unwrap_or(0) {
                0 if upper != suffix => return Err(bad_name()),
                0 if written != suffix => return Err(BadCondition::Case(written.to_owned())),
                0 | 1 => suffix.to_owned(),
                at => format!("{}_{suffix}", &upper[..at - 1]),
            };
            return Ok(Self { name, kind: CounterKind::Size });
        }
        let per_vertex = upper.strip_prefix("DAG_").or_else(|| upper.strip_prefix("VERTEX_"));
        Ok(if TIME_COUNTERS.contains(&upper.as_str()) {
            Self { name: upper, kind: CounterKind::Time }
        } else if per_vertex.is_some_and(|name| VERTEX_COUNTERS.contains(&name)) {
            Self { name: upper, kind: CounterKind::Vertex }
        } else {
            Self { name: written.to_owned(), kind: CounterKind::Custom }
        })
    }
}

/// Fires when the counter is strictly above the limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    pub counter: Counter,
    pub limit: i64,
}

impl Condition {
    pub(crate) fn read(expression: &str, target: Target) -> Result<Self, BadCondition> {
        let parsed =
            TriggerGrammar::parse(Rule::condition, expression).map_err(|_| BadCondition::Form)?;
        let mut parts = parsed.flatten().skip(1).map(|pair| pair.as_str());
        let (written, literal) = parts.next().zip(parts.next()).ok_or(BadCondition::Form)?;
        let counter = Counter::read(written, target)?;
        let unquoted =
            literal.strip_prefix(['\'', '"']).map_or(literal, |rest| &rest[..rest.len() - 1]);
        match limit(&unquoted.to_lowercase(), counter.kind) {
            Some(limit) if limit >= 0 => Ok(Self { counter, limit }),
            _ => Err(BadCondition::Limit(literal.to_owned())),
        }
    }
}

fn limit(text: &str, kind: CounterKind) -> Option<i64> {
    if let Ok(plain) = text.parse() {
        return Some(plain);
    }
    let text = text.trim();
    let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let amount: i64 = text[..text.len() - unit.len()].parse().ok()?;
    match kind {
        CounterKind::Time => {
            let nanoseconds = i128::from(amount) * i128::from(nanoseconds_in(unit.trim())?);
            Some(i64::try_from(nanoseconds / 1_000_000).unwrap_or(i64::MAX))
        }
        CounterKind::Size => Some(amount.wrapping_mul(bytes_in(unit.trim())?)),
        CounterKind::Vertex | CounterKind::Custom => None,
    }
}

pub(crate) fn nanoseconds_in(unit: &str) -> Option<i64> {
    const SECOND: i64 = 1_000_000_000;
    Some(match unit {
        "ns" | "nsec" | "nsecs" | "nanosecond" | "nanoseconds" => 1,
        "us" | "usec" | "usecs" | "microsecond" | "microseconds" => 1_000,
        "" | "l" | "ms" | "msec" | "msecs" | "millisecond" | "milliseconds" => 1_000_000,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => 60 * SECOND,
        "h" | "hour" | "hours" => 3_600 * SECOND,
        "d" | "day" | "days" => 86_400 * SECOND,
        _ => return None,
    })
}

pub(crate) fn bytes_in(unit: &str) -> Option<i64> {
    Some(match unit {
        "" | "b" | "bytes" => 1,
        "kb" => 1 << 10,
        "mb" => 1 << 20,
        "gb" => 1 << 30,
        "tb" => 1 << 40,
        "pb" => 1 << 50,
        _ => return None,
    })
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} > {}", self.counter.name, self.limit)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Kill,
    /// The path keeps its case, and at run time matches only a pool spelled the same.
    MoveTo(String),
}

impl Action {
    pub(crate) fn read(text: &str, target: Target) -> Option<Self> {
        let parsed = TriggerGrammar::parse(Rule::action, text).ok()?.flatten();
        let words: Vec<&str> =
            parsed.filter(|pair| pair.as_rule() == Rule::word).map(|pair| pair.as_str()).collect();
        if words.is_empty() {
            return Some(Self::Kill);
        }
        words.iter().all(|word| is_bare(word, target)).then(|| Self::MoveTo(words.join(".")))
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kill => f.write_str("KILL"),
            Self::MoveTo(path) => write!(f, "MOVE TO {path}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_recorded_expression_as_hive_does() {
        let rows: Vec<_> =
            include_str!("../../tests/data/trigger-cases.tsv").lines().skip(1).collect();
        assert!(rows.len() > 140);
        for row in rows {
            let cells: Vec<_> = row.split('\t').collect();
            let read = match Condition::read(cells[0], Target::Both) {
                Ok(Condition { counter, limit }) => {
                    format!(
                        "{} {} {limit}",
                        format!("{:?}", counter.kind).to_lowercase(),
                        counter.name
                    )
                }
                Err(_) => "rejected - -".to_owned(),
            };
            assert_eq!(read, cells[1..4].join(" "), "{row}");
        }
    }
}
