//! Which plans a job is about, and the environment and the server that they belong to.

use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::{Workspace, WorkspaceError};
use crate::change::options::Options;
use crate::hive::names::normalize;
use crate::hive::version::Version;
use crate::plan::Plan;
use crate::plan::draft::Text;
use crate::plan::project::{Environment, Instance, Project};
use crate::plan::timetable::Timetable;
use crate::text::source::Source;

/// What a bare command works on in a repository with no hiveplan.yaml.
pub(super) const USUAL_FOLDER: &str = "plans";

/// The plan files for one server.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub(crate) files: Vec<PathBuf>,
    /// No plan of that server is left out.
    pub(crate) is_whole: bool,
    pub(crate) environment: Option<Environment>,
}

/// One plan, and where it is from.
pub(crate) struct Chosen {
    pub plan: Plan,
    pub source: Source,
    pub scope: Scope,
    pub options: Options,
}

impl Scope {
    /// The options with what the environment says of its server. Those that are given go first.
    #[must_use]
    pub fn complete(&self, options: Options) -> Options {
        let Some(environment) = &self.environment else { return options };
        Options {
            hive: options.hive.or(environment.hive),
            namespace: options.namespace.or(environment.namespace.clone()),
            role: options.role.or(environment.role.clone()),
            schedule: environment.schedule.iter().map(|plan| plan.value.clone()).collect(),
            timetable: environment.timetable.clone(),
            policies: environment.policies.clone(),
            is_whole_environment: self.is_whole,
            ..options
        }
    }

    pub(crate) fn timetable(&self) -> Result<(&Environment, &Timetable), WorkspaceError> {
        let found = self.environment.as_ref().and_then(|own| Some((own, own.timetable.as_ref()?)));
        found.ok_or(WorkspaceError::NoTimetable)
    }

    pub(crate) fn check_pruning(&self, options: &Options) -> Result<(), WorkspaceError> {
        if options.prune && !self.is_whole { Err(WorkspaceError::PruneOfPart) } else { Ok(()) }
    }

    pub(crate) fn cluster(&self) -> Option<PathBuf> {
        Some(self.environment.as_ref()?.cluster.as_ref()?.value.clone().into())
    }

    /// The JDBC URL. An environment's plans go to no other than its own. `or` ends the message for a missing one.
    pub(crate) fn url(
        &self,
        given: Option<&str>,
        variable: &dyn Fn(&str) -> Option<String>,
        or: &'static str,
    ) -> Result<String, WorkspaceError> {
        let from = |name: &str| {
            variable(name).map(|url| url.trim().to_owned()).filter(|url| !url.is_empty())
        };
        let given = given.map(|url| url.trim().to_owned());
        let url = match self
            .environment
            .as_ref()
            .map(|own| (own.name.clone(), own.url_variables().next().cloned()))
        {
            None => given.or_else(|| from("HIVEPLAN_URL")).ok_or(WorkspaceError::NoUrl { or })?,
            Some((environment, None)) => {
                return Err(WorkspaceError::NoUrlVariable { environment, or });
            }
            Some((environment, Some(variable))) => match (from(&variable), given) {
                (Some(own), given) if given.as_ref().is_none_or(|given| *given == own) => own,
                (_, Some(given))
                    if self
                        .environment
                        .iter()
                        .flat_map(Environment::url_variables)
                        .any(|name| from(name).as_ref() == Some(&given)) =>
                {
                    given
                }
                (None, None) => return Err(WorkspaceError::UnsetUrl { environment, variable, or }),
                _ => return Err(WorkspaceError::OtherUrl { environment, variable }),
            },
        };
        if url.starts_with("jdbc:") { Ok(url) } else { Err(WorkspaceError::NotJdbc) }
    }

    /// The variable and the URL of each instance but the one at `url`.
    pub(crate) fn peers(
        &self,
        url: &str,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Vec<(String, String)>, WorkspaceError> {
        let Some(environment) = &self.environment else { return Ok(Vec::new()) };
        let peers =
            environment.instances.iter().map(|Instance { url_variable: name, .. }| match variable(
                name,
            )
            .as_deref()
            .map(str::trim)
            .unwrap_or_default()
            {
                "" => Err(WorkspaceError::UnsetUrl {
                    environment: environment.name.clone(),
                    variable: name.clone(),
                    or: ", for one of its instances",
                }),
                own if own.starts_with("jdbc:") => Ok((name.clone(), own.to_owned())),
                _ => Err(WorkspaceError::NotJdbc),
            });
        peers.filter_ok(|(_, own)| own != url).collect()
    }

    /// Each instance's name, if it has one, and its source of metrics. Those that are given replace the environment's.
    pub(crate) fn metrics_sources(
        &self,
        given: &[String],
    ) -> Vec<(Option<String>, Option<String>)> {
        let text = |source: &Option<Text>| source.as_ref().map(|text| text.value.clone());
        let listed = self.environment.iter().flat_map(|environment| &environment.instances);
        let listed =
            listed.map(|each| (Some(each.url_variable.clone()), text(&each.metrics))).collect_vec();
        match (given, &self.environment) {
            ([], _) if !listed.is_empty() => listed,
            ([], environment) => {
                vec![(None, environment.as_ref().and_then(|own| text(&own.metrics)))]
            }
            // An instance that is left out must not pass for an idle one.
            _ => given
                .iter()
                .unique()
                .map(|source| (None, Some(source.clone())))
                .pad_using(listed.len(), |_| (Some("another instance".to_owned()), None))
                .collect(),
        }
    }
}

/// All of the projects' environments, or those with a name.
fn environments<'a>(
    projects: &'a [Project],
    name: Option<&str>,
) -> Result<Vec<&'a Environment>, WorkspaceError> {
    let all = projects.iter().flat_map(|project| &project.environments);
    let Some(name) = name else { return Ok(all.collect()) };
    match projects.iter().filter_map(|project| project.find(name)).collect_vec() {
        named if !named.is_empty() => Ok(named),
        _ if projects.is_empty() => Err(WorkspaceError::NoProject),
        _ => Err(WorkspaceError::NoEnvironment {
            name: name.to_owned(),
            known: all.map(|environment| environment.name.clone()).collect(),
        }),
    }
}

impl Workspace<'_> {
    /// The environment alone, for a job that reads no plans.
    pub(crate) fn scope_without_plans(self, name: Option<&str>) -> Result<Scope, WorkspaceError> {
        if name.is_none() {
            return Ok(Scope::default());
        }
        let environment = environments(&self.projects_of(&[])?, name)?.pop().cloned();
        Ok(Scope { environment, ..Scope::default() })
    }

    /// One scope for each environment that has some of the files, and one for the files that none has.
    pub(crate) fn all_scopes(
        self,
        paths: &[PathBuf],
        name: Option<&str>,
    ) -> Result<Vec<Scope>, WorkspaceError> {
        let has_folder = paths.iter().any(|path| self.files.is_folder(path));
        let loose = |files, is_whole| Scope { files, is_whole, environment: None };
        let named = if paths.is_empty() { Vec::new() } else { self.plan_paths(paths)? };
        let projects = self.projects_of(&named)?;
        let environments = environments(&projects, name)?;
        if paths.is_empty() && projects.is_empty() {
            if !self.files.is_folder(Path::new(USUAL_FOLDER)) {
                return Err(WorkspaceError::NothingNamed);
            }
            return self.all_scopes(&[USUAL_FOLDER.into()], None);
        }
        let scope = |environment: &Environment, chosen: Option<Vec<PathBuf>>| {
            let all = self.plan_paths(&[environment.folder().to_owned()])?;
            let is_whole = chosen.as_ref().is_none_or(|chosen| chosen.len() == all.len());
            Ok(Scope {
                files: chosen.unwrap_or(all),
                is_whole,
                environment: Some(environment.clone()),
            })
        };
        if paths.is_empty() {
            return environments.into_iter().map(|environment| scope(environment, None)).collect();
        }

        // A file may be a link to one that environments share, so its folder counts.
        let (owners, mut owned, mut others) =
            (self.owners(&environments), vec![Vec::new(); environments.len()], Vec::new());
        for file in named {
            let owners = owners(file.parent().unwrap_or(&file));
            for &index in &owners {
                owned[index].push(file.clone());
            }
            others.extend(owners.is_empty().then_some(file));
        }
        if let Some((file, name)) = others.first().zip(name) {
            return Err(WorkspaceError::NotInEnvironment {
                file: file.clone(),
                environment: name.to_owned(),
            });
        }
        let owned = environments.into_iter().zip(owned).filter(|(_, files)| !files.is_empty());
        let scopes = owned.map(|(environment, files)| scope(environment, Some(files)));
        scopes.chain((!others.is_empty()).then(|| Ok(loose(others, has_folder)))).collect()
    }

    /// For a job that is about one server.
    pub(crate) fn one_scope(
        self,
        paths: &[PathBuf],
        name: Option<&str>,
    ) -> Result<Scope, WorkspaceError> {
        self.all_scopes(paths, name)?.into_iter().exactly_one().map_err(|scopes| {
            let (names, loose): (Vec<_>, Vec<_>) = scopes
                .map(|scope| scope.environment.map(|own| own.name).ok_or(scope.files))
                .partition_result();
            match loose.into_iter().flatten().next() {
                Some(file) => WorkspaceError::PartlyInEnvironments { file, names },
                None => WorkspaceError::SeveralEnvironments(names),
            }
        })
    }

    /// The plan in a file or, in an environment, the plan with a name.
    pub(crate) fn choose(
        self,
        plan: &Path,
        environment: Option<&str>,
        hive: Option<Version>,
    ) -> Result<Chosen, WorkspaceError> {
        let is_file = self.files.real_path(plan).is_some() && !self.files.is_folder(plan);
        let name = plan.to_str().filter(|_| environment.is_some() && !is_file).map(normalize);
        let paths = if name.is_some() { Vec::new() } else { vec![plan.to_owned()] };
        // A file that environments share is the same plan in each.
        let scope = self.all_scopes(&paths, environment)?.into_iter().next().unwrap_or_default();
        let (options, sources) =
            (scope.complete(Options { hive, ..Options::default() }), self.read_all(&scope.files)?);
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
