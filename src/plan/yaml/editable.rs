//! The files that may be edited to change one plan, and what lies under them.

use std::collections::BTreeMap;

use super::emit::Yaml;
use super::extends::Layers;
use super::key_path::{KeyPath, below, pool_path};
use super::node::{self, Node, Value};
use super::splice::{Patch, members};
use crate::hive::names::parent;
use crate::text::diagnostic::{Finding, Open};
use crate::text::source::Source;

/// Values by their path in the plan.
pub(super) type Index<'a> = BTreeMap<KeyPath, &'a Node>;

/// Every value that is reached through maps alone.
fn index<'a>(mount: &[String], root: &'a Node) -> Index<'a> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![(mount.to_vec(), root)]);
    while let Some((path, node)) = pending.pop() {
        if matches!(node.value, Value::Map(_)) {
            let members = members(node).into_iter();
            pending.extend(members.map(|(key, value)| (below(&path, &key), value)));
        }
        found.insert(path, node);
    }
    found
}

/// The plan's own file, or one that it includes.
struct Document {
    source: Source,
    root: Node,
    /// Where its keys are in the plan.
    mount: KeyPath,
    may_edit: bool,
}

pub(super) struct PlanDocuments {
    /// Its own file first.
    documents: Vec<Document>,
    base: Option<Node>,
    merged: Node,
    included: BTreeMap<String, String>,
}

impl PlanDocuments {
    /// `may_edit` is asked about each file that `source` includes. Bases are never edited.
    pub(super) fn read(
        source: &Source,
        open: Open<'_>,
        may_edit: &dyn Fn(&Source) -> bool,
    ) -> Result<Self, Finding> {
        let layers = Layers::of(source, open)?;
        let mut documents = vec![Document {
            source: source.clone(),
            root: node::parse(source)?,
            mount: Vec::new(),
            may_edit: true,
        }];
        for file in &layers.own_includes {
            let (root, mount) = (node::parse(&file.source)?, pool_path(&file.pool, &[]));
            let may_edit = !root.entries().is_empty() && may_edit(&file.source);
            documents.push(Document { source: file.source.clone(), root, mount, may_edit });
        }
        let (base, included) = (layers.base.clone(), layers.included.clone());
        Ok(Self { documents, base, included, merged: layers.merged()? })
    }

    pub(super) fn editor(&self) -> PlanEditor<'_> {
        let mut editor = PlanEditor {
            plan: self,
            own: Index::new(),
            base: self.base.as_ref().map(|base| index(&[], base)).unwrap_or_default(),
            merged: index(&[], &self.merged),
            holders: BTreeMap::new(),
            patches: self.documents.iter().map(|_| Patch::default()).collect(),
        };
        for (position, document) in self.documents.iter().enumerate().rev() {
            let values = index(&document.mount, &document.root);
            if document.may_edit {
                for path in values.keys() {
                    editor.holders.entry(path.clone()).or_default().push(position);
                }
                editor.own.extend(values);
            } else {
                editor.base.extend(values);
            }
        }
        editor
    }
}

/// Takes edits by their path in the plan, and makes each in the file that has that value.
pub(super) struct PlanEditor<'a> {
    plan: &'a PlanDocuments,
    /// In the files that may be edited.
    pub own: Index<'a>,
    /// In the others.
    pub base: Index<'a>,
    pub merged: Index<'a>,
    /// The documents that have each path, the uppermost last.
    holders: BTreeMap<KeyPath, Vec<usize>>,
    patches: Vec<Patch>,
}

impl PlanEditor<'_> {
    /// The uppermost file with the value. A new key goes to the innermost with its parent, but a pool's share
    /// is never its own file's to set.
    fn patch<'p>(&mut self, path: &'p [String]) -> (&mut Patch, &'p [String]) {
        let mut position = 0;
        for length in (0..=path.len()).rev() {
            let (known, rest) = path.split_at(length);
            let Some(holders) = self.holders.get(known) else { continue };
            let is_list = matches!(self.own[known].value, Value::List(_));
            let is_new_key = !is_list && rest.first().is_some_and(|key| key != "fraction");
            position = if is_new_key { holders[0] } else { holders[holders.len() - 1] };
            break;
        }
        (&mut self.patches[position], &path[self.plan.documents[position].mount.len()..])
    }

    /// Puts another key and value in the place of an entry that a file has, so that its comments stay.
    pub(super) fn replace_entry(&mut self, path: &[String], key: &str, value: Yaml) {
        let (patch, path) = self.patch(path);
        patch.replace_entry(path, key, value);
    }

    /// `None` makes the key absent.
    pub(super) fn set(&mut self, path: &[String], value: Option<Yaml>) {
        match value {
            Some(value) => {
                let (patch, path) = self.patch(path);
                patch.set(path, value);
            }
            None if self.base.contains_key(path) => self.patches[0].set(path, Yaml::plain(&"null")),
            None => self.remove(path),
        }
    }

    pub(super) fn remove(&mut self, path: &[String]) {
        let Some(holders) = self.holders.get(path) else {
            let (patch, path) = self.patch(path);
            return patch.remove(path);
        };
        for &position in holders {
            let inside = &path[self.plan.documents[position].mount.len()..];
            if !inside.is_empty() {
                self.patches[position].remove(inside);
            }
        }
    }

    pub(super) fn push(&mut self, path: &[String], value: Yaml) {
        let (patch, path) = self.patch(path);
        patch.push(path, value);
    }

    pub(super) fn is_included(&self, source: &Source) -> bool {
        self.plan.included.contains_key(source.name())
    }

    /// What the nearest `pool_defaults` above a pool says.
    pub(super) fn default(&self, pool: &str, key: &str) -> Option<&Node> {
        let above = std::iter::successors(parent(pool), |path| parent(path)).chain([""]);
        let mut paths = above.map(|holder| pool_path(holder, &["pool_defaults", key]));
        paths.find_map(|path| self.merged.get(&path).copied())
    }

    /// Each file that changes, as it was and as it is. `None` if a text cannot be edited in place.
    pub(super) fn finish(&self) -> Option<Vec<(Source, Source)>> {
        let mut edited = Vec::new();
        for (Document { source, root, .. }, patch) in self.plan.documents.iter().zip(&self.patches)
        {
            let text = patch.apply(source.text(), root)?;
            if text != source.text() {
                edited.push((source.clone(), source.rewritten(&text)));
            }
        }
        Some(edited)
    }
}
