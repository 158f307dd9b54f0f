//! From the user's settings and an environment to connections. Nothing connects until it is used.

use std::path::PathBuf;
use std::time::Duration;

use super::error::Error;
use super::variable;
use crate::change::options::Options;
use crate::connect::beeline::Beeline;
use crate::connect::direct::{Direct, WebClient};
use crate::connect::instances::{Instances, ReadMetrics};
use crate::connect::jmx;
use crate::connect::server::{Depth, Server as _};
use crate::connect::session::{Connector, Session};
use crate::connect::url::JdbcUrl;
use crate::hive::dump::Dump;
use crate::hive::metrics::AUTO;
use crate::plan::project::Connect;
use crate::plan::scope::Scope;
use crate::project::workspace::{Deployment, Workspace};

const BEELINE: &str = "beeline";

/// How to reach a cluster, as far as no environment says it. Make one from a [`Direct`] or a [`Beeline`].
pub struct Connection {
    pub(crate) url: Option<String>,
    pub(crate) connect: Option<Connect>,
    pub(crate) beeline: Option<PathBuf>,
    pub(crate) beeline_arguments: Vec<String>,
    pub(crate) user: Option<String>,
    pub(crate) password_file: Option<PathBuf>,
    /// Where neither the options nor the environment have one.
    pub(crate) role: Option<String>,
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
            role: direct.role,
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
            role: beeline.role,
            timeout: beeline.timeout,
        }
    }
}

/// Where the metrics are, in place of the environment's.
#[derive(Default)]
pub(crate) struct MetricsAccess {
    pub sources: Vec<String>,
}

impl MetricsAccess {
    pub(super) fn is_auto(&self) -> bool {
        self.sources.iter().any(|source| source == AUTO)
    }
}

impl Connection {
    /// `or` ends the message for a missing URL.
    pub(crate) fn url(&self, scope: &Scope, or: &'static str) -> Result<String, Error> {
        Ok(scope.url(self.url.as_deref(), &variable, or)?)
    }

    /// The environment that is named, or else the only one, unless the user has named another server.
    pub(crate) fn scope(
        &self,
        workspace: Workspace<'_>,
        name: Option<&str>,
    ) -> Result<Scope, Error> {
        let scope = workspace.named_or_only(name)?;
        Ok(if name.is_some() {
            scope
        } else {
            scope.unless_elsewhere(self.url.as_deref(), &variable)
        })
    }

    pub(crate) fn dump(
        &self,
        scope: &Scope,
        options: &Options,
        depth: Depth,
        or: &'static str,
    ) -> Result<Dump, Error> {
        let connector = self.connector(self.url(scope, or)?, scope, options)?;
        let mut session = Session::new(connector)?.for_one_dump();
        Ok(session.dump_to_depth(options.namespace.as_deref(), depth)?)
    }

    /// The environment's own server, and each of its other instances.
    pub(crate) fn instances(
        &self,
        deployment: &Deployment,
        metrics: &MetricsAccess,
    ) -> Result<Instances<'static>, Error> {
        let (scope, options) = (deployment.scope(), deployment.options());
        if scope
            .metrics_sources(&metrics.sources)
            .iter()
            .any(|source| source.location.as_deref() == Some("-"))
        {
            return Err(Error::usage(
                "a change reads the metrics again and again, so they cannot come from standard input; name a URL or a file",
            ));
        }
        let mut instances = self.instances_of(scope, options, "")?;
        instances.metrics = self.named_metrics(scope, metrics)?;
        Ok(instances)
    }

    /// Each is asked for its own metrics.
    pub(super) fn instances_of(
        &self,
        scope: &Scope,
        options: &Options,
        or: &'static str,
    ) -> Result<Instances<'static>, Error> {
        let own = self.url(scope, or)?;
        let session = |url| Ok::<_, Error>(Session::new(self.connector(url, scope, options)?)?);
        let mut instances = Instances::new(session(own.clone())?);
        let listed = scope.instance_urls(&variable)?;
        instances.is_listed = !listed.is_empty();
        instances.is_first_unlisted =
            !listed.is_empty() && listed.iter().all(|(_, url)| *url != own);
        for (name, url) in listed {
            if url != own {
                instances = instances.with(&name, session(url)?);
            }
        }
        Ok(instances)
    }

    /// The URLs and files that the flags or the environment name. With none, metrics are `auto`.
    pub(super) fn named_metrics(
        &self,
        scope: &Scope,
        access: &MetricsAccess,
    ) -> Result<Option<ReadMetrics<'static>>, Error> {
        if access.is_auto() && access.sources.len() > 1 {
            return Err(Error::usage(
                "--metrics auto is for all instances, so give no other --metrics",
            ));
        }
        let sources = scope.metrics_sources(&access.sources);
        if sources.iter().flat_map(|source| &source.location).all(|location| location == AUTO) {
            return Ok(None);
        }
        let jdbc = JdbcUrl::parse(&self.url(scope, "").unwrap_or_default());
        let client = WebClient { jdbc, trusts_system: true, timeout: self.timeout };
        Ok(Some(jmx::reader(sources, client)))
    }

    /// What the user gives wins over what the environment says.
    fn connector(&self, url: String, scope: &Scope, options: &Options) -> Result<Connector, Error> {
        options.check(None)?;
        let parsed = JdbcUrl::parse(&url);
        parsed.check_nothing_is_ignored().map_err(Error::usage)?;
        let own = scope.environment.as_ref();
        let own_file = own.and_then(|own| own.password_file_for(self.user.as_deref()));
        let password_file = self.password_file.clone().or(own_file.map(PathBuf::from));
        let user = self.user.clone().or(own.and_then(|own| own.user.clone()));
        let (role, timeout) = (options.role.clone().or(self.role.clone()), self.timeout);
        let named = self.connect.or(own.and_then(|own| own.connect));
        match named.unwrap_or_else(|| self.default(&parsed)) {
            Connect::Direct if !self.beeline_arguments.is_empty() => Err(Error::usage(
                "the connection is direct, so --beeline-arg would have no effect; add --connect beeline",
            )),
            Connect::Direct => {
                Ok(Connector::Direct(Direct { url, user, password_file, role, timeout }))
            }
            Connect::Beeline => Ok(Connector::Beeline(Beeline {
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

    fn default(&self, url: &JdbcUrl) -> Connect {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let is_on_path = std::env::split_paths(&path).any(|folder| folder.join(BEELINE).is_file());
        let is_named = self.beeline.is_some() || !self.beeline_arguments.is_empty();
        if is_named || url.needs_beeline() && is_on_path {
            Connect::Beeline
        } else {
            Connect::Direct
        }
    }
}
