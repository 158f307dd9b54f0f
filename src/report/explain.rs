//! The list of all codes, for `hiveplan explain`.

use itertools::Itertools as _;

use crate::text::diagnostic::{Class, Code};

pub(crate) fn index() -> String {
    let section = |title: &str, classes: &[Class]| {
        let codes = Code::ALL.iter().filter(|code| classes.contains(&code.class()));
        format!(
            "{title}:\n{}",
            codes.map(|code| format!("  {:<24}{}\n", code.name(), code.summary())).join("")
        )
    };
    [
        section("Warnings of `check`, which `allow` can accept", &[Class::Lint]),
        section("Errors, and warnings of other commands", &[Class::Error, Class::Warning]),
        section("Hazards of a change", &[Class::Hazard]),
    ]
    .join("\n")
}
