//! The one writer of plan files: keys, values and comments in, text out.

use indexmap::IndexMap;
use itertools::Itertools as _;

use super::emit::{WIDTH, Yaml, entry, quote};
use super::key_path::KeyPath;
use super::pools::POOL;
use super::read::PLAN;
use crate::text::printable;

pub(super) const LISTS: [&str; 2] = ["mappings", "tests"];

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PlanLine {
    /// As it is written.
    pub key: String,
    /// `None` for a key that has others below it.
    pub value: Option<Yaml>,
    /// Comments, each from its `#` on.
    pub above: Vec<String>,
    pub beside: Option<String>,
}

impl PlanLine {
    pub(crate) fn has_comments(&self) -> bool {
        !self.above.is_empty() || self.beside.is_some()
    }

    pub(crate) fn explain(&mut self, text: &str) {
        self.above.push(PlanFile::comment(text));
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PlanFile {
    pub header: Vec<String>,
    /// An entry of `mappings` or `tests` is known by its text, and `weight` as `fraction`.
    pub lines: IndexMap<KeyPath, PlanLine>,
    pub footer: Vec<String>,
}

/// A key and those below it.
#[derive(Default)]
struct Branch<'a> {
    line: Option<&'a PlanLine>,
    below: IndexMap<&'a str, Branch<'a>>,
}

impl PlanFile {
    /// A plan whose values are written whole, in blocks.
    pub(super) fn of(plan: Yaml) -> Self {
        let mut file = Self::default();
        if let Yaml::Map(entries) = plan {
            for (key, value) in entries {
                file.set(vec![key], value);
            }
        }
        file
    }

    pub(crate) fn comment(text: &str) -> String {
        format!("# {}", printable(text)).trim_end().to_owned()
    }

    pub(crate) fn line(&mut self, path: KeyPath) -> &mut PlanLine {
        let key = path.last().cloned().unwrap_or_default();
        self.lines.entry(path).or_insert(PlanLine { key, ..PlanLine::default() })
    }

    pub(crate) fn set(&mut self, path: KeyPath, value: Yaml) -> &mut PlanLine {
        let line = self.line(path);
        line.value = Some(value);
        line
    }

    /// Adds an entry to `mappings` or `tests`.
    pub(crate) fn push(&mut self, list: &str, entry: Yaml) -> &mut PlanLine {
        self.set(vec![list.to_owned(), entry.flow()], entry)
    }

    /// With the keys in their usual order.
    pub(crate) fn text(&self) -> String {
        let mut root = self.tree();
        root.below.sort_by_key(|key, _| PLAN.keys().position(|known| known == *key));
        self.text_of(root)
    }

    /// With the keys at the top in the order in which they were set.
    pub(super) fn text_as_ordered(&self) -> String {
        self.text_of(self.tree())
    }

    fn tree(&self) -> Branch<'_> {
        let mut root = Branch::default();
        for (path, line) in &self.lines {
            let mut branch = &mut root;
            for key in path {
                branch = branch.below.entry(key).or_default();
            }
            branch.line = Some(line);
        }
        root
    }

    fn text_of(&self, mut root: Branch<'_>) -> String {
        let mut out = whole_lines(&self.header, "");
        for (index, (key, branch)) in root.below.iter_mut().enumerate() {
            let contents = match *key {
                "pools" | "triggers" => Contents::Names,
                key if LISTS.contains(&key) => Contents::List,
                _ => Contents::Object,
            };
            let text = branch.text(key, 0, contents);
            let is_section = match branch.value() {
                Some(value) => value.inline(0).is_none(),
                None => text.lines().count() > 1,
            };
            if index > 0 && is_section {
                out.push('\n');
            }
            out += &text;
        }
        if !self.footer.is_empty() {
            out.push('\n');
        }
        out + &whole_lines(&self.footer, "")
    }
}

fn whole_lines(comments: &[String], margin: &str) -> String {
    comments.iter().map(|comment| format!("{margin}{comment}\n")).join("")
}

/// `start` and the value in brackets, if that is not too wide.
fn one_line(start: &str, value: &Yaml, indent: usize) -> Option<String> {
    let line = format!("{}{start} {}", " ".repeat(indent), value.flow());
    if line.chars().count() <= WIDTH { Some(line + "\n") } else { None }
}

/// What a key has below it.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    /// Pools or triggers.
    Names,
    Object,
    List,
    /// It is no key, but an entry of a list.
    Entry,
}

impl Branch<'_> {
    fn value(&self) -> Option<&Yaml> {
        self.line?.value.as_ref()
    }

    fn text(&mut self, key: &str, indent: usize, contents: Contents) -> String {
        let Some(line) = self.line else {
            return self.text_without_comments(key, indent, contents);
        };
        let mut text = self.text_without_comments(&line.key, indent, contents);
        if let Some(comment) = &line.beside {
            text = text.replacen('\n', &format!("  {comment}\n"), 1);
        }
        whole_lines(&line.above, &" ".repeat(indent)) + &text
    }

    fn text_without_comments(&mut self, key: &str, indent: usize, contents: Contents) -> String {
        match self.value() {
            Some(value) if contents == Contents::Entry => one_line("-", value, indent)
                .unwrap_or_else(|| Yaml::List(vec![value.clone()]).block(indent)),
            Some(value) => entry(key, value, indent),
            None if !self.below.is_empty() => self.section(key, indent, contents),
            None if contents == Contents::List => entry(key, &Yaml::List(Vec::new()), indent),
            None => entry(key, &Yaml::Map(Vec::new()), indent),
        }
    }

    fn section(&mut self, key: &str, indent: usize, contents: Contents) -> String {
        let start = format!("{}:", quote(key));
        if contents == Contents::Object {
            self.below.sort_by_key(|key, _| POOL.keys().position(|known| known == *key));
            if let Some(line) = self.as_one_value().and_then(|map| one_line(&start, &map, indent)) {
                return line;
            }
        }
        let mut out = format!("{}{start}\n", " ".repeat(indent));
        for (key, branch) in &mut self.below {
            let inner = match contents {
                Contents::List => Contents::Entry,
                Contents::Object if *key == "pools" => Contents::Names,
                _ => Contents::Object,
            };
            out += &branch.text(key, indent + 2, inner);
        }
        out
    }

    /// `None` if a key below it has comments, or keys of its own.
    fn as_one_value(&self) -> Option<Yaml> {
        let mut entries = Vec::new();
        for branch in self.below.values() {
            let line = branch.line?;
            if line.has_comments() {
                return None;
            }
            entries.push((line.key.clone(), line.value.clone()?));
        }
        Some(Yaml::Map(entries))
    }
}
