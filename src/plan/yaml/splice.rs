//! The one editor of YAML text. It leaves all else as it is. Edits are not checked: callers read the result back.
//!
//! yamlpatch 1.33 was tried in place of this. Plans keep much in brackets, and there it refuses to add to a
//! list, and lost a pool's other keys when it replaced one. It also parses the file again for each edit.

use std::ops::Range;

use indexmap::IndexMap;

use super::emit::{Yaml, quote};
use super::node::{Node, Value};
use crate::hive::names::normalize;

/// The edits to one value and to all below it.
#[derive(Default)]
pub(super) struct Patch {
    replacement: Option<Yaml>,
    new_key: Option<String>,
    is_removed: bool,
    below: IndexMap<String, Patch>,
    pushed: Vec<Yaml>,
}

impl Patch {
    fn at(&mut self, path: &[String]) -> &mut Self {
        path.iter().fold(self, |patch, key| patch.below.entry(key.clone()).or_default())
    }

    /// Creates the maps on the way.
    pub(super) fn set(&mut self, path: &[String], value: Yaml) {
        self.at(path).replacement = Some(value);
    }

    /// Gives an entry that exists another key and value. Its place and its comments stay.
    pub(super) fn replace_entry(&mut self, path: &[String], key: &str, value: Yaml) {
        let patch = self.at(path);
        patch.new_key = Some(key.to_owned());
        patch.replacement = Some(value);
    }

    /// Also removes the maps and lists that this leaves empty.
    pub(super) fn remove(&mut self, path: &[String]) {
        self.at(path).is_removed = true;
    }

    /// Creates the list.
    pub(super) fn push(&mut self, path: &[String], item: Yaml) {
        self.at(path).pushed.push(item);
    }

    /// `root` is `text` parsed. `None` where the text cannot be edited in place, as at an alias.
    pub(super) fn apply(&self, text: &str, root: &Node) -> Option<String> {
        let mut splicer = Splicer { text, splices: Vec::new() };
        splicer.edit(root, self)?;
        splicer.splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut out, mut copied) = (String::new(), 0);
        for (range, new) in &splicer.splices {
            out.extend([text.get(copied..range.start)?, new]);
            copied = range.end;
        }
        Some(out + text.get(copied..)?)
    }

    /// The value that this makes out of nothing.
    fn value(&self) -> Option<Yaml> {
        if self.is_removed {
            return None;
        }
        let added = self.new_entries(|_| true);
        match self.replacement.clone() {
            Some(Yaml::Map(entries)) => Some(Yaml::Map([entries, added].concat())),
            Some(other) => Some(other),
            None if !self.pushed.is_empty() => Some(Yaml::List(self.pushed.clone())),
            None if !added.is_empty() => Some(Yaml::Map(added)),
            None => None,
        }
    }

    fn new_entries(&self, is_new: impl Fn(&str) -> bool) -> Vec<(String, Yaml)> {
        let new = self.below.iter().filter(|(key, _)| is_new(key));
        new.filter_map(|(key, patch)| Some((key.clone(), patch.value()?))).collect()
    }

    fn removes(&self, node: &Node) -> bool {
        let members = members(node);
        let is_emptied = self.replacement.is_none()
            && self.pushed.is_empty()
            && self.below.len() == members.len()
            && members.iter().all(|(key, member)| {
                self.below.get(key).is_some_and(|patch| patch.removes(member))
            });
        self.is_removed || is_emptied && !members.is_empty()
    }
}

/// A map's values by their keys in lower case, or a list's items.
pub(super) fn members(node: &Node) -> IndexMap<String, &Node> {
    match &node.value {
        Value::Map(entries) => entries.iter().map(|(key, value)| (normalize(key), value)).collect(),
        _ => {
            node.items().iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
    }
}

struct Splicer<'a> {
    text: &'a str,
    splices: Vec<(Range<usize>, String)>,
}

impl Splicer<'_> {
    fn edit(&mut self, node: &Node, patch: &Patch) -> Option<()> {
        let members = members(node);
        let mut removed = vec![false; members.len()];
        for (index, (key, member)) in members.iter().enumerate() {
            let Some(below) = patch.below.get(key) else { continue };
            if below.removes(member) {
                removed[index] = true;
            } else if below.replacement.is_none() && !matches!(member.value, Value::Null) {
                self.edit(member, below)?;
            } else if let Some(value) = below.value() {
                self.replace(node, index, below.new_key.as_deref(), &value)?;
            }
        }
        let entries = patch.new_entries(|key| !members.contains_key(key));
        if entries.is_empty() && patch.pushed.is_empty() && !removed.contains(&true) {
            return Some(());
        }
        let ranges = self.ranges(node)?;
        self.remove(node, &ranges, &removed)?;
        if !self.is_flow(node) {
            self.add_entries(node, &ranges, entries)?;
            return self.add_items(node, &ranges, &patch.pushed);
        }
        let added =
            if entries.is_empty() { Yaml::List(patch.pushed.clone()) } else { Yaml::Map(entries) };
        let in_brackets = added.flow();
        let inside = &in_brackets[1..in_brackets.len() - 1];
        let at = ranges.last().map_or(node.span.range.start + 1, |last| last.end);
        let comma = if removed.contains(&false) && !inside.is_empty() { ", " } else { "" };
        self.splices.push((at..at, format!("{comma}{inside}")));
        Some(())
    }

    fn is_flow(&self, node: &Node) -> bool {
        node.scalar().is_none() && self.text[node.span.range.start..].starts_with(['[', '{'])
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |before| before + 1)
    }

    fn next_line(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |length| at + length + 1)
    }

    /// From each entry's key, or each item, to the end of its value.
    fn ranges(&self, node: &Node) -> Option<Vec<Range<usize>>> {
        let mut ranges = Vec::new();
        for (key, value) in node.entries() {
            let end = self.end(value)?.max(self.after_colon(&key.span.range)?);
            ranges.push(key.span.range.start..end);
        }
        for item in node.items() {
            ranges.push(item.span.range.start..self.end(item)?);
        }
        // What comes from an anchor has its place there, out of order.
        if ranges.is_sorted_by(|a, b| a.end <= b.start) { Some(ranges) } else { None }
    }

    fn after_colon(&self, key: &Range<usize>) -> Option<usize> {
        Some(key.end + self.text[key.end..].find(':')? + 1)
    }

    fn end(&self, node: &Node) -> Option<usize> {
        let last = self.ranges(node)?.last().map(|last| last.end);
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

    fn replace(
        &mut self,
        map: &Node,
        index: usize,
        new_key: Option<&str>,
        value: &Yaml,
    ) -> Option<()> {
        let (key, old) = map.entries().get(index)?;
        let colon = self.after_colon(&key.span.range)?;
        let is_from_anchor = !matches!(old.value, Value::Null) && old.span.range.start < colon;
        if is_from_anchor {
            return None;
        }
        if let Some(new_key) = new_key {
            let was_quoted = key.span.text().starts_with('"');
            let text = if was_quoted { format!("\"{new_key}\"") } else { quote(new_key) };
            self.splices.push((key.span.range.clone(), text));
        }
        self.splices.push((colon..self.end(old)?.max(colon), format!(" {}", value.flow())));
        Some(())
    }

    fn add_entries(
        &mut self,
        map: &Node,
        ranges: &[Range<usize>],
        added: Vec<(String, Yaml)>,
    ) -> Option<()> {
        if added.is_empty() {
            return Some(());
        }
        let Value::Map(entries) = &map.value else { return None };
        // A short value joins the short ones at the top, and a pool on one line gets its like.
        let last_short =
            entries.iter().take_while(|(_, value)| value.scalar().is_some()).count().checked_sub(1);
        let is_among_flow_maps = entries
            .iter()
            .all(|(_, value)| matches!(value.value, Value::Map(_)) && self.is_flow(value));
        let indent = ranges.first()?.start - self.line_start(ranges.first()?.start);
        for (name, value) in added {
            let is_short = value.inline(0).is_some();
            let after = match last_short {
                Some(last) if is_short => last,
                _ => ranges.len() - 1,
            };
            let value = if is_among_flow_maps { Yaml::Scalar(value.flow()) } else { value };
            let gap = if indent == 0 && !is_short { "\n" } else { "" };
            self.add_lines(
                ranges[after].end,
                &format!("{gap}{}", Yaml::Map(vec![(name, value)]).block(indent)),
            );
        }
        Some(())
    }

    fn add_items(&mut self, list: &Node, ranges: &[Range<usize>], added: &[Yaml]) -> Option<()> {
        for item in added {
            let (last, is_flow) = (ranges.last()?, self.is_flow(list.items().last()?));
            let dash = self.text[..last.start].rfind('-')?;
            let item = if is_flow { Yaml::Scalar(item.flow()) } else { item.clone() };
            self.add_lines(last.end, &Yaml::List(vec![item]).block(dash - self.line_start(dash)));
        }
        Some(())
    }

    fn add_lines(&mut self, after: usize, lines: &str) {
        let at = self.next_line(after);
        let lines = if self.text[..at].ends_with('\n') {
            lines.to_owned()
        } else {
            format!("\n{}", lines.trim_end())
        };
        self.splices.push((at..at, lines));
    }

    fn remove(&mut self, parent: &Node, ranges: &[Range<usize>], removed: &[bool]) -> Option<()> {
        let mut at = 0;
        while let Some(first) = (at..ranges.len()).find(|&index| removed[index]) {
            let has_dash = !self.is_flow(parent) && matches!(parent.value, Value::List(_));
            let start = if has_dash {
                self.text[..ranges[first].start].rfind('-')?
            } else {
                ranges[first].start
            };
            if !self.is_flow(parent) && self.text[self.line_start(start)..start].trim().is_empty() {
                self.splices.push((
                    self.line_start(start)..self.next_line(ranges[first].end),
                    String::new(),
                ));
                at = first + 1;
                continue;
            }
            // On a shared line, a run of members goes together with the commas after it, or else before it.
            at = (first..ranges.len()).find(|&index| !removed[index]).unwrap_or(ranges.len());
            let (range, touched) = match (ranges.get(at), first.checked_sub(1)) {
                (Some(next), _) => (start..next.start, &ranges[first..=at]),
                (None, Some(previous)) => {
                    (ranges[previous].end..ranges[at - 1].end, &ranges[previous..])
                }
                (None, None) => (start..ranges[at - 1].end, ranges),
            };
            // A comment between two members may be about the one that stays.
            if touched.windows(2).any(|pair| self.text[pair[0].end..pair[1].start].contains('#')) {
                return None;
            }
            self.splices.push((range, String::new()));
        }
        Some(())
    }
}
