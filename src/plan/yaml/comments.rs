//! Reads a plan file with its comments. The parser drops comments, so they are found between the values that it has placed.

use std::ops::Range;

use super::node::{self, Node, Value};
use super::plan_file::{KeyPath, LISTS, PlanFile};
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
struct Flattener {
    file: PlanFile,
    tokens: Vec<Token>,
}

impl Flattener {
    fn add_keys(&mut self, map: &Node, above: &[String], are_names: bool) {
        for (key, value) in map.entries() {
            let name = normalize(key);
            let is_share = !are_names
                && name == "weight"
                && above.last().is_none_or(|last| last != "pool_defaults");
            let path =
                [above, &[if is_share { "fraction".to_owned() } else { name.clone() }]].concat();
            let is_absent = matches!(value.value, Value::Null) && !are_names;
            let owner = if is_absent { above.to_vec() } else { path.clone() };
            self.tokens.push(Token { span: key.span.clone(), owner, is_inner: is_absent });
            if is_absent {
                continue;
            }
            self.file.line(path.clone()).key.clone_from(key);
            if above.is_empty() && LISTS.contains(&name.as_str()) {
                for entry in value.items() {
                    let written = as_written(entry);
                    self.add_tokens(entry, &[name.clone(), written.flow()], entry.span.line());
                    self.file.push(&name, written);
                }
            } else if matches!(value.value, Value::Map(_) | Value::Null) {
                self.add_keys(value, &path, !are_names && (name == "pools" || name == "triggers"));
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
        self.tokens.extend(node.scalar().map(|_| token(&node.span)));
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
            match self.file.lines.get_mut(&token.owner).filter(|_| next > 0) {
                Some(line) if is_beside && line.beside.is_none() => line.beside = Some(comment),
                Some(line) => line.above.push(comment),
                None => self.file.header.push(comment),
            }
        }
    }
}

pub(crate) fn read_plan_file(source: &Source) -> Result<PlanFile, Finding> {
    let mut flattener = Flattener::default();
    flattener.add_keys(&node::parse(source)?, &[], false);
    flattener.tokens.sort_by_key(|token| token.span.range.start);
    let mut end = 0;
    for next in 0..=flattener.tokens.len() {
        let all = source.text().len();
        let range = flattener.tokens.get(next).map_or(all..all, |token| token.span.range.clone());
        flattener.add_comments(source, end..range.start, next);
        end = end.max(range.end);
    }
    Ok(flattener.file)
}
