//! Named text, and places in it.

mod saved;

use std::any::Any;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use encoding_rs::Encoding;
use line_index::{LineCol, LineIndex, TextSize, WideEncoding, WideLineCol};

/// The text of one input, with the name that messages call it by. Cheap to clone.
#[derive(Clone)]
pub struct Source(Arc<Contents>);

struct Contents {
    name: String,
    text: String,
    /// The text as it came, if that had a byte-order mark or other line endings.
    saved: Option<String>,
    encoding: &'static Encoding,
    /// Built when a place is first asked for.
    lines: OnceLock<LineIndex>,
    /// What a parser has made of it. It has no span, which would keep this alive for ever.
    parsed: Arc<OnceLock<Box<dyn Any + Send + Sync>>>,
}

impl Source {
    /// Wraps text. A leading byte-order mark is dropped and every line ending becomes `\n`.
    #[must_use]
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self::encoded_in(name.into(), text, encoding_rs::UTF_8)
    }

    fn encoded_in(name: String, saved: &str, encoding: &'static Encoding) -> Self {
        let text = saved.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let saved = if text == saved { None } else { Some(saved.to_owned()) };
        Self(Arc::new(Contents {
            name,
            text,
            saved,
            encoding,
            lines: OnceLock::new(),
            parsed: Arc::default(),
        }))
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

    /// The same file, reached by another path. It need not be parsed again.
    pub(crate) fn named(&self, name: String) -> Self {
        if name == self.0.name {
            return self.clone();
        }
        let Contents { text, saved, encoding, parsed, .. } = &*self.0;
        let (text, saved, parsed) = (text.clone(), saved.clone(), parsed.clone());
        Self(Arc::new(Contents { name, text, saved, encoding, lines: OnceLock::new(), parsed }))
    }

    /// What `remember` was given.
    pub(crate) fn remembered<T: Any>(&self) -> Option<&T> {
        self.0.parsed.get()?.downcast_ref()
    }

    pub(crate) fn remember(&self, parsed: impl Any + Send + Sync) {
        self.0.parsed.get_or_init(|| Box::new(parsed));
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

    fn line_index(&self) -> &LineIndex {
        self.0.lines.get_or_init(|| LineIndex::new(self.text()))
    }

    /// The line with this index, without its ending. One past the last is the end of the text.
    fn line_at(&self, index: u32) -> Span {
        let Some(range) = self.line_index().line(index) else {
            return self.span(self.text().len()..self.text().len());
        };
        let (start, line) = (usize::from(range.start()), &self.text()[range]);
        self.span(start..start + line.trim_end_matches('\n').len())
    }

    /// The reverse of [`Span::utf16_position`]. A column past the end of its line is at that end.
    pub(crate) fn offset_at_utf16(&self, line: u32, column: u32) -> usize {
        let range = self.line_at(line).range;
        let wide = WideLineCol { line, col: column };
        match self.line_index().to_utf8(WideEncoding::Utf16, wide) {
            Some(place) if (place.col as usize) < range.len() => {
                self.text().floor_char_boundary(range.start + place.col as usize)
            }
            _ => range.end,
        }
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

    fn start(&self) -> LineCol {
        let offset = TextSize::of(&self.source.text()[..self.range.start]);
        self.source.line_index().line_col(offset)
    }

    /// The line and the column of its start, counted from 0.
    fn position_in(&self, encoding: WideEncoding) -> (u32, u32) {
        let start = self.start();
        let wide = self.source.line_index().to_wide(encoding, start);
        (start.line, wide.map_or(start.col, |wide| wide.col))
    }

    /// The first line, counted from 1.
    pub(crate) fn line(&self) -> usize {
        self.start().line as usize + 1
    }

    /// The first column in characters, counted from 1.
    pub(crate) fn column(&self) -> usize {
        self.position_in(WideEncoding::Utf32).1 as usize + 1
    }

    /// The line and the column of its start as editors count them: from 0, and in UTF-16 units.
    pub(crate) fn utf16_position(&self) -> (u32, u32) {
        self.position_in(WideEncoding::Utf16)
    }

    /// The line that the span starts in.
    pub(crate) fn whole_line(&self) -> Self {
        self.source.line_at(self.start().line)
    }

    /// The empty span just after it.
    pub(crate) fn end(&self) -> Self {
        self.source.span(self.range.end..self.range.end)
    }

    /// A range counted from the start of this span.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        self.source.span(self.range.start + range.start..self.range.start + range.end)
    }

    pub(crate) fn with_value<T>(&self, value: T) -> Spanned<T> {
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
