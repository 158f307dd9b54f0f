//! Which pool a query gets (`UserPoolMapping`, alike in 3.1.3 and 4.0.1).

/// Who is asking. Hive compares each name exactly as given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Query {
    pub user: String,
    pub groups: Vec<String>,
    pub application: Option<String>,
    /// The JDBC setting `wmPool`.
    pub requested_pool: Option<String>,
}
