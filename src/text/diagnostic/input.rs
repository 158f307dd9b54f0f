//! From a file's bytes to text, within the limits on input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::{Code, Finding};
use crate::text::source::Source;

pub(crate) const MAX_FILE_BYTES: usize = 64 << 20;
/// In a file of JSON or XML.
pub(crate) const MAX_VALUES: usize = 1_500_000;

/// Opens a file that another names, such as a base. The same file must always get the same name.
pub(crate) type Open<'a> = &'a (dyn Fn(&Path) -> Result<Source, Unreadable> + Sync);

/// Why a file gives no text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot read {}: {}", .0.file(), .0.message())]
    NotText(Finding),
}

/// For bytes that do not go to `decode`.
#[cfg(feature = "cli")]
pub(crate) fn read_limited(input: impl Read) -> io::Result<Vec<u8>> {
    let bytes = read_past_limit(input)?;
    if bytes.len() > MAX_FILE_BYTES {
        let cause = format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(bytes)
}

/// One byte more than the limit at most, which is enough for `decode` to refuse it.
pub(crate) fn read_past_limit(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// In memory, a value of JSON can take a hundred times the room of its text. So they are counted first.
pub(crate) fn from_json<T: DeserializeOwned>(text: &[u8]) -> serde_json::Result<T> {
    let (mut values, mut is_in_string, mut bytes) = (0, false, text.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_in_string = !is_in_string,
            b',' | b'[' | b'{' if !is_in_string => values += 1,
            _ => {}
        }
    }
    if values > MAX_VALUES {
        let message = format!("it has more than {MAX_VALUES} values, which is the limit");
        return Err(serde::de::Error::custom(message));
    }
    serde_json::from_slice(text)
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
pub(crate) fn at_most(
    source: &Source,
    limit: usize,
    bytes: &[u8],
    what: &str,
) -> Result<(), Finding> {
    match source.text().bytes().filter(|byte| bytes.contains(byte)).nth(limit) {
        Some(_) => Err(Finding::new(
            Code::TooLarge,
            &source.span(0..0),
            format!("this has more than {limit} {what}, which is the limit"),
        )),
        None => Ok(()),
    }
}
