//! `extends`: the files that make up a plan, in the order in which they are laid over each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::follow::follow;
use super::include::{Included, Includer};
use super::merge::{Level, merge};
use super::node::{self, Node, Value};
use super::remap::remap;
use crate::plan::draft::Text;
use crate::text::diagnostic::{Code, Finding, Open};
use crate::text::source::Source;

const MAX_BASES: usize = 64;

/// Whether a file is only a base or an included file, and not a plan.
pub(crate) fn is_base(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"_"))
}

/// A file's own tree without `extends` and `include`, and what lies under it.
pub(super) struct Layers {
    own: Node,
    /// All its bases, and what they include, merged into one.
    pub base: Option<Node>,
    /// What it includes itself, in the shape of a plan.
    inserts: Option<Node>,
    /// The files of `inserts`.
    pub own_includes: Vec<Included>,
    /// The names of all included files, each with the path of its pool.
    pub included: BTreeMap<String, String>,
    /// Its first base.
    pub extends: Option<Text>,
    /// How many bases there are.
    pub depth: usize,
}

/// Opens each file that reading the plan would open, up to the first fault.
pub(crate) fn open_parts(source: &Source, open: Open<'_>) {
    drop(Layers::unmerged(source, open));
}

/// A base's tree after what it includes.
type Base = (Option<Node>, Node);

impl Layers {
    pub(super) fn of(source: &Source, open: Open<'_>) -> Result<Self, Finding> {
        let (mut layers, bases) = Self::unmerged(source, open)?;
        for (inserts, tree) in bases.into_iter().rev() {
            layers.base = Some(lay(layers.base, inserts, tree, &layers.included)?);
        }
        Ok(layers)
    }

    /// With no `base` yet. The uppermost of the bases comes first.
    fn unmerged(source: &Source, open: Open<'_>) -> Result<(Self, Vec<Base>), Finding> {
        let mut own = node::parse(source)?;
        let paths = take_extends(&mut own)?;
        let mut bases = Bases { open, seen: BTreeSet::new(), trees: Vec::new() };
        bases.add(&paths, &mut vec![source.name().to_owned()])?;

        // From the top down, so that a pool's `include` replaces the one that it inherits.
        let mut includer = Includer::new(open);
        let inserts = includer.inserts(&mut own)?;
        let own_includes = includer.files.clone();
        let layers =
            bases.trees.into_iter().rev().map(|mut tree| Ok((includer.inserts(&mut tree)?, tree)));
        let layers: Vec<_> = layers.collect::<Result<_, Finding>>()?;
        let included = includer
            .files
            .iter()
            .map(|file| (file.source.name().to_owned(), file.pool.clone()))
            .collect();

        let (extends, depth) = (paths.into_iter().next(), layers.len());
        Ok((Self { own, base: None, inserts, own_includes, included, extends, depth }, layers))
    }

    pub(super) fn merged(self) -> Result<Node, Finding> {
        lay(self.base, self.inserts, self.own, &self.included)
    }
}

fn lay(
    base: Option<Node>,
    inserts: Option<Node>,
    mut own: Node,
    included: &BTreeMap<String, String>,
) -> Result<Node, Finding> {
    let mut under = match (base, inserts) {
        (Some(base), Some(inserts)) => Some(merge(base, inserts, Level::Plan)?),
        (base, inserts) => base.or(inserts),
    };
    remap(under.as_mut(), &mut own, included)?;
    match under {
        Some(under) => merge(under, own, Level::Plan),
        None => Ok(own),
    }
}

/// Each base after its own bases. One that is reached twice keeps its first position.
struct Bases<'o> {
    open: Open<'o>,
    seen: BTreeSet<PathBuf>,
    trees: Vec<Node>,
}

impl Bases<'_> {
    fn add(&mut self, paths: &[Text], chain: &mut Vec<String>) -> Result<(), Finding> {
        for path in paths {
            let refuse =
                |message: String| Err(Finding::new(Code::InvalidBase, &path.span, message));
            let file = follow(path, "extends", Code::InvalidBase, self.open, chain)?;
            if self.seen.insert(path_clean::clean(file.name())) {
                if self.seen.len() > MAX_BASES {
                    return refuse(format!("a plan can have {MAX_BASES} bases, and this has more"));
                }
                let mut tree = node::parse(&file)?;
                if !matches!(tree.value, Value::Map(_)) {
                    return refuse(format!("{} has no keys of a plan", path.value));
                }
                self.add(&take_extends(&mut tree)?, chain)?;
                self.trees.push(tree);
            }
            chain.pop();
        }
        Ok(())
    }
}

fn take_extends(root: &mut Node) -> Result<Vec<Text>, Finding> {
    let refuse = |at: &crate::text::source::Span| {
        Finding::new(
            Code::InvalidBase,
            at,
            "`extends` is written once, with a file or a list of files",
        )
        .help("write `extends: [_first.yaml, _second.yaml]`")
    };
    let path = |node: &Node| {
        node.scalar()
            .map(|path| node.span.with_value(path.to_owned()))
            .ok_or_else(|| refuse(&node.span))
    };
    match &root.take("extends")[..] {
        [] | [(_, Node { value: Value::Null, .. })] => Ok(Vec::new()),
        [(_, Node { value: Value::List(paths), span })] if paths.len() > MAX_BASES => {
            Err(Finding::new(
                Code::InvalidBase,
                span,
                format!("a plan can have {MAX_BASES} bases, and this has more"),
            ))
        }
        [(_, Node { value: Value::List(paths), .. })] => paths.iter().map(path).collect(),
        [(_, only)] => Ok(vec![path(only)?]),
        [.., (key, _)] => Err(refuse(&key.span)),
    }
}
