//! The tree of YARN's queues, which both `capacity` and `import` read.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::PREFIX;
use super::capacity::QueueCapacity;
use crate::hive::names::{leaf, parent};
use crate::plan::draft::Text;
use crate::sizing::capacity::settings::Properties;
use crate::text::diagnostic::{Code, Finding};

pub(crate) const ROOT: &str = "root";
const MAX_DEPTH: usize = 40;

#[derive(Debug)]
pub(crate) struct Queue {
    /// From `root` on, in YARN's letter case.
    pub path: String,
    /// The setting that lists its children.
    pub list: Option<Text>,
    pub children: Vec<Queue>,
    written_capacity: Option<Text>,
}

impl Queue {
    /// The root queue, which has no children if the settings do not list them.
    pub(crate) fn root(properties: &Properties) -> Result<Self, Finding> {
        Self::read(ROOT.to_owned(), properties)
    }

    fn read(path: String, properties: &Properties) -> Result<Self, Finding> {
        let mut queue = Self::childless(path, properties);
        let Some(list) = properties.get(&queue.key("queues")) else { return Ok(queue) };
        let names: IndexSet<&str> =
            list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
        for name in names {
            if name.contains('.') || queue.path.split('.').count() > MAX_DEPTH {
                let message =
                    format!("a queue's name has no dot, and queues nest {MAX_DEPTH} deep at most");
                return Err(Finding::new(Code::InvalidQueues, &list.span, message));
            }
            queue.children.push(Self::read(format!("{}.{name}", queue.path), properties)?);
        }
        queue.list = Some(list.clone());
        Ok(queue)
    }

    fn childless(path: String, properties: &Properties) -> Self {
        let capacity = properties.get(&format!("{PREFIX}{path}.capacity"));
        let written_capacity = capacity.filter(|text| !text.is_empty()).cloned();
        Self { path, list: None, children: Vec::new(), written_capacity }
    }

    /// For a few settings with no list of queues: a tree of those that have a capacity. It may lack others.
    pub(super) fn root_of_capacities(properties: &Properties) -> Self {
        let mut children: BTreeMap<&str, IndexSet<&str>> = BTreeMap::new();
        for key in properties.keys().filter(|key| !key.contains("node-labels")) {
            let path = key.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(".capacity"));
            let Some(mut path) = path else { continue };
            if path.split('.').count() <= MAX_DEPTH {
                while let Some(above) = parent(path) {
                    children.entry(above).or_default().insert(path);
                    path = above;
                }
            }
        }
        Self::with_children(ROOT, &children, properties)
    }

    fn with_children(
        path: &str,
        children: &BTreeMap<&str, IndexSet<&str>>,
        properties: &Properties,
    ) -> Self {
        let own = children.get(path).into_iter().flatten();
        Self {
            children: own.map(|child| Self::with_children(child, children, properties)).collect(),
            ..Self::childless(path.to_owned(), properties)
        }
    }

    /// The full name of one of its settings.
    pub(crate) fn key(&self, setting: &str) -> String {
        format!("{PREFIX}{}.{setting}", self.path)
    }

    pub(crate) fn name(&self) -> &str {
        leaf(&self.path)
    }

    pub(crate) fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    pub(crate) fn written_capacity(&self) -> Option<&Text> {
        self.written_capacity.as_ref()
    }

    /// The error is the text that is no capacity.
    pub(crate) fn capacity(&self) -> Result<QueueCapacity, &Text> {
        match &self.written_capacity {
            Some(text) => QueueCapacity::parse(text).ok_or(text),
            None => Ok(QueueCapacity::ZERO),
        }
    }

    /// Itself and all below it, each before its children.
    pub(crate) fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }

    /// The queues that a name may mean: by the whole path or its last part, and leaves before parents.
    pub(super) fn named(&self, name: &str) -> Vec<&Self> {
        let mut found = self.all();
        found.retain(|queue| queue.path == name || queue.name() == name);
        if found.iter().any(|queue| queue.is_leaf()) {
            found.retain(|queue| queue.is_leaf());
        }
        found
    }

    /// The queues from this one down to `queue`.
    pub(super) fn way_to(&self, queue: &Self) -> Vec<&Self> {
        let mut way = vec![self];
        for name in queue.path.split('.').skip(1) {
            way.extend(way[way.len() - 1].children.iter().find(|child| child.name() == name));
        }
        way
    }
}
