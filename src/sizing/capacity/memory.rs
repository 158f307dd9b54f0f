//! An amount of memory, in whole MiB.

use std::fmt;
use std::str::FromStr;

use crate::hive::trigger::CounterKind;
use crate::plan::units::amount;

pub(crate) const GIB: i64 = 1024;
/// 1 PiB. Below it, no product with a count of nodes can overflow.
const MAX_MIB: i64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mib(pub i64);

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadSize {
    #[error("give the unit, as in 256g or 4096m")]
    NoUnit,
    #[error("write at least 1m")]
    TooSmall,
    #[error("write at most 1 PB")]
    TooLarge,
    #[error(transparent)]
    Amount(#[from] crate::plan::units::BadAmount),
}

impl FromStr for Mib {
    type Err = BadSize;

    fn from_str(text: &str) -> Result<Self, BadSize> {
        if text.trim() != "0" && !text.trim_end().ends_with(char::is_alphabetic) {
            return Err(BadSize::NoUnit);
        }
        let bytes = amount(text, CounterKind::Size)?;
        match bytes >> 20 {
            0 if bytes > 0 => Err(BadSize::TooSmall),
            mib @ ..=MAX_MIB => Ok(Self(mib)),
            _ => Err(BadSize::TooLarge),
        }
    }
}

/// As Hive's launcher reads it: a whole number and one letter.
impl fmt::Display for Mib {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 % GIB == 0 { write!(f, "{}g", self.0 / GIB) } else { write!(f, "{}m", self.0) }
    }
}

impl Mib {
    /// Rounded down, but for the noise of doubles.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_precision_loss,
        reason = "amounts are far below 2^53"
    )]
    pub(crate) fn times(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor + 1e-6).floor() as i64)
    }

    /// For people: `3.84g`.
    #[expect(clippy::cast_precision_loss, reason = "amounts are far below 2^53")]
    pub(crate) fn about(self) -> String {
        if self.0 < GIB {
            self.to_string()
        } else {
            format!("{}g", (self.0 as f64 / 10.24).round() / 100.0)
        }
    }
}
