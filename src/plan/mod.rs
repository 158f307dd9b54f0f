//! What users declare: a draft as written, and the valid plan that only `validate` makes of it.

pub(crate) mod draft;
mod lower;
pub(crate) mod project;
pub(crate) mod schema;
pub(crate) mod units;
pub(crate) mod validate;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use crate::hive::stored::{Policy, Status, Subject};
use crate::hive::trigger::{Action, Condition};
use crate::hive::version::Version;
use crate::source::{Span, Spanned};
use draft::Notes;

/// A plan that Hive will accept. All names are in lower case, and all references resolve.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub name: Spanned<String>,
    /// Where its own file names a base, and how many bases are above it.
    pub extends: Option<Span>,
    pub depth: usize,
    pub notes: Notes,
    pub renamed_from: Option<String>,
    pub status: Status,
    pub hive: Option<Version>,
    pub parallelism: Option<Spanned<i32>>,
    pub default_pool: Option<Spanned<String>>,
    /// By path, as written: each parent before its children.
    pub pools: IndexMap<String, Pool>,
    pub triggers: IndexMap<String, Trigger>,
    pub unmanaged_triggers: Vec<Spanned<String>>,
    pub mappings: Vec<MappingGroup>,
    pub tests: Vec<RoutingTest>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub span: Span,
    pub notes: Notes,
    pub renamed_from: Option<String>,
    /// A share of the parent, with `rest` worked out.
    pub fraction: Spanned<Decimal>,
    pub parallelism: Spanned<i32>,
    pub policy: Option<Policy>,
    pub triggers: Vec<Spanned<String>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Trigger {
    pub span: Span,
    pub notes: Notes,
    pub condition: Spanned<Condition>,
    pub action: Spanned<Action>,
}

/// One entry of `mappings`: several names with one destination.
#[derive(Clone, Debug)]
pub(crate) struct MappingGroup {
    pub notes: Notes,
    pub subjects: Vec<Spanned<Subject>>,
    /// Each subject's name as it was written.
    pub spellings: Vec<String>,
    /// `None` is unmanaged.
    pub pool: Option<String>,
    pub order: i32,
}

#[derive(Clone, Debug)]
pub(crate) struct RoutingTest {
    pub query: crate::hive::routing::Query,
    /// `None` is unmanaged.
    pub expect: Spanned<Option<String>>,
}
