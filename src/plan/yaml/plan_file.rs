//! A plan file as a flat list of keys with their comments, and its text.

use indexmap::IndexMap;
use itertools::Itertools as _;

use super::emit::{WIDTH, Yaml, entry, quote};
use super::pools::POOL;
use super::read::PLAN;
use crate::text::printable;

/// Keys in lower case. An entry of `mappings` or `tests` is known by its text, and `weight` as `fraction`.
pub(crate) type KeyPath = Vec<String>;

pub(super) const LISTS: [&str; 2] = ["mappings", "tests"];

/// The path of a pool, and of `keys` in it.
pub(crate) fn pool_path(pool: &str, keys: &[&str]) -> KeyPath {
    let levels = pool.split('.').filter(|name| !name.is_empty()).flat_map(|name| ["pools", name]);
    levels.chain(keys.iter().copied()).map(str::to_owned).collect()
}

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
    pub lines: IndexMap<KeyPath, PlanLine>,
    pub footer: Vec<String>,
}

#[derive(Default)]
struct Branch<'a> {
    line: Option<&'a PlanLine>,
    below: IndexMap<&'a str, Branch<'a>>,
}

impl PlanFile {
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

    pub(crate) fn text(&self) -> String {
        let mut root = Branch::default();
        for (path, line) in &self.lines {
            path.iter().fold(&mut root, |branch, key| branch.below.entry(key).or_default()).line =
                Some(line);
        }
        root.below.sort_by_key(|key, _| PLAN.keys().position(|known| known == *key));
        let mut out = self.header.iter().map(|line| format!("{line}\n")).join("");
        for (index, (key, branch)) in root.below.iter_mut().enumerate() {
            let text = branch.text(
                key,
                0,
                if LISTS.contains(key) { Role::List } else { Role::of(key, true) },
            );
            let is_section =
                text.lines().count() > 1 && branch.line.is_none_or(|line| line.value.is_none());
            out.extend([if index > 0 && is_section { "\n" } else { "" }, &text]);
        }
        let gap = if self.footer.is_empty() { "" } else { "\n" };
        out + gap + &self.footer.iter().map(|line| format!("{line}\n")).join("")
    }
}

/// What a key has below it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Pools or triggers.
    Names,
    Object,
    List,
    Entry,
}

impl Role {
    fn of(key: &str, is_in_plan: bool) -> Self {
        if key == "pools" || key == "triggers" && is_in_plan { Self::Names } else { Self::Object }
    }
}

impl Branch<'_> {
    /// With nothing but plain values below it, and no comments on those.
    fn flat(&self) -> Option<Yaml> {
        let entries = self.below.values().map(|branch| {
            let line = branch.line.filter(|line| !line.has_comments())?;
            Some((line.key.clone(), line.value.clone()?))
        });
        entries.collect::<Option<_>>().map(Yaml::Map)
    }

    fn text(&mut self, key: &str, indent: usize, role: Role) -> String {
        if role == Role::Object {
            self.below.sort_by_key(|key, _| POOL.keys().position(|known| known == *key));
        }
        let (key, margin) = (self.line.map_or(key, |line| &line.key), " ".repeat(indent));
        let value = self.line.and_then(|line| line.value.as_ref());
        let fitting = |start: &str, value: &Yaml| {
            Some(format!("{margin}{start} {}\n", value.flow()))
                .filter(|line| line.chars().count() <= WIDTH + 1)
        };
        let flat = self
            .flat()
            .filter(|_| role == Role::Object || role == Role::Names && self.below.is_empty());
        let body = match (value, flat.and_then(|flat| fitting(&format!("{}:", quote(key)), &flat)))
        {
            (Some(value), _) if role == Role::Entry => {
                fitting("-", value).unwrap_or_else(|| Yaml::List(vec![value.clone()]).block(indent))
            }
            (Some(value), _) => entry(key, value, indent),
            (None, Some(line)) => line,
            (None, None) if self.below.is_empty() => entry(
                key,
                &if role == Role::List { Yaml::List(Vec::new()) } else { Yaml::Map(Vec::new()) },
                indent,
            ),
            (None, None) => {
                let mut below = self.below.iter_mut().map(|(key, branch)| {
                    let role = match role {
                        Role::List => Role::Entry,
                        Role::Names => Role::Object,
                        _ => Role::of(key, false),
                    };
                    branch.text(key, indent + 2, role)
                });
                format!("{margin}{}:\n{}", quote(key), below.join(""))
            }
        };
        let Some(line) = self.line else { return body };
        let body = line
            .beside
            .as_ref()
            .map_or(body.clone(), |comment| body.replacen('\n', &format!("  {comment}\n"), 1));
        line.above.iter().map(|comment| format!("{margin}{comment}\n")).join("") + &body
    }
}
