//! One open file as a part of its plans: their pools and triggers, also while its own text is broken.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools as _;
use serde_json::Value;

use super::cursor::Cursor;
use super::documents::Documents;
use super::vocabulary::{CLUSTER, PLAN, PROJECT};
use crate::change::options::Options;
use crate::hive::names::{join, normalize};
use crate::plan::Plan;
use crate::plan::draft::{Draft, DraftPool, Named};
use crate::plan::yaml::pool_path;
use crate::plan::{Tests, load_file};
use crate::project::workspace::{Overlay, PROJECT_FILE, Scope, Workspace};
use crate::text::source::{Source, Span};

/// Each name, and where it is declared.
#[derive(Clone, Default)]
pub(super) struct Declared {
    pub pools: BTreeMap<String, Span>,
    pub triggers: BTreeMap<String, Span>,
    /// The pool whose keys the file has, if it is included.
    pub mount: Option<String>,
}

impl Declared {
    fn add_pools(&mut self, pools: &Named<DraftPool>, above: Option<&str>) {
        for (name, pool) in pools {
            let path = join(above, &normalize(name));
            self.add_pools(&pool.pools, Some(&path));
            self.pools.entry(path).or_insert(name.span.clone());
        }
    }
}

pub(super) struct OpenFile<'a> {
    pub documents: &'a Documents,
    pub source: &'a Source,
    pub schema: &'static Value,
    /// The valid plans that it is a part of, each with its name and environment.
    pub plans: Vec<(String, Plan)>,
    /// `None` if no plan can be read.
    pub declared: Option<Declared>,
}

impl<'a> OpenFile<'a> {
    /// If the text cannot be read, it is read without the line `typed`.
    pub(super) fn new(
        documents: &'a Documents,
        source: &'a Source,
        scopes: &[Scope],
        typed: Option<usize>,
    ) -> Self {
        let path = PathBuf::from(source.name());
        let is_cluster = scopes.iter().filter_map(Scope::cluster).any(|cluster| {
            [cluster.join("cluster.yaml"), cluster]
                .iter()
                .any(|file| documents.workspace().real(file) == path)
        });
        let schema = if path.ends_with(PROJECT_FILE) {
            &*PROJECT
        } else if is_cluster {
            &*CLUSTER
        } else {
            &*PLAN
        };
        let mut file = Self { documents, source, schema, plans: Vec::new(), declared: None };
        file.read(documents.workspace(), scopes);
        if let Some(line) = typed
            .filter(|_| file.declared.is_none())
            .map(|offset| source.span(offset..offset).whole_line().range)
        {
            let text = format!(
                "{}{}{}",
                &source.text()[..line.start],
                " ".repeat(line.len()),
                &source.text()[line.end..]
            );
            let without = Overlay {
                files: &documents.files,
                texts: [(path, Source::new(source.name(), &text))].into(),
            };
            file.read(Workspace::new(&without), scopes);
        }
        file
    }

    fn read(&mut self, workspace: Workspace<'_>, scopes: &[Scope]) {
        let is_own = |path: &Path| workspace.real(path) == Path::new(self.source.name());
        let is_a_plan = scopes.iter().flat_map(Scope::files).any(is_own);
        let all = scopes.iter().flat_map(|scope| scope.files.clone()).collect_vec();
        let readers = (!is_a_plan).then(|| workspace.readers(&all).ok()).flatten();
        let reads_it = |path: &&Path| match &readers {
            Some(readers) => {
                readers.of(Path::new(self.source.name())).iter().any(|reader| reader == path)
            }
            None => is_own(path),
        };
        let plans = scopes
            .iter()
            .flat_map(|scope| scope.files().filter(reads_it).map(move |path| (scope, path)))
            .collect_vec();
        for (scope, path) in plans {
            let Ok(source) = workspace.open(path) else { continue };
            let target = scope.complete(Options::default()).target(None);
            let file = load_file(&source, &|base| workspace.open(base), target, Tests::Kept);
            let (Some(draft), plan) = (file.draft, file.plan) else { continue };
            self.declare(&draft, workspace);
            let place = scope
                .environment()
                .filter(|_| scopes.len() > 1)
                .map(|name| format!(" in {name}"))
                .unwrap_or_default();
            self.plans.extend(plan.map(|plan| (format!("{}{place}", plan.name.value), plan)));
        }
    }

    fn declare(&mut self, draft: &Draft, workspace: Workspace<'_>) {
        let declared = self.declared.get_or_insert_default();
        declared.add_pools(&draft.pools, None);
        for (name, _) in &draft.triggers {
            declared.triggers.entry(normalize(name)).or_insert(name.span.clone());
        }
        let mut included = draft.included.iter();
        let mount = included
            .find(|(file, _)| workspace.real(Path::new(file)) == Path::new(self.source.name()));
        declared.mount = declared.mount.take().or(mount.map(|(_, pool)| pool.clone()));
    }

    pub(super) fn mount(&self) -> Option<&str> {
        self.declared.as_ref()?.mount.as_deref()
    }

    /// With its keys counted from the top of the plan.
    pub(super) fn cursor(&self, offset: usize) -> Cursor {
        let mut cursor = Cursor::at(self.source, offset);
        cursor.keys.splice(..0, pool_path(self.mount().unwrap_or_default(), &[]));
        cursor
    }
}
