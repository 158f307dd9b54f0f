//! The one right edit for a finding.

use itertools::Itertools as _;

use crate::text::source::Span;

#[derive(Clone, Debug)]
pub(crate) struct Fix {
    pub span: Span,
    pub text: String,
    /// `check --fix` makes it. Otherwise only an editor offers it, as it may change what a valid plan does.
    pub is_safe: bool,
}

impl Fix {
    /// Replaces the last `wrong` in a value, in any letter case. `None` where quotes or escapes are in the way.
    pub(crate) fn within(value: &Span, wrong: &str, right: &str) -> Option<Self> {
        let needs_no_quotes = right.starts_with(char::is_alphanumeric)
            && right.chars().all(|letter| letter.is_alphanumeric() || "_-.@%".contains(letter))
            && !right.eq_ignore_ascii_case("null");
        let text = value.text();
        let is_wrong = |&start: &usize| {
            text.get(start..start + wrong.len())
                .is_some_and(|part| part.eq_ignore_ascii_case(wrong))
        };
        let start = (0..=text.len().checked_sub(wrong.len())?)
            .rfind(is_wrong)
            .filter(|_| needs_no_quotes && !wrong.is_empty())?;
        Some(Self {
            span: value.part(start..start + wrong.len()),
            text: right.to_owned(),
            is_safe: true,
        })
    }

    /// For a reference to a pool or a trigger.
    pub(crate) fn of_name(value: &Span, wrong: &str, right: &str) -> Option<Self> {
        let is_safe = is_slip(&wrong.to_lowercase(), right);
        Some(Self { is_safe, ..Self::within(value, wrong, right)? })
    }

    pub(crate) fn for_review(self) -> Self {
        Self { is_safe: false, ..self }
    }
}

/// `team2`, `sales_us` and `kill_1h` are more likely names that are yet to be declared than slips for
/// `team1`, `sales_eu` and `kill_1m`. So no letter may stand for another, and none may be lost from a short word.
fn is_slip(wrong: &str, right: &str) -> bool {
    const SEPARATORS: [char; 3] = ['_', '-', '.'];
    const LONG_WORD: usize = 5;
    let both = [wrong, right];
    let digits = both.map(|name| name.replace(|letter: char| !letter.is_numeric(), ""));
    let [typed, meant] = both.map(|name| name.replace(SEPARATORS, ""));
    let is_swap = typed.chars().sorted().eq(meant.chars().sorted());
    let mut words = wrong.split(SEPARATORS).zip(right.split(SEPARATORS));
    let is_in_long_word = words.find(|(one, other)| one != other).is_some_and(|(one, other)| {
        let [one, other] = [one, other].map(|word| word.chars().count());
        one != other && one.max(other) >= LONG_WORD
    });
    right.rsplit('.').next() == Some(wrong)
        || digits[0] == digits[1]
            && strsim::osa_distance(&typed, &meant) <= 1
            && (is_swap || is_in_long_word)
}
