//! Which names survive the trip through Beeline and Hive's lexer unchanged.

use super::names::normalize;

/// Why no statement can carry a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unwritable {
    #[error("Beeline acts on the control character U+{:04X} and does not pass it on", u32::from(*.0))]
    Control(char),
    #[error("Beeline 3 cuts U+{:04X}, like every character above U+FFFF, to 16 bits", u32::from(*.0))]
    Wide(char),
    #[error("Hive replaces `${{…}}` with a variable's value, even inside quotes")]
    Variable,
    #[error("Hive does not unescape a mapping's name, so it cannot hold both ' and \"")]
    BothQuotes,
    #[error(
        "a backslash at the end would escape the closing quote, and Hive does not unescape `\\\\`"
    )]
    TrailingBackslash,
    #[error("Beeline acts on `{0}` even inside backticks")]
    Splits(&'static str),
}

/// Why Beeline would not read `letter` as plain text, in a statement or in a comment.
pub(crate) fn letter_problem(letter: char) -> Option<Unwritable> {
    if letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') {
        Some(Unwritable::Control(letter))
    } else {
        (letter > '\u{ffff}').then_some(Unwritable::Wide(letter))
    }
}

fn text_problem(text: &str) -> Option<Unwritable> {
    text.chars()
        .find_map(letter_problem)
        .or_else(|| text.contains("${").then_some(Unwritable::Variable))
}

/// For the name of a plan, a pool or a trigger, which stands in backticks.
pub(crate) fn identifier_problem(name: &str) -> Option<Unwritable> {
    let splitter = [";", "--", "/*", "'", "\""].into_iter().find(|token| name.contains(token));
    text_problem(name).or(splitter.map(Unwritable::Splits))
}

/// Whether a statement can name a plan that the server has.
pub(crate) fn is_nameable(plan: &str) -> bool {
    identifier_problem(plan).is_none() && normalize(plan) == plan
}

/// For the name of a user, a group or an application, which stands in quotes.
pub(crate) fn quoted_problem(name: &str) -> Option<Unwritable> {
    text_problem(name)
        .or_else(|| (name.contains('\'') && name.contains('"')).then_some(Unwritable::BothQuotes))
        .or_else(|| name.ends_with('\\').then_some(Unwritable::TrailingBackslash))
}
