//! From the paths and the `--env` that a user gives to the plan files of each server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::membership::{Key, Membership, Owner};
use super::{Workspace, WorkspaceError, name_of};
use crate::change::options::Options;
use crate::hive::names::normalize;
use crate::hive::version::Version;
use crate::plan::Plan;
use crate::plan::project::{Environment, Project};
use crate::plan::schedule::Schedule;
use crate::plan::scope::{Scope, SharedFile};
use crate::text::source::Source;

/// What a bare command works on in a repository with no hiveplan.yaml.
pub(super) const USUAL_FOLDER: &str = "plans";

/// One plan, and where it is from.
pub(crate) struct Chosen {
    pub plan: Plan,
    pub source: Source,
    pub scope: Scope,
    pub options: Options,
}

impl Scope {
    pub(crate) fn schedule(&self) -> Result<(&Environment, &Schedule), WorkspaceError> {
        self.environment.as_ref().zip(self.own_schedule()).ok_or(WorkspaceError::NoSchedule)
    }

    pub(crate) fn check_pruning(&self, options: &Options) -> Result<(), WorkspaceError> {
        if options.prune && !self.is_whole { Err(WorkspaceError::PruneOfPart) } else { Ok(()) }
    }
}

/// The environments that `--env a,b` names, the nearest first where several projects have one name.
fn named_environments(
    membership: &Membership<'_>,
    names: &str,
) -> Result<Vec<Vec<Key>>, WorkspaceError> {
    if membership.projects().next().is_none() {
        return Err(WorkspaceError::NoProject);
    }
    let all = membership.keys();
    let name_of = |key: &Key| &membership.environment(*key).name;
    let with_name = |name: &str| {
        all.iter().filter(|key| name_of(key).eq_ignore_ascii_case(name)).copied().collect_vec()
    };
    // A name may have a comma of its own.
    if !with_name(names).is_empty() {
        return Ok(vec![with_name(names)]);
    }
    let mut named = Vec::new();
    for name in names.split(',').map(str::trim) {
        let keys = with_name(name);
        if keys.is_empty() {
            let known = all.iter().map(name_of).unique().cloned().collect();
            return Err(WorkspaceError::NoEnvironment { name: name.to_owned(), known });
        }
        if !named.contains(&keys) {
            named.push(keys);
        }
    }
    Ok(named)
}

/// With no `--env`, a file goes with the folder in which it is named, and with the nearest hiveplan.yaml.
fn nearest(mut owners: Vec<Owner>) -> Vec<Owner> {
    if let Some(first) = owners.first().cloned()
        && first.is_named_inside
    {
        owners.retain(|owner| owner.is_named_inside && owner.key.project == first.key.project);
    }
    owners
}

impl<'f> Workspace<'f> {
    /// The hiveplan.yaml files above the plan files or, where there is none, above the current folder.
    fn membership(self, files: &[PathBuf]) -> Result<Membership<'f>, WorkspaceError> {
        let mut membership = Membership::new(self);
        membership.add_files(files)?;
        if membership.projects().next().is_none() {
            membership.add_folder(Path::new("."))?;
        }
        Ok(membership)
    }

    /// The hiveplan.yaml files that bear on the scopes' plans.
    pub(crate) fn projects_of(self, scopes: &[Scope]) -> Result<Vec<Project>, WorkspaceError> {
        let files = scopes.iter().flat_map(|scope| scope.files.clone()).collect_vec();
        Ok(self.membership(&files)?.projects().cloned().collect())
    }

    /// The environments whose plans `folder` holds. It need not exist.
    pub(super) fn environments_in(self, folder: &Path) -> Result<Vec<Environment>, WorkspaceError> {
        let mut membership = Membership::new(self);
        membership.add_folder(folder)?;
        let keys = self.both_paths(folder).into_iter().flat_map(|path| membership.holding(&path));
        Ok(keys.unique().map(|key| membership.environment(key).clone()).collect())
    }

    /// The environment alone, for a job that reads no plans.
    pub(crate) fn scope_without_plans(self, name: Option<&str>) -> Result<Scope, WorkspaceError> {
        let Some(name) = name else { return Ok(Scope::default()) };
        let membership = self.membership(&[])?;
        let named = named_environments(&membership, name)?;
        let environments = named.iter().map(|keys| membership.environment(keys[0]));
        match environments.exactly_one() {
            Ok(only) => Ok(Scope { environment: Some(only.clone()), ..Scope::default() }),
            Err(all) => {
                Err(WorkspaceError::SeveralEnvironments(all.map(|one| one.name.clone()).collect()))
            }
        }
    }

    /// The same for the one environment that there is, if none is named.
    pub(crate) fn environment_alone(self, name: Option<&str>) -> Result<Scope, WorkspaceError> {
        if name.is_some() {
            return self.scope_without_plans(name);
        }
        let membership = self.membership(&[])?;
        let keys = membership.keys().into_iter().filter(|key| key.project == 0);
        match keys.map(|key| membership.environment(key)).at_most_one() {
            Ok(only) => Ok(Scope { environment: only.cloned(), ..Scope::default() }),
            Err(all) => {
                Err(WorkspaceError::SeveralEnvironments(all.map(|one| one.name.clone()).collect()))
            }
        }
    }

    /// The one environment that there is, for a job that also works with none. A broken hiveplan.yaml has none.
    pub(crate) fn named_or_only(self, name: Option<&str>) -> Result<Scope, WorkspaceError> {
        match self.environment_alone(name) {
            Err(_) if name.is_none() => Ok(Scope::default()),
            found => found,
        }
    }

    /// The environment, with its files where those can be listed.
    pub(crate) fn environment(self, name: Option<&str>) -> Result<Scope, WorkspaceError> {
        self.one_scope(&[], name).or_else(|_| self.environment_alone(name))
    }

    /// One scope for each environment that has some of the files, and one for the files that none has.
    pub(crate) fn all_scopes(
        self,
        paths: &[PathBuf],
        names: Option<&str>,
    ) -> Result<Vec<Scope>, WorkspaceError> {
        if paths.is_empty() { self.whole_scopes(names) } else { self.scopes_at(paths, names) }
    }

    fn whole_scopes(self, names: Option<&str>) -> Result<Vec<Scope>, WorkspaceError> {
        let mut membership = self.membership(&[])?;
        let keys = match names {
            Some(names) => {
                named_environments(&membership, names)?.iter().map(|keys| keys[0]).collect_vec()
            }
            None if membership.projects().next().is_some() => {
                membership.keys().into_iter().filter(|key| key.project == 0).collect()
            }
            None if self.files.is_folder(Path::new(USUAL_FOLDER)) => {
                return self.scopes_at(&[USUAL_FOLDER.into()], None);
            }
            None => return Err(WorkspaceError::NothingNamed),
        };
        let mut chosen = Vec::new();
        for key in keys {
            let files = self.plan_paths(&[membership.environment(key).folder().to_owned()])?;
            membership.add_files(&files)?;
            chosen.push((key, files));
        }
        let scope = |(key, files)| self.scope_of(&membership, key, files, names);
        chosen.into_iter().map(scope).collect()
    }

    fn scopes_at(
        self,
        paths: &[PathBuf],
        names: Option<&str>,
    ) -> Result<Vec<Scope>, WorkspaceError> {
        let named = self.plans_by_any_path(paths)?;
        let mut membership = self.membership(&named)?;
        let wanted = names.map(|names| named_environments(&membership, names)).transpose()?;
        let mut owned: BTreeMap<Key, Vec<PathBuf>> = BTreeMap::new();
        let mut loose = Vec::new();
        for file in named {
            let all = membership.owners(&file);
            let owners = match &wanted {
                Some(wanted) => {
                    let first_of = |keys: &Vec<Key>| all.iter().find(|one| keys.contains(&one.key));
                    wanted.iter().filter_map(first_of).cloned().collect()
                }
                None => nearest(all),
            };
            if owners.is_empty() {
                loose.push(file);
            }
            for owner in owners {
                owned.entry(owner.key).or_default().push(owner.path);
            }
        }
        if let (Some(file), Some(names)) = (loose.first(), names) {
            let (file, environment) = (file.clone(), names.to_owned());
            return Err(WorkspaceError::NotInEnvironment { file, environment });
        }
        // An environment may reach a file by a path below another hiveplan.yaml.
        for files in owned.values() {
            membership.add_files(files)?;
        }
        let mut scopes = Vec::new();
        for (key, files) in owned {
            scopes.push(self.scope_of(&membership, key, self.each_once(files), names)?);
        }
        if !loose.is_empty() {
            let files = self.each_once(loose);
            scopes.push(Scope {
                is_whole: paths.iter().any(|path| self.files.is_folder(path)),
                example: self.example_among(&files),
                files,
                ..Scope::default()
            });
        }
        Ok(scopes)
    }

    /// `names` is the `--env` that was given.
    fn scope_of(
        self,
        membership: &Membership<'_>,
        key: Key,
        files: Vec<PathBuf>,
        names: Option<&str>,
    ) -> Result<Scope, WorkspaceError> {
        let environment = membership.environment(key);
        let all = self.plan_paths(&[environment.folder().to_owned()])?;
        let chosen: std::collections::BTreeSet<_> =
            files.iter().map(|file| self.real(file)).collect();
        let (mut further_policies, mut shared) = (BTreeMap::new(), None);
        for file in &files {
            let further = membership.further_policies(file, key);
            if !further.is_empty() {
                further_policies.insert(name_of(file), further);
            }
            if names.is_none() && shared.is_none() {
                let owners = membership.owners(file);
                if owners.len() > 1 {
                    let name = |owner: &Owner| membership.environment(owner.key).name.clone();
                    let environments = owners.iter().map(name).collect();
                    shared = Some(SharedFile { file: file.clone(), environments });
                }
            }
        }
        Ok(Scope {
            is_whole: all.iter().all(|plan| chosen.contains(&self.real(plan))),
            environment: Some(environment.clone()),
            further_policies,
            shared,
            example: self.example_among(&files),
            files,
        })
    }

    fn example_among(self, files: &[PathBuf]) -> Option<PathBuf> {
        files.iter().find(|path| self.is_untouched_example(path)).cloned()
    }

    /// For a job that is about one server.
    pub(crate) fn one_scope(
        self,
        paths: &[PathBuf],
        name: Option<&str>,
    ) -> Result<Scope, WorkspaceError> {
        let scopes = match self.all_scopes(paths, name)?.into_iter().exactly_one() {
            Ok(only) => return Ok(only),
            Err(several) => several.collect_vec(),
        };
        let names = scopes.iter().filter_map(Scope::environment).map(str::to_owned).collect();
        match scopes.iter().find(|scope| scope.environment.is_none()) {
            Some(loose) => {
                Err(WorkspaceError::PartlyInEnvironments { file: loose.files[0].clone(), names })
            }
            None => Err(WorkspaceError::SeveralEnvironments(names)),
        }
    }

    /// The plan in a file or, in an environment, the plan with a name.
    pub(crate) fn choose(
        self,
        plan: &Path,
        environment: Option<&str>,
        hive: Option<Version>,
    ) -> Result<Chosen, WorkspaceError> {
        let exists = self.files.real_path(plan).is_some();
        let is_file = exists && !self.files.is_folder(plan);
        let is_name = environment.is_some()
            || plan.extension().is_none()
                && !exists
                && self.named_or_only(None)?.environment.is_some();
        let (scope, name) = if is_name && !is_file {
            (self.one_scope(&[], environment)?, Some(normalize(&plan.to_string_lossy())))
        } else {
            // A file that environments share is the same plan in each.
            let scopes = self.all_scopes(&[plan.to_owned()], environment)?;
            (scopes.into_iter().next().unwrap_or_default(), None)
        };
        let options = scope.complete(Options { hive, ..Options::default() });
        let sources = self.read_all(&scope.files)?;
        let plans = self.load(&sources, options.target(None)).valid()?;
        let names = plans.iter().map(|plan| plan.name.value.clone()).collect();
        let found = plans
            .into_iter()
            .zip(sources)
            .filter(|(plan, _)| name.as_ref().is_none_or(|name| *name == plan.name.value));
        let (plan, source) = found.exactly_one().map_err(|_| WorkspaceError::NotOnePlan(names))?;
        Ok(Chosen { plan, source, scope, options })
    }
}
