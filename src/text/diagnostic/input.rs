//! From a file's bytes to text, within the limits on input.

use std::path::{Path, PathBuf};

use super::{Code, Finding};
use crate::text::source::{Source, Span};

pub(crate) const MAX_FILE_BYTES: usize = 64 << 20;

/// Opens a file that another names, such as a base. The same file must always get the same name.
pub(crate) type Open<'a> = &'a (dyn Fn(&Path) -> Result<Source, Unreadable> + Sync);

/// Why a file gives no text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("cannot read {}: {}", .0.file(), .0.message())]
    NotText(Finding),
}

pub(crate) fn decode(name: &str, bytes: &[u8]) -> Result<Source, Finding> {
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("this file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Finding::new(Code::TooLarge, &Source::new(name, "").span(0..0), message));
    }
    let (source, is_malformed) = Source::decoded(name, bytes);
    if !is_malformed {
        return Ok(source);
    }
    let at = source.text().find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
    Err(Finding::new(Code::Encoding, &source.span(at..at + 1), "this is not UTF-8 text")
        .help("save the file as UTF-8"))
}

/// Refuses text with more than `limit` of the bytes that each make an object in memory.
pub(crate) fn at_most(span: &Span, limit: usize, bytes: &[u8], what: &str) -> Result<(), Finding> {
    match span.text().bytes().filter(|byte| bytes.contains(byte)).nth(limit) {
        Some(_) => Err(Finding::new(
            Code::TooLarge,
            &span.part(0..0),
            format!("this has more than {limit} {what}, which is the limit"),
        )),
        None => Ok(()),
    }
}
