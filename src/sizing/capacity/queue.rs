//! A YARN queue's capacity, in each form that the capacity scheduler takes.

use rust_decimal::Decimal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum QueueCapacity {
    Percent(Decimal),
    Weight(Decimal),
    /// In MiB.
    Memory(Decimal),
}

impl QueueCapacity {
    /// `30`, `3w`, or `[memory=10240,vcores=12]`. In brackets Hadoop 3.4 also takes `50%` and `3w`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let number = |digits: &str, most: i64| {
            Decimal::from_str_exact(digits.trim())
                .ok()
                .filter(|number| (Decimal::ZERO..=most.into()).contains(number))
        };
        let memory = text.strip_prefix('[').map(|resources| {
            let mut resources =
                resources.strip_suffix(']')?.split(',').filter_map(|each| each.split_once('='));
            resources
                .find(|(name, _)| ["memory", "memory-mb"].contains(&name.trim()))
                .map(|(_, amount)| amount.trim())
        });
        let amount = memory.unwrap_or(Some(text))?;
        let digits =
            amount.trim_end_matches(|letter: char| letter.is_ascii_alphabetic() || letter == '%');
        let bytes: i64 = match (&amount[digits.len()..], memory.is_some()) {
            ("w", _) => return number(digits, 10_000).map(Self::Weight),
            ("%", _) | ("", false) => return number(digits, 100).map(Self::Percent),
            ("" | "Mi", true) => 1 << 20,
            ("Gi", true) => 1 << 30,
            ("Ti", true) => 1 << 40,
            ("M", true) => 1_000_000,
            ("G", true) => 1_000_000_000,
            ("T", true) => 1_000_000_000_000,
            _ => return None,
        };
        Some(Self::Memory(
            (number(digits, 1_000_000_000)? * Decimal::from(bytes) / Decimal::from(1 << 20))
                .floor(),
        ))
    }

    pub(crate) fn amount(self) -> Decimal {
        let (Self::Percent(amount) | Self::Weight(amount) | Self::Memory(amount)) = self;
        amount
    }

    pub(crate) fn form(self) -> &'static str {
        match self {
            Self::Percent(_) => "percent",
            Self::Weight(_) => "weight",
            Self::Memory(_) => "absolute",
        }
    }
}
