//! From the user's settings and an environment to connections. Nothing connects until it is used.

use std::path::PathBuf;
use std::time::Duration;

use super::error::{Error, ErrorCause};
use super::variable;
use crate::change::options::Options;
use crate::connect::beeline::Beeline;
use crate::connect::direct::Direct;
use crate::connect::instances::{Instances, ReadMetrics};
pub(crate) use crate::connect::interrupt;
use crate::connect::server::{Depth, Server as _};
use crate::connect::session::{Route, Session};
use crate::connect::{jmx, web_ui};
use crate::hive::dump::Dump;
use crate::hive::metrics::{AUTO, NoMetrics, Scrape};
pub(crate) use crate::plan::project::Connect;
use crate::plan::scope::Scope;
use crate::project::workspace::Deployment;

const BEELINE: &str = "beeline";

/// How to reach a cluster, as far as no environment says it. Make one from a [`Direct`] or a [`Beeline`].
pub struct Connection {
    pub(crate) url: Option<String>,
    pub(crate) connect: Option<Connect>,
    pub(crate) beeline: Option<PathBuf>,
    pub(crate) beeline_arguments: Vec<String>,
    pub(crate) user: Option<String>,
    pub(crate) password_file: Option<PathBuf>,
    pub(crate) timeout: Duration,
}

impl From<Direct> for Connection {
    fn from(direct: Direct) -> Self {
        Self {
            url: if direct.url.is_empty() { None } else { Some(direct.url) },
            connect: Some(Connect::Direct),
            beeline: None,
            beeline_arguments: Vec::new(),
            user: direct.user,
            password_file: direct.password_file,
            timeout: direct.timeout,
        }
    }
}

impl From<Beeline> for Connection {
    fn from(beeline: Beeline) -> Self {
        Self {
            url: if beeline.url.is_empty() { None } else { Some(beeline.url) },
            connect: Some(Connect::Beeline),
            beeline: Some(beeline.program),
            beeline_arguments: beeline.arguments,
            user: beeline.user,
            password_file: beeline.password_file,
            timeout: beeline.timeout,
        }
    }
}

/// Where the metrics are, in place of the environment's, and what curl needs to get them.
#[derive(Default)]
pub(crate) struct MetricsAccess {
    pub sources: Vec<String>,
    pub curl_arguments: Vec<String>,
}

impl MetricsAccess {
    pub(super) fn is_auto(&self) -> bool {
        self.sources.iter().any(|source| source == AUTO)
    }
}

fn usage(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCause::Usage(cause.to_string()))
}

impl Connection {
    /// `or` ends the message for a missing URL.
    pub(crate) fn url(&self, scope: &Scope, or: &'static str) -> Result<String, Error> {
        Ok(scope.url(self.url.as_deref(), &variable, or)?)
    }

    pub(crate) fn dump(
        &self,
        scope: &Scope,
        options: &Options,
        depth: Depth,
        or: &'static str,
    ) -> Result<Dump, Error> {
        let route = self.route(self.url(scope, or)?, scope, options)?;
        let mut session = Session::new(route)?.on_any_server();
        Ok(session.dump_to_depth(options.namespace.as_deref(), depth)?)
    }

    /// The environment's own server, and each of its other instances.
    pub(crate) fn instances(
        &self,
        deployment: &Deployment,
        metrics: &MetricsAccess,
    ) -> Result<Instances<'static>, Error> {
        let (scope, options) = (deployment.scope(), deployment.options());
        let route = self.route(self.url(scope, "")?, scope, options)?;
        let mut instances = Instances::new(Session::new(route.clone())?);
        for (name, url) in scope.instance_urls(&variable)? {
            if url != route.url() {
                instances = instances.with(&name, Session::new(route.to(url))?);
            }
        }
        instances.metrics = Some(self.metrics(scope, options, metrics)?);
        Ok(instances)
    }

    pub(super) fn metrics(
        &self,
        scope: &Scope,
        options: &Options,
        access: &MetricsAccess,
    ) -> Result<ReadMetrics<'static>, Error> {
        jmx::check_curl_arguments(&access.curl_arguments).map_err(usage)?;
        if access.is_auto() && access.sources.len() > 1 {
            return Err(usage("--metrics auto is for all instances, so give no other --metrics"));
        }
        let curl_arguments = access.curl_arguments.clone();
        let is_auto = access.is_auto() || access.sources.is_empty() && scope.has_auto_metrics();
        if !is_auto {
            return Ok(jmx::reader(scope.metrics_sources(&access.sources), curl_arguments));
        }
        match self.routes_to_each(scope, options) {
            Ok(routes) => Ok(web_ui::reader(routes, curl_arguments)),
            // `status` still shows all else that it can read.
            Err(error) => {
                let cause = NoMetrics::Unreachable(error.to_string());
                Ok(Box::new(move || {
                    vec![Scrape { instance: AUTO.to_owned(), metrics: Err(cause.clone()) }]
                }))
            }
        }
    }

    /// Where instances are listed, the environment's own URL may be a balancer's.
    fn routes_to_each(&self, scope: &Scope, options: &Options) -> Result<Vec<Route>, Error> {
        let route = self.route(self.url(scope, "")?, scope, options)?;
        let listed = scope.instance_urls(&variable)?;
        if listed.is_empty() {
            return Ok(vec![route]);
        }
        Ok(listed.into_iter().map(|(_, url)| route.to(url)).collect())
    }

    /// What the user gives wins over what the environment says.
    fn route(&self, url: String, scope: &Scope, options: &Options) -> Result<Route, Error> {
        options.check(None)?;
        let own = scope.environment.as_ref();
        // The environment's password is its user's, and must not be tried for another.
        let is_other_user = self.user.is_some()
            && own.is_some_and(|own| own.user.is_some() && own.user != self.user);
        let own_file =
            own.and_then(|own| own.password_file.as_ref()).map(|file| PathBuf::from(&file.value));
        let password_file = match &self.password_file {
            None if !is_other_user => own_file,
            given => given.clone(),
        };
        let user = self.user.clone().or(own.and_then(|own| own.user.clone()));
        let (role, timeout) = (options.role.clone(), self.timeout);
        match self.connect.or(own.and_then(|own| own.connect)).unwrap_or_else(|| self.default()) {
            Connect::Direct if !self.beeline_arguments.is_empty() => Err(usage(
                "the connection is direct, so --beeline-arg would have no effect; add --connect beeline",
            )),
            Connect::Direct => {
                Ok(Route::Direct(Direct { url, user, password_file, role, timeout }))
            }
            Connect::Beeline => Ok(Route::Beeline(Beeline {
                program: self.beeline.clone().unwrap_or(BEELINE.into()),
                url,
                user,
                password_file,
                role,
                arguments: self.beeline_arguments.clone(),
                timeout,
            })),
        }
    }

    /// Whoever has a Beeline has set it up for their cluster.
    fn default(&self) -> Connect {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let is_on_path = std::env::split_paths(&path).any(|folder| folder.join(BEELINE).is_file());
        if self.beeline.is_some() || !self.beeline_arguments.is_empty() || is_on_path {
            Connect::Beeline
        } else {
            Connect::Direct
        }
    }
}
