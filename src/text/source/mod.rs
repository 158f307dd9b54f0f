//! Named text, and places in it.

mod saved;

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use encoding_rs::Encoding;

/// The text of one input, with the name that messages call it by. Cheap to clone.
#[derive(Clone)]
pub struct Source(Arc<Contents>);

struct Contents {
    name: String,
    text: String,
    /// The text as it came, if that had a byte-order mark or other line endings.
    saved: Option<String>,
    encoding: &'static Encoding,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters come before each block of bytes, so that a column on a long line is quick to find.
    characters_before: OnceLock<Vec<usize>>,
}

const BLOCK_BYTES: usize = 1024;

/// In UTF-8, every byte of a character but the first starts with the bits 10.
fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

impl Source {
    /// Wraps text. A leading byte-order mark is dropped and every line ending becomes `\n`.
    #[must_use]
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self::encoded_in(name.into(), text, encoding_rs::UTF_8)
    }

    fn encoded_in(name: String, saved: &str, encoding: &'static Encoding) -> Self {
        let text = saved.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let saved = (text != saved).then(|| saved.to_owned());
        let (line_starts, characters_before) = (OnceLock::new(), OnceLock::new());
        Self(Arc::new(Contents { name, text, saved, encoding, line_starts, characters_before }))
    }

    /// What messages call it. For a file, that is its path.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The text, with no byte-order mark and with `\n` at the end of each line.
    #[must_use]
    pub fn text(&self) -> &str {
        &self.0.text
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.text().as_bytes();
        let totals = self.0.characters_before.get_or_init(|| {
            let totals = bytes.chunks(BLOCK_BYTES).scan(0, |total, block| {
                *total += characters(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        totals[offset / BLOCK_BYTES] + characters(&bytes[offset - offset % BLOCK_BYTES..offset])
    }

    /// The span of a range of bytes, clamped to whole characters of the text.
    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        let start = self.text().floor_char_boundary(range.start);
        let end = self.text().ceil_char_boundary(range.end).max(start);
        Span { source: self.clone(), range: start..end }
    }

    /// The span of each line, without its ending.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Span> {
        let mut start = 0;
        self.text().split_terminator('\n').map(move |line| {
            let span = self.span(start..start + line.len());
            start += line.len() + 1;
            span
        })
    }

    pub(crate) fn line_starts(&self) -> &[usize] {
        self.0.line_starts.get_or_init(|| {
            let after_breaks = self.text().match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A stretch of one source.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub source: Source,
    pub range: Range<usize>,
}

impl Span {
    pub(crate) fn text(&self) -> &str {
        &self.source.text()[self.range.clone()]
    }

    /// The first line, counted from 1.
    pub(crate) fn line(&self) -> usize {
        self.source.line_starts().partition_point(|&start| start <= self.range.start)
    }

    /// The first column in characters, counted from 1.
    pub(crate) fn column(&self) -> usize {
        self.source.characters_before(self.range.start)
            - self.source.characters_before(self.whole_line().range.start)
            + 1
    }

    /// The line that the span starts in.
    pub(crate) fn whole_line(&self) -> Self {
        let (starts, line) = (self.source.line_starts(), self.line());
        let end = starts.get(line).map_or(self.source.text().len(), |next| next - 1);
        self.source.span(starts[line - 1]..end)
    }

    /// The empty span just after it.
    pub(crate) fn end(&self) -> Self {
        self.source.span(self.range.end..self.range.end)
    }

    /// A range counted from the start of this span.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        self.source.span(self.range.start + range.start..self.range.start + range.end)
    }

    pub(crate) fn holding<T>(&self, value: T) -> Spanned<T> {
        Spanned { value, span: self.clone() }
    }
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
