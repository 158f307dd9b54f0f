//! One result of one query, whichever of Beeline's formats it came in.

use crate::text::diagnostic::{Code, Finding};
use crate::text::source::{Span, Spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Plans,
    Pools,
    Triggers,
    Attachments,
    Mappings,
    /// SHOW RESOURCE PLANS.
    PlanList,
    /// SHOW RESOURCE PLAN as text, and as JSON on Hive 3.
    ShowLines,
    ShowJson,
    Setting,
    Marker,
    Version,
    Other,
}

impl Kind {
    pub(super) const SYS: [Self; 5] =
        [Self::Plans, Self::Pools, Self::Triggers, Self::Attachments, Self::Mappings];
    const REST: [Self; 7] = [
        Self::PlanList,
        Self::ShowLines,
        Self::ShowJson,
        Self::Setting,
        Self::Marker,
        Self::Version,
        Self::Other,
    ];

    /// The table's name, or the name of its first column.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Plans => "wm_resourceplans",
            Self::Pools => "wm_pools",
            Self::Triggers => "wm_triggers",
            Self::Attachments => "wm_pools_to_triggers",
            Self::Mappings => "wm_mappings",
            _ => self.columns()[0],
        }
    }

    /// In Hive's order. Hive 4 has `ns` after the first.
    pub(super) fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Plans => &["name", "status", "query_parallelism", "default_pool_path"],
            Self::Pools => {
                &["rp_name", "path", "alloc_fraction", "query_parallelism", "scheduling_policy"]
            }
            Self::Triggers => &["rp_name", "name", "trigger_expression", "action_expression"],
            Self::Attachments => &["rp_name", "pool_path", "trigger_name"],
            Self::Mappings => &["rp_name", "entity_type", "entity_name", "pool_path", "ordering"],
            Self::PlanList => &["rp_name", "status", "query_parallelism"],
            Self::ShowLines => &["line"],
            Self::ShowJson => &["json"],
            Self::Setting => &["set"],
            Self::Marker => &["hiveplan_dump"],
            Self::Version => &["hive_version"],
            Self::Other => &["_c0"],
        }
    }

    fn all() -> impl Iterator<Item = Self> {
        Self::SYS.into_iter().chain(Self::REST)
    }

    pub(super) fn with_columns(columns: &[String]) -> Option<Self> {
        Self::all().find(|kind| match kind.columns() {
            [only] => columns == [*only],
            needed => needed.iter().all(|name| columns.iter().any(|column| column == name)),
        })
    }

    pub(super) fn is_column(name: &str) -> bool {
        name == "ns" || Self::all().any(|kind| kind.columns().contains(&name))
    }

    /// The `sys` table that a query or a file's name mentions.
    pub(super) fn mentioned_in(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        // Backwards, as `wm_pools` is the start of `wm_pools_to_triggers`.
        Self::SYS.into_iter().rev().find(|kind| text.contains(kind.name()))
    }
}

/// A header cell without quotes, padding and the table's name.
pub(crate) fn column_name(cell: &str) -> String {
    let cell = cell.trim().trim_matches(['"', '\'']);
    let qualified =
        cell.rsplit_once('.').filter(|(table, _)| !table.contains([' ', '\t', ',', ';', '|']));
    qualified.map_or(cell, |(_, column)| column).to_lowercase()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Boxed,
    Vertical,
    Separated(char),
}

#[derive(Debug)]
pub(super) struct Table {
    pub kind: Kind,
    pub layout: Layout,
    pub header: Span,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// From Beeline's `12 rows selected`.
    pub row_count: Option<Spanned<usize>>,
}

#[derive(Debug)]
pub(super) struct Row {
    pub span: Span,
    /// Split at every separator, so there may be more or fewer than the table has columns.
    pub cells: Vec<String>,
}

impl Layout {
    pub(super) fn separator(self) -> String {
        match self {
            Self::Boxed => " | ".to_owned(),
            Self::Vertical => String::new(),
            Self::Separated(separator) => separator.to_string(),
        }
    }
}

pub(super) fn broken(span: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Code::BrokenDump, span, message)
}
