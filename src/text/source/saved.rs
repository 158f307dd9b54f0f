//! A source as its file has it: with its encoding, its byte-order mark and its line endings.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::{DiffOp, TextDiff};

use super::Source;

const BOM: char = '\u{feff}';

/// That of `<?xml version="1.0" encoding="ISO-8859-1"?>`.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let (_, rest) = str::from_utf8(declaration).ok()?.split_once("encoding")?;
    let label = rest.split(['"', '\'']).nth(1)?;
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    Some(Encoding::for_label(label.as_bytes())?.output_encoding())
}

impl Source {
    /// UTF-8, unless a byte-order mark or an XML declaration says otherwise. The flag says that the bytes are not that.
    pub(crate) fn decoded(name: &str, bytes: &[u8]) -> (Self, bool) {
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let encoding = marked.or_else(|| declared_encoding(bytes)).unwrap_or(UTF_8);
        let (text, is_malformed) = encoding.decode_without_bom_handling(bytes);
        (Self::encoded_in(name.to_owned(), &text, encoding), is_malformed)
    }

    /// With the byte-order mark and the line endings that it came with.
    pub(crate) fn saved_text(&self) -> &str {
        self.0.saved.as_deref().unwrap_or(self.text())
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let units = self.saved_text().encode_utf16();
        match self.0.encoding {
            encoding if encoding == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            encoding => encoding.encode(self.saved_text()).0.into_owned(),
        }
    }

    /// The same file with another text. Each line that stays keeps its ending, and a new one gets the
    /// ending of the line above it.
    pub(crate) fn rewritten(&self, text: &str) -> Self {
        let saved = self.saved_text().trim_start_matches(BOM);
        let mut out = self.saved_text()[..self.saved_text().len() - saved.len()].to_owned();
        let mut rest = saved;
        let endings: Vec<&str> = self
            .text()
            .split_terminator('\n')
            .map_while(|line| {
                rest = &rest[line.len()..];
                let ending =
                    ["\r\n", "\n", "\r"].into_iter().find(|ending| rest.starts_with(ending))?;
                rest = &rest[ending.len()..];
                Some(ending)
            })
            .collect();
        let ending_at = |line: usize| endings.get(line).or(endings.last()).copied().unwrap_or("\n");
        if endings.iter().all(|ending| *ending == ending_at(0)) {
            out.push_str(&text.replace('\n', ending_at(0)));
        } else {
            let lines: Vec<&str> = text.split_inclusive('\n').collect();
            for operation in TextDiff::from_lines(self.text(), text).ops() {
                let old = operation.old_range();
                for (offset, line) in lines[operation.new_range()].iter().enumerate() {
                    let like = match operation {
                        DiffOp::Insert { .. } => old.start.saturating_sub(1),
                        _ => (old.start + offset).min(old.end - 1),
                    };
                    out.push_str(&line.replace('\n', ending_at(like)));
                }
            }
        }
        Self::encoded_in(self.name().to_owned(), &out, self.0.encoding)
    }
}
