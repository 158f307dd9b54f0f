//! Tells a slip of the fingers from another word. Near is not enough: `min` is near `max`, `managed` is near
//! `unmanaged`, and `team2` is near `team1`. All text here is in lower case.

use itertools::Itertools as _;

const SEPARATORS: [char; 3] = ['_', '-', '.'];

/// The least length of a word in which each kind of slip is unlikely to make another word, as `etl` and `elt` do.
const LETTERS_FOR_SWAP: usize = 4;
const LETTERS_FOR_ADDED_OR_LOST: usize = 5;
const LETTERS_FOR_REPLACED: usize = 7;

/// One edit to one word.
#[derive(Clone, Copy)]
enum Difference {
    /// Two letters have changed places.
    Swap,
    Plural,
    /// Inside the word. At either end a letter may be a prefix or a label, as in `async` and `teamb`.
    AddedOrLost,
    /// Inside the word.
    Replaced,
    AtAnEnd,
}

/// Each run of digits.
pub(crate) fn numbers(name: &str) -> Vec<&str> {
    name.split(|letter: char| !letter.is_numeric()).filter(|run| !run.is_empty()).collect()
}

fn differ_only_in_separators(typed: &str, meant: &str) -> bool {
    typed.replace(SEPARATORS, "") == meant.replace(SEPARATORS, "")
        && numbers(typed) == numbers(meant)
}

/// The one edit between two names, and the length of the longer of the two words that it is in.
fn difference(typed: &str, meant: &str) -> Option<(Difference, usize)> {
    if strsim::osa_distance(typed, meant) != 1 {
        return None;
    }
    let mut words = typed.split(SEPARATORS).zip(meant.split(SEPARATORS));
    let (one, other) = words.find(|(one, other)| one != other)?;
    // Beside a number, a letter may be a unit: `100m` and `100ms`.
    if strsim::osa_distance(one, other) != 1 || [one, other].concat().contains(char::is_numeric) {
        return None;
    }
    let [one, other] = [one, other].map(|word| word.chars().collect_vec());
    let kind = if one.iter().sorted().eq(other.iter().sorted()) {
        Difference::Swap
    } else if one.strip_suffix(&['s']) == Some(&other) || other.strip_suffix(&['s']) == Some(&one) {
        Difference::Plural
    } else if one.first() != other.first() || one.last() != other.last() {
        Difference::AtAnEnd
    } else if one.len() == other.len() {
        Difference::Replaced
    } else {
        Difference::AddedOrLost
    };
    Some((kind, one.len().max(other.len())))
}

/// For a name that users choose. It must be sure, as the other name may be one that is yet to be declared.
pub(crate) fn is_slip_for_name(typed: &str, meant: &str) -> bool {
    match difference(typed, meant) {
        Some((Difference::Swap, letters)) => letters >= LETTERS_FOR_SWAP,
        Some((Difference::Plural | Difference::AddedOrLost, letters)) => {
            letters >= LETTERS_FOR_ADDED_OR_LOST
        }
        Some((Difference::Replaced | Difference::AtAnEnd, _)) => false,
        None => differ_only_in_separators(typed, meant),
    }
}

/// For a key or a counter, of which there are only so many.
pub(crate) fn is_slip_for_keyword(typed: &str, meant: &str) -> bool {
    match difference(typed, meant) {
        Some((Difference::Plural, _)) => true,
        Some((Difference::Replaced, letters)) => letters >= LETTERS_FOR_REPLACED,
        // The other words of `default_pol` say what it is.
        Some((Difference::AddedOrLost, _)) => meant.len() >= LETTERS_FOR_ADDED_OR_LOST,
        Some((Difference::AtAnEnd, _)) if meant.starts_with(typed) => {
            meant.len() >= LETTERS_FOR_ADDED_OR_LOST
        }
        _ => is_slip_for_name(typed, meant),
    }
}

/// Enough for a warning, though not for a fix.
pub(crate) fn may_be_slip_for_name(typed: &str, meant: &str) -> bool {
    match difference(typed, meant) {
        Some((Difference::Swap | Difference::Plural, _)) => true,
        Some((_, letters)) => letters >= LETTERS_FOR_SWAP,
        None => differ_only_in_separators(typed, meant),
    }
}
