//! Results as text, for terminals and for programs.

pub(crate) mod apply;
pub(crate) mod capacity;
mod chart;
pub(crate) mod ci;
pub(crate) mod diff;
pub(crate) mod explain;
pub(crate) mod findings;
pub(crate) mod hazards;
pub(crate) mod hover;
pub(crate) mod html;
pub(crate) mod log_report;
mod markup;
pub(crate) mod origins;
pub(crate) mod outline;
pub(crate) mod prometheus;
pub(crate) mod rehearsal;
pub(crate) mod route;
pub(crate) mod runs;
pub(crate) mod schedule;
pub(crate) mod scheduler;
pub(crate) mod show;
pub(crate) mod simulation;
pub(crate) mod size;
pub(crate) mod status;
pub(crate) mod summary;
mod verdict;

/// The `version` of every JSON output. Fields are only ever added under one version.
const JSON_VERSION: u32 = 1;
/// In a table of pools.
const UNMANAGED: &str = "(unmanaged)";

pub(crate) fn json(value: &impl serde::Serialize) -> String {
    // Only a map with keys that are not text can fail, and no report has one.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

/// Aligned columns with no borders. Those in `numeric` are aligned to the right.
fn table(
    header: &[&str],
    numeric: std::ops::Range<usize>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if numeric.contains(&index) {
            column.set_cell_alignment(comfy_table::CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}
