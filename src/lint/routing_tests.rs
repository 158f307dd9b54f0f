//! A plan's `tests`.

use itertools::Itertools as _;

use super::view::View;
use crate::diagnostic::{Fault, Finding};
use crate::hive::routing::route;

pub(super) fn failures(view: &View<'_>) -> Vec<Finding> {
    let failures = view.plan.tests.iter().filter_map(|test| {
        let route = Some(route(&view.stored, &test.query, false))
            .filter(|route| route.pool != test.expect.as_deref())?;
        let expected =
            test.expect.as_ref().map_or("unmanaged".to_owned(), |path| format!("`{path}`"));
        let message = format!("expected {expected}, but {}", route.summary(&test.query));
        Some(
            Finding::error(Fault::TestFailed, &test.expect.span, message)
                .help(route.candidates.iter().join("\n")),
        )
    });
    failures.collect()
}
