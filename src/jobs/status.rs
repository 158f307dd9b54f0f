//! `status`: whatever can be read of the files, the server and the metrics. No failure hides the rest.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;

use super::Depth;
use super::connection::{Connection, MetricsAccess};
use super::error::{Error, ErrorCause};
use super::history::read_activity;
use super::inputs::{NamedPlans, moment_or_now, read_state};
use super::message::Tell;
use super::queries::{add_from_log, add_from_web_ui};
use super::runs::RunFolder;
use crate::change::migrate::Script;
use crate::change::options::Options;
use crate::change::run::RunOutcome;
use crate::change::status::{ClusterStatus, Sources};
use crate::connect::url::JdbcUrl;
use crate::hive::dump::Dump;
use crate::hive::metrics::{NoMetrics, Scrape};
use crate::hive::stored::{Plans, active_plan};
use crate::plan::scope::Scope;
use crate::project::workspace::{ServerVersion, Workspace, WorkspaceError};
use crate::sizing::history::Keep;

pub(crate) struct StatusJob<'a> {
    pub plans: NamedPlans<'a>,
    /// With none, the server is asked.
    pub live: &'a [PathBuf],
    pub connection: &'a Connection,
    pub metrics: &'a MetricsAccess,
    pub options: &'a Options,
    pub at: Option<&'a str>,
    /// `--check`, which needs files to compare.
    pub is_check: bool,
    pub wants_queries: bool,
    /// One log or folder for each instance, in their order.
    pub logs: &'a [PathBuf],
    pub save_to: &'a Path,
}

pub(crate) struct StatusOutcome {
    pub status: ClusterStatus,
    /// Neither the server nor any metrics or log could be asked.
    pub is_empty: bool,
    pub environment: Option<String>,
    /// Why the files or the server's plans were not read.
    pub errors: Vec<Error>,
    /// Why the metrics of some instances were not read.
    pub unread_metrics: Vec<String>,
}

impl StatusJob<'_> {
    /// The environments of `--env a,b`, if it names several and nothing else is about one cluster only.
    pub(crate) fn several_environments(&self, workspace: Workspace<'_>) -> Vec<String> {
        let NamedPlans { paths, environment } = self.plans;
        if environment.is_none()
            || !self.live.is_empty()
            || !self.metrics.sources.is_empty()
            || !self.logs.is_empty()
        {
            return Vec::new();
        }
        match workspace.all_scopes(paths, environment) {
            Ok(scopes) if scopes.len() > 1 => {
                scopes.iter().filter_map(Scope::environment).map(str::to_owned).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn run(
        &self,
        workspace: Workspace<'_>,
        tell: Tell<'_>,
    ) -> Result<StatusOutcome, Error> {
        let mut errors = Vec::new();
        let mut wants_server = !self.has_only_metrics();
        let scope = match self.scope(workspace) {
            Ok(scope) => scope,
            Err(error) => {
                errors.push(error.into());
                // Which server is meant is in doubt, unless the environment alone tells it.
                let scope =
                    workspace.scope_without_plans(self.plans.environment).unwrap_or_default();
                wants_server = scope.environment.is_some();
                scope
            }
        };
        let now = moment_or_now(self.at, &scope)?;
        let options = scope.complete(Options { at: Some(now), ..self.options.clone() });
        options.check(None)?;
        let mut read_metrics = self.connection.metrics(&scope, &options, self.metrics)?;

        let has_scope = errors.is_empty();
        let mut dump = None;
        if wants_server {
            match self.dump(workspace, &scope, &options, tell) {
                Ok(read) => dump = Some(read),
                Err(error) => errors.push(error),
            }
        }
        let mut script = None;
        if let Some(dump) = &dump
            && !scope.files.is_empty()
        {
            match compare(workspace, &scope, &options, dump) {
                Ok(made) => script = Some(made),
                Err(error) => errors.push(error),
            }
        }

        let readings = self.with_one_for_each_log(read_metrics())?;
        let is_empty =
            dump.is_none() && self.logs.is_empty() && !readings.iter().any(Scrape::is_given);
        let live = dump.map(|dump| dump.plans(options.namespace.as_deref()));
        let mut status = ClusterStatus::of(live.as_ref(), script.as_ref(), &readings);
        let has_tried_files = !has_scope || live.is_some() && !scope.files.is_empty();
        status.sources = Sources {
            plans: if wants_server { Some(live.is_some()) } else { None },
            files: if has_tried_files { Some(script.is_some()) } else { None },
            wants_queries: self.wants_queries,
        };
        if status.draining {
            status.is_drain_running = self.is_drain_running(&scope);
        }
        if self.wants_queries {
            errors.extend(self.add_queries(workspace, &mut status, &readings, live.as_ref(), now));
        }
        let (unread_metrics, environment) =
            (status.unread(&readings), scope.environment().map(str::to_owned));
        Ok(StatusOutcome { status, is_empty, environment, errors, unread_metrics })
    }

    /// With no metrics, each log stands for an instance.
    fn with_one_for_each_log(&self, readings: Vec<Scrape>) -> Result<Vec<Scrape>, Error> {
        if self.logs.is_empty()
            || self.logs.len() == readings.len() && (readings.len() > 1 || readings[0].is_given())
        {
            return Ok(readings);
        }
        if readings.len() > 1 || readings.iter().any(Scrape::is_given) {
            let names: Vec<&str> =
                readings.iter().map(|reading| reading.instance.as_str()).collect();
            let message = format!(
                "--log takes one log or folder for each instance, in this order: {}",
                names.join(", ")
            );
            return Err(Error::new(ErrorCause::Usage(message)));
        }
        let of_log = |log: &PathBuf| Scrape {
            instance: log.display().to_string(),
            metrics: Err(NoMetrics::NotGiven),
        };
        Ok(self.logs.iter().map(of_log).collect())
    }

    /// Returns why those of some instances are not known.
    fn add_queries(
        &self,
        workspace: Workspace<'_>,
        status: &mut ClusterStatus,
        readings: &[Scrape],
        live: Option<&Plans>,
        now: SystemTime,
    ) -> Vec<Error> {
        let plan = live.and_then(|plans| plans.get(active_plan(plans)?));
        let now = Timestamp::try_from(now).unwrap_or_default().as_millisecond();
        let mut errors = Vec::new();
        for (index, (instance, reading)) in status.instances.iter_mut().zip(readings).enumerate() {
            let added = if let Some(log) = self.logs.get(index) {
                let activity =
                    read_activity(workspace, std::slice::from_ref(log), Keep::OnlyOpen, &|_| {});
                activity.map(|activity| add_from_log(instance, &activity, now))
            } else {
                let source =
                    reading.metrics.as_ref().ok().and_then(|metrics| metrics.queries.as_ref());
                match source
                    .map_or(Err("its web UI was not reached".to_owned()), |source| (source.0)())
                {
                    Ok(active) => Ok(add_from_web_ui(instance, active, plan)),
                    Err(cause) => Err(Error::new(ErrorCause::Usage(format!(
                        "cannot list the queries of {}: {cause}\nOnly Hive 4's web UI lists them, with --metrics. On either version, --log reads them from the server's log.",
                        instance.name
                    )))),
                }
            };
            match added {
                Ok(notes) => status.notes.extend(notes),
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    /// Going by the newest run on this cluster that was saved here. One that has ended well tells nothing of this drain.
    fn is_drain_running(&self, scope: &Scope) -> Option<bool> {
        let server = self.connection.url(scope, "").ok().map(|url| JdbcUrl::parse(&url).address());
        let is_here = |folder: &&RunFolder| match scope.environment() {
            Some(name) => folder.record.environment.as_deref() == Some(name),
            None => server.is_some() && folder.record.server == server,
        };
        match RunFolder::all_in(self.save_to).ok()?.iter().rfind(is_here)?.record.outcome {
            RunOutcome::Running => Some(true),
            RunOutcome::Stopped | RunOutcome::Killed => Some(false),
            RunOutcome::Applied | RunOutcome::Unknown => None,
        }
    }

    fn has_only_metrics(&self) -> bool {
        let names_plans = !self.plans.paths.is_empty() || self.plans.environment.is_some();
        let names_server = !self.live.is_empty() || self.connection.url.is_some();
        let has_own_metrics = !self.metrics.sources.is_empty() && !self.metrics.is_auto();
        let has_own_source = has_own_metrics || !self.logs.is_empty() && !self.metrics.is_auto();
        has_own_source && !names_plans && !names_server && !self.is_check
    }

    fn scope(&self, workspace: Workspace<'_>) -> Result<Scope, WorkspaceError> {
        if self.has_only_metrics() {
            return Ok(Scope::default());
        }
        match workspace.one_scope(self.plans.paths, self.plans.environment) {
            Err(WorkspaceError::NothingNamed) if !self.is_check => Ok(Scope::default()),
            scope => scope,
        }
    }

    fn dump(
        &self,
        workspace: Workspace<'_>,
        scope: &Scope,
        options: &Options,
        tell: Tell<'_>,
    ) -> Result<Dump, Error> {
        const OR: &str = ", give a dump with --live, or pass --metrics alone";
        let dump = match read_state(workspace, self.live, scope, options, tell)? {
            Some(dump) => dump,
            None => self.connection.dump(scope, options, Depth::InUse, OR)?,
        };
        options.check(Some(&dump))?;
        Ok(dump)
    }
}

fn compare(
    workspace: Workspace<'_>,
    scope: &Scope,
    options: &Options,
    dump: &Dump,
) -> Result<Script, Error> {
    let deployment = workspace.deployment_for(scope, options, ServerVersion::From(Some(dump)))?;
    Ok(deployment.printed_script(Some(dump))?)
}
