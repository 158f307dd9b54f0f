//! Finds the header among a file's first lines, and with it the separator.

use std::io::{BufRead, Read as _};

use itertools::Itertools as _;

use super::columns::Columns;
use super::error::HistoryError;
use super::{Wanted, cells};
use crate::hive::dump::after_prompts;

/// Titles and Beeline's greetings may come first.
const MAX_LINES_BEFORE: u64 = 200;
const MAX_HEADER_BYTES: u64 = 1 << 16;

pub(super) struct Header {
    pub columns: Columns,
    pub separator: u8,
    /// Counted from 1.
    pub line: u64,
    /// What has been read below it.
    pub lines_after: Vec<u8>,
}

impl Header {
    fn has_row(&self, line: &str) -> bool {
        cells_of(line, self.separator)
            .get(self.columns.submit)
            .is_some_and(|cell| cells::time(cell.as_bytes()).is_ok())
    }
}

fn cells_of(line: &str, separator: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(separator)
        .trim(csv::Trim::All)
        .from_reader(line.as_bytes());
    reader.records().flatten().next().iter().flatten().map(str::to_owned).collect()
}

/// The last line before the first row that names the columns. An echoed SELECT names them too.
pub(super) fn find_header(
    input: &mut impl BufRead,
    wanted: &Wanted<'_>,
) -> Result<Header, HistoryError> {
    let (mut found, mut likeliest): (Option<Header>, _) = (None, (0, HistoryError::Empty));
    for line in 1..=MAX_LINES_BEFORE {
        let mut bytes = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let text = text_of(&bytes);
        if let Some(header) = &mut found {
            header.lines_after.extend(&bytes);
            if !text.as_ref().is_ok_and(|text| !header.has_row(text)) {
                break;
            }
        }
        let text = text?;
        let text = after_prompts(&text).unwrap_or(&text);
        for separator in *b",\t;|" {
            let headers = cells_of(text, separator);
            let width = headers.iter().filter(|header| !header.is_empty()).count();
            match Columns::find(headers, wanted.renames, wanted.counters) {
                // These formats do not escape a quote inside a value.
                Ok(columns) if columns.headers[columns.submit].starts_with('\'') => {
                    return Err(HistoryError::OldBeelineFormat);
                }
                Ok(columns) => {
                    found = Some(Header { columns, separator, line, lines_after: Vec::new() });
                    break;
                }
                Err(cause) if width > likeliest.0 => {
                    likeliest = (width, HistoryError::Header { line, cause });
                }
                Err(_) => {}
            }
        }
    }
    let header = found.ok_or(likeliest.1)?;
    let is_sql = |cell: &String| {
        cell.to_lowercase().split_whitespace().tuple_windows().any(|(word, _)| word == "select")
    };
    if header.columns.headers.iter().any(is_sql) {
        return Err(HistoryError::OnlyEcho(header.line));
    }
    Ok(header)
}

fn text_of(bytes: &[u8]) -> Result<String, HistoryError> {
    let text = String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n']).to_owned();
    if text.contains('\0') {
        return Err(HistoryError::NotText);
    }
    if text.contains('\r') {
        return Err(HistoryError::BareCarriageReturns);
    }
    Ok(text)
}
