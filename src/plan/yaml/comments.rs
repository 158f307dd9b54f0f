//! Reads a plan file with its comments. The parser drops comments, so they are found between the values that it has placed.

use std::ops::Range;

use super::key_path::{KeyPath, below};
use super::node::{self, Node, Value};
use super::plan_file::{LISTS, PlanFile};
use super::write::as_written;
use crate::hive::names::normalize;
use crate::text::diagnostic::Finding;
use crate::text::source::{Source, Span};

/// A key or a value in the text, and the line of the file that it is a part of.
struct Token {
    span: Span,
    owner: KeyPath,
    /// It is inside a list or an entry, and so will not keep a line of its own.
    is_inner: bool,
}

#[derive(Default)]
struct LineReader {
    file: PlanFile,
    tokens: Vec<Token>,
}

/// What the keys of a map are.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    /// Of pools or of triggers.
    Names,
    Fields,
}

impl LineReader {
    fn add_keys(&mut self, map: &Node, above: &[String], keys: Keys) {
        for (key, value) in map.entries() {
            let name = normalize(key);
            let span = key.span.clone();
            // A blank field counts as absent, so its comments go to the key above.
            if keys == Keys::Fields && matches!(value.value, Value::Null) {
                self.tokens.push(Token { span, owner: above.to_vec(), is_inner: true });
                continue;
            }
            let is_default = above.last().is_some_and(|last| last == "pool_defaults");
            let is_weight = keys == Keys::Fields && name == "weight" && !is_default;
            let path = below(above, if is_weight { "fraction" } else { &name });
            self.tokens.push(Token { span, owner: path.clone(), is_inner: false });
            self.file.line(path.clone()).key.clone_from(key);
            if above.is_empty() && LISTS.contains(&name.as_str()) {
                for entry in value.items() {
                    let written = as_written(entry);
                    self.add_tokens(entry, &[name.clone(), written.flow()], entry.span.line());
                    self.file.push(&name, written);
                }
            } else if matches!(value.value, Value::Map(_) | Value::Null) {
                let inner = match (keys, name.as_str()) {
                    (Keys::Fields, "pools" | "triggers") => Keys::Names,
                    _ => Keys::Fields,
                };
                self.add_keys(value, &path, inner);
            } else {
                self.add_tokens(value, &path, key.span.line());
                self.file.set(path, as_written(value));
            }
        }
    }

    fn add_tokens(&mut self, node: &Node, owner: &[String], first_line: usize) {
        let token = |span: &Span| Token {
            // A block scalar reaches up to whatever follows it.
            span: span.part(0..span.text().trim_end().len()),
            owner: owner.to_vec(),
            is_inner: span.line() != first_line,
        };
        if node.scalar().is_some() {
            self.tokens.push(token(&node.span));
        }
        for (key, value) in node.entries() {
            self.tokens.push(token(&key.span));
            self.add_tokens(value, owner, first_line);
        }
        node.items().iter().for_each(|item| self.add_tokens(item, owner, first_line));
    }

    /// Between two tokens there is only punctuation, so every `#` there starts a comment.
    fn add_comments(&mut self, source: &Source, gap: Range<usize>, next: usize) {
        let mut start = gap.start;
        while let Some(offset) = source.text().get(start..gap.end).and_then(|rest| rest.find('#')) {
            let line = source.span(start + offset..start + offset).whole_line();
            let comment = source.text()[start + offset..line.range.end].trim_end().to_owned();
            start = line.range.end;
            let first_on_line =
                self.tokens.partition_point(|token| token.span.range.end <= line.range.start);
            let is_beside = first_on_line < next;
            let Some(token) = self.tokens.get(if is_beside { first_on_line } else { next }) else {
                self.file.footer.push(comment);
                continue;
            };
            let comment = if token.is_inner {
                format!("{comment} ({})", token.span.text().lines().next().unwrap_or_default())
            } else {
                comment
            };
            match self.file.lines.get_mut(&token.owner) {
                _ if next == 0 => self.file.header.push(comment),
                Some(line) if is_beside && line.beside.is_none() => line.beside = Some(comment),
                Some(line) => line.above.push(comment),
                None => self.file.header.push(comment),
            }
        }
    }
}

pub(crate) fn read_plan_file(source: &Source) -> Result<PlanFile, Finding> {
    let mut reader = LineReader::default();
    reader.add_keys(&node::parse(source)?, &[], Keys::Fields);
    reader.tokens.sort_by_key(|token| token.span.range.start);
    let mut end = 0;
    for next in 0..=reader.tokens.len() {
        let all = source.text().len();
        let range = reader.tokens.get(next).map_or(all..all, |token| token.span.range.clone());
        reader.add_comments(source, end..range.start, next);
        end = end.max(range.end);
    }
    Ok(reader.file)
}
