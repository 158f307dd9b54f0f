//! Messages, URIs and positions as the protocol has them.

use std::io::{self, BufRead, Read as _};
use std::path::{Path, PathBuf};

use lsp_types::{Position, Range, Uri};
use percent_encoding::{percent_decode_str, utf8_percent_encode};

use crate::report::ci::URI_PATH;
use crate::text::diagnostic::MAX_FILE_BYTES;
use crate::text::source::{Source, Span};

const MAX_HEADER_BYTES: u64 = 4096;
const LENGTH: &str = "content-length:";

/// The next message's body, or `None` at the end. lsp-server's own reader gives up at a malformed header, and
/// allocates whatever length it is told. This one passes over anything until a usable length.
pub(super) fn next_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut bytes = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        if let Some((_, digits)) = line.rsplit_once(LENGTH) {
            length = digits.trim().parse::<usize>().ok().filter(|&length| length <= MAX_FILE_BYTES);
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length as u64).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
}

pub(super) fn path_of(uri: &Uri) -> Option<PathBuf> {
    let path = percent_decode_str(uri.path().as_str())
        .decode_utf8()
        .ok()
        .filter(|_| uri.as_str().starts_with("file:"))?;
    Some(path_clean::clean(path.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(&path)))
}

pub(super) fn uri_of(path: &Path) -> Option<Uri> {
    let path = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), URI_PATH)).parse().ok()
}

/// A source drops the byte-order mark, which an editor that sends it counts.
fn hidden_units(source: &Source, line: usize, is_open: bool) -> usize {
    usize::from(is_open && line == 0 && source.saved_text().starts_with('\u{feff}'))
}

/// Columns count UTF-16 units.
pub(super) fn range_of(span: &Span, is_open: bool) -> Range {
    let [start, end] = [span.clone(), span.end()].map(|at| {
        let (line, before) =
            (at.line() - 1, &at.source.text()[at.whole_line().range.start..at.range.start]);
        let column = hidden_units(&at.source, line, is_open) + before.encode_utf16().count();
        Position::new(line.try_into().unwrap_or(u32::MAX), column.try_into().unwrap_or(u32::MAX))
    });
    Range { start, end }
}

/// A position past the end of a line, or of the text, is at that end.
pub(super) fn offset_of(source: &Source, position: Position) -> usize {
    let line = position.line as usize;
    let Some(&start) = source.line_starts().get(line) else { return source.text().len() };
    let mut units = hidden_units(source, line, true);
    let before = source.text()[start..].chars().take_while(|&letter| {
        units += letter.len_utf16();
        letter != '\n' && units <= position.character as usize
    });
    start + before.map(char::len_utf8).sum::<usize>()
}
