//! Where in a file's keys a place is. It goes by indentation and brackets alone, so half-typed text will do.

use crate::hive::names::normalize;
use crate::text::source::{Source, Span};

pub(super) struct Cursor {
    /// The keys that lead here, in lower case. A list adds none.
    pub keys: Vec<String>,
    /// It is at the value of the last key, and not at a key below that.
    pub is_at_value: bool,
    /// What stands in that value or key before `word`.
    pub lead: String,
    /// The whole word that it is in, which may be empty.
    pub word: Span,
}

enum Nesting {
    /// With its indentation.
    Block(usize, String),
    /// With the key whose value is being written.
    Braces(Option<String>),
    Brackets,
}

#[derive(Default)]
struct KeyScanner {
    levels: Vec<Nesting>,
    /// Since the last punctuation.
    text: String,
    /// The line has had a key outside brackets.
    has_key: bool,
}

impl KeyScanner {
    fn is_in_brackets(&self) -> bool {
        !matches!(self.levels.last(), None | Some(Nesting::Block(..)))
    }

    fn close_blocks(&mut self, indent: usize) {
        while self
            .levels
            .pop_if(|level| matches!(level, Nesting::Block(own, _) if *own >= indent))
            .is_some()
        {}
    }

    /// The last line is the one with the cursor, and has no ending.
    fn line(&mut self, line: &str) {
        let (is_last, line) = (!line.ends_with('\n'), line.trim_end_matches('\n'));
        let content = line.trim_start();
        if content.starts_with('#') || content.is_empty() && !is_last {
            return;
        }
        let indent = line.len() - content.len();
        // A bracket that was never closed ends where its key's block does.
        let last_block = self.levels.iter().rposition(|level| matches!(level, Nesting::Block(..)));
        if let Some(at) = last_block
            && matches!(self.levels[at], Nesting::Block(own, _) if indent <= own)
        {
            self.levels.truncate(at + 1);
        }
        let content = match content.strip_prefix("- ") {
            Some(item) if !self.is_in_brackets() => {
                // A list may stand at the indentation of its own key.
                self.close_blocks(indent + 1);
                item.trim_start()
            }
            _ => {
                self.close_blocks(indent);
                content
            }
        };
        (self.text, self.has_key) = (String::new(), false);
        let (mut letters, mut quote) = (content.chars().peekable(), None);
        while let Some(letter) = letters.next() {
            let is_start = self.text.trim().is_empty();
            match letter {
                _ if quote == Some(letter) => quote = None,
                _ if quote.is_some() => self.text.push(letter),
                '\'' | '"' if is_start => quote = Some(letter),
                '#' if self.text.ends_with(' ') => break,
                ':' if letters.peek().map_or(!is_last, |next| *next == ' ') => {
                    self.key(line.len() - content.len());
                }
                '{' if is_start => self.levels.push(Nesting::Braces(None)),
                '[' if is_start => self.levels.push(Nesting::Brackets),
                ',' | '}' | ']' if self.is_in_brackets() => {
                    self.text.clear();
                    match (letter, self.levels.last_mut()) {
                        (',', Some(Nesting::Braces(key))) => *key = None,
                        (',', _) => {}
                        _ => drop(self.levels.pop()),
                    }
                }
                _ => self.text.push(letter),
            }
        }
    }

    fn key(&mut self, indent: usize) {
        let key = normalize(&std::mem::take(&mut self.text));
        match self.levels.last_mut() {
            Some(Nesting::Braces(own)) => *own = Some(key),
            Some(Nesting::Brackets) => {}
            _ if self.has_key => {}
            _ => {
                self.levels.push(Nesting::Block(indent, key));
                self.has_key = true;
            }
        }
    }
}

impl Cursor {
    pub(super) fn at(source: &Source, offset: usize) -> Self {
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_-./@".contains(letter);
        let (before, after) = source.text().split_at(offset);
        let start = before.trim_end_matches(is_in_word).len();
        let end = source.text().len() - after.trim_start_matches(is_in_word).len();
        let mut scanner = KeyScanner::default();
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        for line in before[..line_start].split_inclusive('\n') {
            scanner.line(line);
        }
        scanner.line(&before[line_start..start]);
        let is_at_value = match scanner.levels.last() {
            Some(Nesting::Braces(key)) => key.is_some(),
            Some(Nesting::Brackets) => true,
            _ => scanner.has_key,
        };
        let keys = scanner.levels.into_iter().filter_map(|level| match level {
            Nesting::Block(_, key) => Some(key),
            Nesting::Braces(key) => key,
            Nesting::Brackets => None,
        });
        Self {
            keys: keys.collect(),
            is_at_value,
            lead: normalize(&scanner.text),
            word: source.span(start..end),
        }
    }
}
