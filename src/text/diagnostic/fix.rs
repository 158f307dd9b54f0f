//! The one right edit for a finding.

use crate::text::slip;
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
        if !needs_no_quotes || wrong.is_empty() {
            return None;
        }
        let start = value.text().to_ascii_lowercase().rfind(&wrong.to_ascii_lowercase())?;
        Some(Self {
            span: value.part(start..start + wrong.len()),
            text: right.to_owned(),
            is_safe: true,
        })
    }

    /// For a reference to a pool or a trigger.
    pub(crate) fn of_name(value: &Span, wrong: &str, right: &str) -> Option<Self> {
        let lower = wrong.to_lowercase();
        let lacks_only_parents = right.rsplit('.').next() == Some(&lower);
        let is_safe = lacks_only_parents || slip::is_slip_for_name(&lower, right);
        Some(Self { is_safe, ..Self::within(value, wrong, right)? })
    }

    /// For a key or a counter.
    pub(crate) fn of_keyword(value: &Span, wrong: &str, right: &str) -> Option<Self> {
        let is_safe = slip::is_slip_for_keyword(&wrong.to_lowercase(), &right.to_lowercase());
        Some(Self { is_safe, ..Self::within(value, wrong, right)? })
    }

    pub(crate) fn for_review(self) -> Self {
        Self { is_safe: false, ..self }
    }
}
