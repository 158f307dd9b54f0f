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

/// To the second, with nothing rounded away: `45s`, `1h 15s`.
pub(crate) fn span(time: std::time::Duration) -> String {
    let seconds = time.as_secs();
    let parts = [(seconds / 3600, "h"), (seconds / 60 % 60, "min"), (seconds % 60, "s")];
    let shown = parts.iter().filter(|(count, unit)| *count > 0 || seconds == 0 && *unit == "s");
    shown.map(|(count, unit)| format!("{count}{unit}")).collect::<Vec<_>>().join(" ")
}
