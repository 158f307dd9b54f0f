//! What a script runs before its migration.

/// Statements that come before the migration, and why.
pub(crate) struct Section {
    pub reason: String,
    pub statements: Vec<String>,
}

impl Section {
    pub(super) fn new(
        reason: &str,
        statements: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            reason: reason.to_owned(),
            statements: statements.into_iter().map(Into::into).collect(),
        }
    }
}
