//! Text with places in it, findings about it, and small helpers for wording.

pub(crate) mod diagnostic;
pub(crate) mod slip;
pub(crate) mod source;

/// Users' text with control characters spelled out, so that it cannot steer a terminal or a CI log.
pub(crate) fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() { out.extend(letter.escape_default()) } else { out.push(letter) }
    }
    out
}

/// `3 errors`, `1 plan`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b, 3 more`, if there are more than `most`.
pub(crate) fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).collect();
    let more = items.count();
    if more > 0 {
        shown.push(format!("{more} more"));
    }
    shown.join(", ")
}

/// `text` as one word of a shell command.
pub(crate) fn shell_word(text: &str) -> String {
    // Only a NUL cannot be quoted, and no command line can hold one.
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// The known words that `written` may be a slip for, from the nearest on, each with its distance.
fn near<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<(usize, &'a str)> {
    let reach = (written.chars().count() / 3).clamp(1, 4);
    let written = written.to_lowercase();
    let mut near: Vec<_> = known
        .into_iter()
        .filter(|word| word.len().abs_diff(written.len()) <= reach)
        .map(|word| (strsim::osa_distance(&written, &word.to_lowercase()), word))
        .filter(|(distance, _)| *distance <= reach)
        .collect();
    near.sort_unstable();
    near
}

/// The known word that `written` is most likely a slip for.
pub(crate) fn nearest<'a>(
    written: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    near(written, known).first().map(|(_, word)| *word)
}

/// The same, if it is at most two slips away and no other word comes close.
pub(crate) fn only_near<'a>(
    written: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    match near(written, known)[..] {
        [(0, word), ..] | [(..=2, word)] => Some(word),
        [(best @ ..=2, word), (next, _), ..] if next > best + 1 => Some(word),
        _ => None,
    }
}

/// `250ms`, `1.5s`, `3.0min`.
pub(crate) fn duration(ms: f64) -> String {
    match ms {
        ..999.5 => format!("{ms:.0}ms"),
        ..120_000.0 => format!("{:.1}s", ms / 1e3),
        ..7_200_000.0 => format!("{:.1}min", ms / 6e4),
        _ => format!("{:.1}h", ms / 3.6e6),
    }
}

#[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
pub(crate) fn whole_duration(ms: i64) -> String {
    duration(ms as f64)
}

/// With nothing rounded away, and as a user may type it: `45s`, `90min`, `1h 15s`.
pub(crate) fn exact_duration(ms: u64) -> String {
    const UNITS: [(&str, u64); 5] =
        [("d", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1_000), ("ms", 1)];
    const MOST_OF_ONE_UNIT: u64 = 120;
    let (mut rest, mut parts) = (ms, Vec::new());
    for (unit, size) in UNITS {
        if ms.is_multiple_of(size) && (1..=MOST_OF_ONE_UNIT).contains(&(ms / size)) {
            return format!("{}{unit}", ms / size);
        }
        if rest >= size {
            parts.push(format!("{}{unit}", rest / size));
            rest %= size;
        }
    }
    if parts.is_empty() { "0s".to_owned() } else { parts.join(" ") }
}

/// The same, to the second.
pub(crate) fn span(time: std::time::Duration) -> String {
    exact_duration(time.as_secs().saturating_mul(1000))
}
