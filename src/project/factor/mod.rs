//! `factor`: plan files with less repetition, each read back to prove that it means the same. Nothing is
//! written here.

mod bases;
mod shorthand;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use crate::change::options::Options;
use crate::hive::version::Target;
use crate::plan::Plan;
use crate::plan::draft::Notes;
use crate::plan::yaml::{PlanFile, pool_path, read_plan_file};
use crate::plan::{Tests, load_file};
use crate::project::workspace::{
    Edit, MayChange, Readers, Rewrite, Scope, Workspace, WorkspaceError,
};
use crate::text::diagnostic::{Finding, Open};
use crate::text::source::Source;

#[derive(Default)]
pub(crate) struct Factoring {
    /// New bases come before the plans that need them.
    pub rewrites: Vec<Rewrite>,
    pub notes: Vec<String>,
}

/// A plan that stands alone in its file, and that no other reads.
struct Standalone {
    source: Source,
    /// With links followed.
    folder: PathBuf,
    target: Option<Target>,
    plan: Plan,
    /// In shorthand.
    file: PlanFile,
}

impl Standalone {
    /// The file with another text, if that means the same in all that a plan file can say.
    fn as_text(&self, text: &str, open: Open<'_>) -> Option<Edit> {
        let name = self.folder.join(Path::new(self.source.name()).file_name()?);
        let then =
            plan_in(&Source::new(name.display().to_string(), text), open, self.target).ok()?;
        is_alike(&self.plan, &then)
            .then(|| Edit::new(self.source.clone(), self.source.rewritten(text)))
    }
}

fn plan_in(source: &Source, open: Open<'_>, target: Option<Target>) -> Result<Plan, Vec<Finding>> {
    load_file(source, open, target, Tests::Kept).valid()
}

fn is_alike(a: &Plan, b: &Plan) -> bool {
    let remarks = |plan: &Plan| {
        let notes = |notes: &Notes| {
            (
                notes.description.clone(),
                notes.allow.iter().map(|name| name.value.clone()).collect_vec(),
            )
        };
        let pools = plan
            .pools
            .iter()
            .map(|(path, pool)| (path.clone(), (notes(&pool.notes), pool.renamed_from.clone())));
        let triggers =
            plan.triggers.iter().map(|(name, trigger)| (name.clone(), notes(&trigger.notes)));
        let names = plan.mappings.iter().flat_map(|group| {
            group.spellings.iter().map(|name| (name.clone(), group.notes.description.clone()))
        });
        let tests =
            plan.tests.iter().map(|test| format!("{:?} {:?}", test.query, test.expect.value));
        (
            (plan.name.value.clone(), plan.hive, plan.renamed_from.clone(), notes(&plan.notes)),
            (pools.collect::<BTreeMap<_, _>>(), triggers.collect::<BTreeMap<_, _>>()),
            (names.collect::<BTreeSet<_>>(), tests.collect::<BTreeSet<_>>()),
        )
    };
    a.lower() == b.lower() && remarks(a) == remarks(b)
}

/// With how often it comes. Of equally common values, the first.
fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = BTreeMap::new();
    for (position, value) in values.enumerate() {
        counts.entry(value).or_insert((0, Reverse(position))).0 += 1;
    }
    counts.into_iter().max_by_key(|(_, rank)| *rank).map(|(value, (count, _))| (value, count))
}

pub(crate) fn factor(
    workspace: Workspace<'_>,
    scopes: &[Scope],
) -> Result<Factoring, WorkspaceError> {
    let files = scopes.iter().flat_map(|scope| {
        let target = scope.complete(Options::default()).target(None);
        scope.files.iter().map(move |path| (path.clone(), target))
    });
    let (paths, targets): (Vec<_>, Vec<_>) = files.unique_by(|(path, _)| path.clone()).unzip();
    let readers = workspace.readers(&paths)?;
    let mut notes = Vec::new();
    let candidates = candidates(workspace, &paths, targets, &readers, &mut notes)?;
    let rewrites =
        readers.guard(edits(workspace, candidates), MayChange::These(&BTreeSet::new()))?;
    Ok(Factoring { rewrites, notes })
}

fn edits(workspace: Workspace<'_>, mut candidates: Vec<Standalone>) -> Vec<Edit> {
    let (mut edits, mut taken) = (Vec::new(), BTreeSet::new());
    // Those that one round leaves may make a family of their own, which a second run must not find.
    loop {
        let before = edits.len();
        for family in bases::families(&candidates).into_iter().filter(|family| family.len() > 1) {
            edits.extend(with_bases(workspace, family, &mut taken));
        }
        if edits.len() == before {
            break;
        }
        let done: BTreeSet<&str> = edits.iter().map(|edit| edit.before.name()).collect();
        candidates.retain(|candidate| !done.contains(candidate.source.name()));
    }
    for candidate in &candidates {
        let text = candidate.file.text();
        if lines(&text) < lines(candidate.source.text()) {
            edits.extend(candidate.as_text(&text, &|path| workspace.open(path)));
        }
    }
    edits
}

/// Those that are not blank.
pub(crate) fn lines(text: &str) -> usize {
    text.lines().filter(|line| !line.trim().is_empty()).count()
}

fn candidates(
    workspace: Workspace<'_>,
    paths: &[PathBuf],
    targets: Vec<Option<Target>>,
    readers: &Readers<'_>,
    notes: &mut Vec<String>,
) -> Result<Vec<Standalone>, WorkspaceError> {
    let mut candidates = Vec::new();
    for ((path, target), source) in paths.iter().zip(targets).zip(workspace.read_all(paths)?) {
        let (plan, mut file) = (
            plan_in(&source, &|base| workspace.open(base), target)?,
            read_plan_file(&source).map_err(|finding| vec![finding])?,
        );
        let real = workspace.real(path);
        let includes =
            plan.pools.keys().any(|pool| file.lines.contains_key(&pool_path(pool, &["include"])));
        let obstacle = if plan.depth > 0 || includes {
            "it is made of several files already"
        } else if workspace.place(path).as_ref() != Some(&real) {
            "it is a link"
        } else if readers.of(path).len() > 1 {
            "another plan reads it"
        } else {
            shorthand::shorten(&mut file, &plan);
            candidates.push(Standalone {
                source,
                folder: real.with_file_name("").components().collect(),
                target,
                plan,
                file,
            });
            continue;
        };
        notes.push(format!("{} is left alone, as {obstacle}", path.display()));
    }
    Ok(candidates)
}

/// A plan that would change its meaning, as by the order of pools that say `rest`, leaves the family.
fn with_bases(
    workspace: Workspace<'_>,
    mut family: Vec<&Standalone>,
    taken: &mut BTreeSet<PathBuf>,
) -> Vec<Edit> {
    while family.len() > 1 {
        let mut chosen = BTreeSet::new();
        let mut free_path = |folder: &Path, name: &str| {
            let stem = name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
            let names = std::iter::once(format!("_{stem}.yaml"))
                .chain((2..=u32::MAX).map(|number| format!("_{stem}-{number}.yaml")));
            let is_free = |path: &PathBuf| {
                workspace.files.real_path(path).is_none()
                    && !taken.contains(path)
                    && chosen.insert(path.clone())
            };
            names.map(|name| folder.join(name)).find(is_free).unwrap_or_default()
        };
        let (bases, texts) = bases::extract(&family, &mut free_path);
        let alone: usize = family.iter().map(|plan| lines(&plan.file.text())).sum();
        if bases
            .iter()
            .map(Source::text)
            .chain(texts.iter().map(String::as_str))
            .map(lines)
            .sum::<usize>()
            >= alone
        {
            break;
        }
        let by_path: BTreeMap<&Path, &Source> =
            bases.iter().map(|base| (Path::new(base.name()), base)).collect();
        let open = |path: &Path| {
            by_path
                .get(&*path_clean::clean(path))
                .map_or_else(|| workspace.open(path), |&base| Ok(base.clone()))
        };
        let rewrites =
            family.iter().zip(&texts).map(|(plan, text)| plan.as_text(text, &open)).collect_vec();
        if rewrites.iter().all(Option::is_some) {
            taken.extend(chosen);
            let created = bases.iter().map(|base| {
                workspace.edit_to(Source::new(
                    workspace.relative(Path::new(base.name())).display().to_string(),
                    base.text(),
                ))
            });
            // A plan that gains no base is left to the next round.
            let based = rewrites
                .into_iter()
                .flatten()
                .filter(|file| file.after.text().lines().any(|line| line.starts_with("extends:")));
            return created.chain(based).collect();
        }
        family = family
            .into_iter()
            .zip(rewrites)
            .filter_map(|(plan, proof)| proof.map(|_| plan))
            .collect();
    }
    Vec::new()
}
