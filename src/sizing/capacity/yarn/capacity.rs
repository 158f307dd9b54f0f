//! A queue's capacity, in each form that the capacity scheduler takes.

use rust_decimal::Decimal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Form {
    Absolute,
    Percent,
    Weight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct QueueCapacity {
    pub form: Form,
    /// The percentage, the weight, or the memory in MiB.
    pub amount: Decimal,
    /// Of an absolute capacity that states them.
    pub cores: Option<Decimal>,
}

impl QueueCapacity {
    /// What YARN takes a missing capacity for.
    pub(crate) const ZERO: Self = Self { form: Form::Percent, amount: Decimal::ZERO, cores: None };

    /// `30`, `3w`, or `[memory=10240,vcores=12]`. In brackets Hadoop 3.4 also takes `50%` and `3w`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let Some(resources) = text.strip_prefix('[') else { return Self::relative(text) };
        let resources = resources.strip_suffix(']')?;
        let memory = resource_in(resources, &["memory", "memory-mb"])?;
        if memory.ends_with(['%', 'w']) {
            return Self::relative(memory);
        }
        let cores = resource_in(resources, &["vcores"]).and_then(|cores| number(cores, MOST));
        Some(Self { form: Form::Absolute, amount: mebibytes(memory)?, cores })
    }

    fn relative(text: &str) -> Option<Self> {
        let (form, amount) = match text.strip_suffix('w') {
            Some(weight) => (Form::Weight, number(weight, 10_000)?),
            None => (Form::Percent, number(text.strip_suffix('%').unwrap_or(text), 100)?),
        };
        Some(Self { form, amount, cores: None })
    }
}

const MOST: i64 = 1_000_000_000;

fn number(digits: &str, most: i64) -> Option<Decimal> {
    let number = Decimal::from_str_exact(digits.trim()).ok()?;
    if (Decimal::ZERO..=most.into()).contains(&number) { Some(number) } else { None }
}

/// One amount of a list such as `memory-mb=8Gi,vcores=4`.
pub(super) fn resource_in<'a>(list: &'a str, names: &[&str]) -> Option<&'a str> {
    let mut pairs = list.split(',').filter_map(|pair| pair.split_once('='));
    pairs.find(|(name, _)| names.contains(&name.trim())).map(|(_, amount)| amount.trim())
}

/// By YARN's units, in which `G` is decimal and `Gi` binary.
pub(super) fn mebibytes(amount: &str) -> Option<Decimal> {
    let digits = amount.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let bytes: i64 = match &amount[digits.len()..] {
        "" | "Mi" => 1 << 20,
        "Gi" => 1 << 30,
        "Ti" => 1 << 40,
        "M" => 1_000_000,
        "G" => 1_000_000_000,
        "T" => 1_000_000_000_000,
        _ => return None,
    };
    Some((number(digits, MOST)? * Decimal::from(bytes) / Decimal::from(1 << 20)).floor())
}
