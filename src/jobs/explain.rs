//! `explain`: the page of an error, a warning or a hazard.

use crate::text::diagnostic::Code;
use crate::text::nearest;

pub(crate) struct UnknownRule {
    /// The name that may be meant.
    pub near: Option<&'static str>,
}

pub(crate) fn explain(name: &str) -> Result<Code, UnknownRule> {
    Code::named(name).ok_or_else(|| UnknownRule {
        near: nearest(name, Code::ALL.iter().map(|code| code.name())),
    })
}
