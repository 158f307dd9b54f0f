//! One open file as a part of its plans: their pools and triggers, also while its own text is broken.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools as _;

use super::cursor::Cursor;
use super::vocabulary::SchemaKind;
use crate::change::options::Options;
use crate::hive::names::{join, normalize};
use crate::plan::draft::{Draft, DraftPool, Named};
use crate::plan::yaml::pool_path;
use crate::plan::{Plan, Tests, load_file};
use crate::project::workspace::{Overlay, PROJECT_FILE, Scope, Workspace};
use crate::text::diagnostic::Finding;
use crate::text::source::{Source, Span};

/// Each name, and where it is declared.
#[derive(Clone, Default)]
pub(super) struct Declared {
    pub pools: BTreeMap<String, Span>,
    pub triggers: BTreeMap<String, Span>,
    /// The pool whose keys the file has, if it is included.
    pub including_pool: Option<String>,
}

impl Declared {
    fn add_pools(&mut self, pools: &Named<DraftPool>, above: Option<&str>) {
        for (name, pool) in pools {
            let path = join(above, &normalize(name));
            self.add_pools(&pool.pools, Some(&path));
            self.pools.entry(path).or_insert(name.span.clone());
        }
    }

    fn add(&mut self, draft: &Draft, workspace: Workspace<'_>, file: &Path) {
        self.add_pools(&draft.pools, None);
        for (name, _) in &draft.triggers {
            self.triggers.entry(normalize(name)).or_insert(name.span.clone());
        }
        for (included, pool) in &draft.included {
            if self.including_pool.is_none() && workspace.real(Path::new(included)) == file {
                self.including_pool = Some(pool.clone());
            }
        }
    }
}

pub(crate) struct OpenFile<'a> {
    pub(super) files: Overlay<'a>,
    pub(super) source: &'a Source,
    pub(super) kind: SchemaKind,
    pub(super) findings: &'a [Finding],
    /// The valid plans that it is a part of, each with its name and environment.
    pub(super) plans: Vec<(String, Plan)>,
    pub(super) declared: &'a Declared,
}

impl<'a> OpenFile<'a> {
    /// If the text cannot be read, it is read without the line of the `cursor`. If that fails too, `declared`
    /// stays as it is.
    pub(super) fn new(
        files: Overlay<'a>,
        source: &'a Source,
        scopes: &[Scope],
        findings: &'a [Finding],
        cursor: Option<usize>,
        declared: &'a mut Declared,
    ) -> Self {
        let (workspace, file) = (Workspace::new(&files), Path::new(source.name()));
        let mut clusters = scopes.iter().filter_map(Scope::cluster);
        let kind = if file.ends_with(PROJECT_FILE) {
            SchemaKind::Project
        } else if clusters.any(|cluster| workspace.is_cluster_file(file, &cluster)) {
            SchemaKind::Cluster
        } else {
            SchemaKind::Plan
        };
        let (mut plans, mut names) = read_plans(workspace, file, scopes);
        if let (None, Some(offset)) = (&names, cursor) {
            let line = source.span(offset..offset).whole_line().range;
            let mut text = source.text().to_owned();
            text.replace_range(line.clone(), &" ".repeat(line.len()));
            let texts = [(file.to_owned(), Source::new(source.name(), &text))].into();
            (plans, names) =
                read_plans(Workspace::new(&Overlay { files: &files, texts }), file, scopes);
        }
        if let Some(names) = names {
            *declared = names;
        }
        Self { files, source, kind, findings, plans, declared }
    }

    pub(super) fn including_pool(&self) -> Option<&str> {
        self.declared.including_pool.as_deref()
    }

    /// With its keys counted from the top of the plan.
    pub(super) fn cursor(&self, offset: usize) -> Cursor {
        let mut cursor = Cursor::at(self.source, offset);
        cursor.keys.splice(..0, pool_path(self.including_pool().unwrap_or_default(), &[]));
        cursor
    }
}

/// The valid plans that `file` is a part of, and the names in all of them. There are none if no plan can be read.
fn read_plans(
    workspace: Workspace<'_>,
    file: &Path,
    scopes: &[Scope],
) -> (Vec<(String, Plan)>, Option<Declared>) {
    let all = scopes.iter().flat_map(|scope| scope.files.clone()).collect_vec();
    let mut own = all.iter().filter(|plan| workspace.real(plan) == file).cloned().collect_vec();
    if own.is_empty() {
        own = workspace.readers(&all).of(file).to_vec();
    }
    let (mut plans, mut declared) = (Vec::new(), None::<Declared>);
    for scope in scopes {
        let target = scope.complete(Options::default()).target(None);
        for path in scope.files.iter().filter(|path| own.contains(path)) {
            let Ok(source) = workspace.open(path) else { continue };
            let loaded = load_file(&source, &|base| workspace.open(base), target, Tests::Kept);
            if let Some(draft) = &loaded.draft {
                declared.get_or_insert_default().add(draft, workspace, file);
            }
            let Some(plan) = loaded.plan else { continue };
            let label = match scope.environment() {
                Some(name) if scopes.len() > 1 => format!("{} in {name}", plan.name.value),
                _ => plan.name.value.clone(),
            };
            plans.push((label, plan));
        }
    }
    (plans, declared)
}
