//! The plans that `factor` may rewrite, and the proof that a new text of one says the same.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::shorthand::shorten;
use crate::hive::version::Target;
use crate::plan::draft::Notes;
use crate::plan::yaml::{PlanFile, pool_path, read_plan_file};
use crate::plan::{Plan, Tests, load_file};
use crate::project::workspace::{Edit, Readers, Workspace, WorkspaceError};
use crate::text::diagnostic::Open;
use crate::text::source::Source;

/// A plan that stands alone in its file, and that no other reads.
pub(super) struct Standalone {
    pub source: Source,
    /// With links followed.
    pub folder: PathBuf,
    target: Option<Target>,
    pub plan: Plan,
    /// In shorthand.
    pub file: PlanFile,
}

/// The plans that stand alone, and a note on each of the others.
pub(super) fn standalone_plans(
    workspace: Workspace<'_>,
    paths: &[PathBuf],
    targets: Vec<Option<Target>>,
    readers: &Readers<'_>,
) -> Result<(Vec<Standalone>, Vec<String>), WorkspaceError> {
    let (mut plans, mut notes) = (Vec::new(), Vec::new());
    for (path, target, source) in itertools::izip!(paths, targets, workspace.read_all(paths)?) {
        let plan = load_file(&source, &|base| workspace.open(base), target, Tests::Kept).valid()?;
        let mut file = read_plan_file(&source).map_err(|finding| vec![finding])?;
        let real = workspace.real(path);
        let includes =
            plan.pools.keys().any(|pool| file.lines.contains_key(&pool_path(pool, &["include"])));
        let mut leave_alone =
            |reason: &str| notes.push(format!("{} is left alone, as {reason}", path.display()));
        if plan.depth > 0 || includes {
            leave_alone("it is made of several files already");
        } else if workspace.place(path).as_ref() != Some(&real) {
            leave_alone("it is a link");
        } else if readers.of(path).len() > 1 {
            leave_alone("another plan reads it");
        } else {
            shorten(&mut file, &plan);
            let folder = real.parent().map(Path::to_owned).unwrap_or_default();
            plans.push(Standalone { source, folder, target, plan, file });
        }
    }
    Ok((plans, notes))
}

impl Standalone {
    /// The file with another text, if that means the same in all that a plan file can say.
    pub(super) fn as_text(&self, text: &str, open: Open<'_>) -> Option<Edit> {
        let name = self.folder.join(Path::new(self.source.name()).file_name()?);
        let source = Source::new(name.display().to_string(), text);
        let then = load_file(&source, open, self.target, Tests::Kept).plan?;
        if !is_alike(&self.plan, &then) {
            return None;
        }
        Some(Edit::new(self.source.clone(), self.source.rewritten(text)))
    }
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
