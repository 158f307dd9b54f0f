//! Messages, URIs and positions as the protocol has them.

use std::io::{self, BufRead, Read as _};
use std::path::{Path, PathBuf};

use lsp_types::{Position, Range};
use serde::Deserialize;
use url::Url;

use crate::text::diagnostic::MAX_FILE_BYTES;
use crate::text::source::{Source, Span};

const MAX_HEADER_BYTES: u64 = 4096;
const LENGTH: &str = "content-length:";

/// The parameters of any message about a document. lsp-types refuses a URI with an unescaped `[` or `é`,
/// which editors send.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params<More = ()> {
    pub text_document: Document,
    #[serde(flatten)]
    pub more: More,
}

#[derive(Deserialize)]
pub(super) struct Document {
    pub uri: String,
    /// Only `didOpen` has it.
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct AtPosition {
    pub position: Position,
}

#[derive(Deserialize)]
pub(super) struct InRange {
    pub range: Range,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Changes {
    pub content_changes: Vec<lsp_types::TextDocumentContentChangeEvent>,
}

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
        } else if line.trim().is_empty()
            && let Some(length) = length
        {
            let mut body = Vec::new();
            input.take(length as u64).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
}

pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    let url = Url::parse(uri).ok()?;
    if url.scheme() == "file" { url.to_file_path().ok() } else { None }
}

pub(super) fn uri_of(path: &Path) -> Option<String> {
    Url::from_file_path(path).ok().map(String::from)
}

/// A source drops the byte-order mark, which an editor that sends it counts as a column.
fn dropped_columns(sent: &Source, line: u32) -> u32 {
    u32::from(line == 0 && sent.saved_text().starts_with('\u{feff}'))
}

/// `sent` is the text that the editor has sent of the span's file, if that is open.
pub(super) fn range_of(span: &Span, sent: Option<&Source>) -> Range {
    let [start, end] = [span.clone(), span.end()].map(|at| {
        let (line, column) = at.utf16_position();
        Position::new(line, column + sent.map_or(0, |sent| dropped_columns(sent, line)))
    });
    Range { start, end }
}

pub(super) fn offset_of(sent: &Source, Position { line, character }: Position) -> usize {
    sent.offset_at_utf16(line, character.saturating_sub(dropped_columns(sent, line)))
}
