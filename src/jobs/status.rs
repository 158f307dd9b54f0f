//! `status`: whatever can be read of the files, the server and the metrics. No failure hides the rest.

use std::path::PathBuf;

use super::Depth;
use super::connection::{Connection, MetricsAccess};
use super::error::Error;
use super::inputs::{NamedPlans, moment_or_now, read_state};
use super::message::Tell;
use crate::change::migrate::Script;
use crate::change::options::Options;
use crate::change::status::ClusterStatus;
use crate::hive::dump::Dump;
use crate::hive::metrics::Scrape;
use crate::plan::scope::Scope;
use crate::project::workspace::{ServerVersion, Workspace, WorkspaceError};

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
}

pub(crate) struct StatusOutcome {
    /// `None` if neither the server nor any metrics could be asked.
    pub status: Option<ClusterStatus>,
    /// Why the files or the server's plans were not read.
    pub errors: Vec<Error>,
    /// Why the metrics of some instances were not read.
    pub unread_metrics: Vec<String>,
}

impl StatusJob<'_> {
    /// The environments of `--env a,b`, if it names several and nothing else is about one cluster only.
    pub(crate) fn several_environments(&self, workspace: Workspace<'_>) -> Vec<String> {
        let NamedPlans { paths, environment } = self.plans;
        if environment.is_none() || !self.live.is_empty() || !self.metrics.sources.is_empty() {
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
        let at = Some(moment_or_now(self.at, &scope)?);
        let options = scope.complete(Options { at, ..self.options.clone() });
        options.check(None)?;
        let mut read_metrics = self.connection.metrics(&scope, &options, self.metrics)?;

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

        let readings = read_metrics();
        if dump.is_none() && !readings.iter().any(Scrape::is_given) {
            return Ok(StatusOutcome { status: None, errors, unread_metrics: Vec::new() });
        }
        let live = dump.map(|dump| dump.plans(options.namespace.as_deref()));
        let status = ClusterStatus::of(live.as_ref(), script.as_ref(), &readings);
        Ok(StatusOutcome { unread_metrics: status.unread(&readings), status: Some(status), errors })
    }

    fn has_only_metrics(&self) -> bool {
        let names_plans = !self.plans.paths.is_empty() || self.plans.environment.is_some();
        let names_server = !self.live.is_empty() || self.connection.url.is_some();
        let has_own_metrics = !self.metrics.sources.is_empty() && !self.metrics.is_auto();
        has_own_metrics && !names_plans && !names_server && !self.is_check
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
