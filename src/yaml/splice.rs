//! Edits to YAML text that leave all else as it is. They are not checked: callers read the result back.

use std::ops::Range;

use super::emit::Yaml;
use super::node::{self, Node, Value};
use crate::hive::names::normalize;
use crate::source::Source;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Key {
    Name(String),
    Index(usize),
}

pub(super) type Route = Vec<Key>;

#[derive(Debug)]
pub(super) enum Edit {
    /// Creates the maps on the way.
    Set(Route, Yaml),
    /// Also removes the maps and lists that this leaves empty.
    Remove(Route),
    /// Creates the list.
    Push(Route, Yaml),
}

pub(super) fn follow<'a>(root: &'a Node, route: &[Key]) -> Option<&'a Node> {
    route.iter().try_fold(root, |node, key| match key {
        Key::Name(name) => node.get(name),
        Key::Index(index) => node.items().get(*index),
    })
}

/// `None` where the text has a form that cannot be edited in place, such as an alias.
pub(super) fn splice(source: &Source, edit: &Edit) -> Option<Source> {
    let root = node::parse(source).ok()?;
    let file = File { text: source.text(), root: &root };
    let (range, new) = match edit {
        Edit::Set(route, value) => file.set(route, value)?,
        Edit::Remove(route) => file.remove(route)?,
        Edit::Push(route, item) => {
            match follow(&root, route).filter(|list| !list.items().is_empty()) {
                Some(list) => file.push(list, item)?,
                None => file.set(route, &Yaml::List(vec![item.clone()]))?,
            }
        }
    };
    Some(Source::new(
        source.name(),
        &[file.text.get(..range.start)?, &new, file.text.get(range.end..)?].concat(),
    ))
}

struct File<'a> {
    text: &'a str,
    root: &'a Node,
}

type Splice = Option<(Range<usize>, String)>;

impl File<'_> {
    fn is_flow(&self, node: &Node) -> bool {
        node.scalar().is_none() && self.text[node.span.range.start..].starts_with(['[', '{'])
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |before| before + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |length| at + length)
    }

    /// From each entry's key, or each item, to the end of its value.
    fn members(&self, node: &Node) -> Option<Vec<Range<usize>>> {
        let members = match &node.value {
            Value::Map(entries) => entries
                .iter()
                .map(|(key, value)| {
                    Some(
                        key.span.range.start
                            ..self.end(value)?.max(self.after_colon(&key.span.range)?),
                    )
                })
                .collect(),
            Value::List(items) => {
                items.iter().map(|item| Some(item.span.range.start..self.end(item)?)).collect()
            }
            Value::Null | Value::Scalar(_) => Some(Vec::new()),
        };
        // What comes from an anchor has its place there, out of order.
        members.filter(|members: &Vec<Range<usize>>| members.is_sorted_by(|a, b| a.end <= b.start))
    }

    fn after_colon(&self, key: &Range<usize>) -> Option<usize> {
        Some(key.end + self.text[key.end..].find(':')? + 1)
    }

    fn end(&self, node: &Node) -> Option<usize> {
        let last = self.members(node)?.last().map(|last| last.end);
        if !self.is_flow(node) {
            return Some(last.unwrap_or(node.span.range.start + node.span.text().trim_end().len()));
        }
        let mut rest = &self.text[last.unwrap_or(node.span.range.start + 1)..];
        while !rest.starts_with([']', '}']) {
            rest = if rest.starts_with('#') {
                &rest[rest.find('\n')?..]
            } else {
                rest.strip_prefix([' ', '\t', '\n', ','])?
            };
        }
        Some(self.text.len() - rest.len() + 1)
    }

    fn set(&self, route: &[Key], value: &Yaml) -> Splice {
        let (Key::Name(name), above) = route.split_last()? else { return None };
        let Some((map, Value::Map(entries))) =
            follow(self.root, above).map(|map| (map, &map.value))
        else {
            return self.set(above, &Yaml::Map(vec![(name.clone(), value.clone())]));
        };
        let Some((key, old)) = entries.iter().find(|(key, _)| normalize(key) == *name) else {
            return self.add(map, name, value);
        };
        let colon = self.after_colon(&key.span.range)?;
        let range = colon..self.end(old)?.max(colon);
        (matches!(old.value, Value::Null) || old.span.range.start >= colon)
            .then(|| (range, format!(" {}", value.flow())))
    }

    fn add(&self, map: &Node, name: &str, value: &Yaml) -> Splice {
        let (members, entry) =
            (self.members(map)?, Yaml::Map(vec![(name.to_owned(), value.clone())]));
        if self.is_flow(map) {
            let flow = entry.flow();
            return Some(self.append_in_brackets(map, &members, &flow[1..flow.len() - 1]));
        }
        // A short value joins the short ones at the top, and a pool on one line gets its like.
        let Value::Map(entries) = &map.value else { return None };
        let short = entries.iter().take_while(|(_, value)| value.scalar().is_some()).count();
        let after = if value.inline(0).is_some() && short > 0 {
            &members[short - 1]
        } else {
            members.last()?
        };
        let indent = members[0].start - self.line_start(members[0].start);
        let is_among_flow_maps = entries
            .iter()
            .all(|(_, value)| matches!(value.value, Value::Map(_)) && self.is_flow(value));
        let entry = if is_among_flow_maps {
            Yaml::Map(vec![(name.to_owned(), Yaml::Scalar(value.flow()))])
        } else {
            entry
        };
        let gap = if indent == 0 && value.inline(0).is_none() { "\n" } else { "" };
        Some(self.after_line(after.end, &format!("{gap}{}", entry.block(indent))))
    }

    fn push(&self, list: &Node, item: &Yaml) -> Splice {
        let members = self.members(list)?;
        if self.is_flow(list) {
            return Some(self.append_in_brackets(list, &members, &item.flow()));
        }
        let last = members.last()?;
        let dash = self.text[..last.start].rfind('-')?;
        let item = if self.is_flow(list.items().last()?) {
            Yaml::Scalar(item.flow())
        } else {
            item.clone()
        };
        Some(self.after_line(last.end, &Yaml::List(vec![item]).block(dash - self.line_start(dash))))
    }

    fn after_line(&self, at: usize, lines: &str) -> (Range<usize>, String) {
        (self.line_end(at)..self.line_end(at), format!("\n{}", lines.trim_end()))
    }

    fn append_in_brackets(
        &self,
        node: &Node,
        members: &[Range<usize>],
        text: &str,
    ) -> (Range<usize>, String) {
        let at = members.last().map_or(node.span.range.start + 1, |last| last.end);
        let comma = if self.text[..at].ends_with(['[', '{']) { "" } else { ", " };
        (at..at, format!("{comma}{text}"))
    }

    fn remove(&self, route: &[Key]) -> Splice {
        let (key, above) = route.split_last()?;
        let parent = follow(self.root, above)?;
        let members = self.members(parent)?;
        if members.len() == 1 {
            return self.remove(above);
        }
        let at = match (key, &parent.value) {
            (Key::Name(name), Value::Map(entries)) => {
                entries.iter().position(|(key, _)| normalize(key) == *name)?
            }
            (Key::Index(index), _) => *index,
            _ => return None,
        };
        let (member, next) = (members.get(at)?, members.get(at + 1));
        let start = if matches!(key, Key::Index(_)) && !self.is_flow(parent) {
            self.text[..member.start].rfind('-')?
        } else {
            member.start
        };
        let before = &self.text[self.line_start(start)..start];
        let range = if !self.is_flow(parent) && before.trim().is_empty() {
            self.line_start(start)..(self.line_end(member.end) + 1).min(self.text.len())
        } else {
            let range = next
                .map_or_else(|| members[at - 1].end..member.end, |next| member.start..next.start);
            // A comment between two members may be about the one that stays.
            let between =
                [&self.text[range.start..member.start], &self.text[member.end..range.end]];
            between.iter().all(|text| !text.contains('#')).then_some(range)?
        };
        Some((range, String::new()))
    }
}
