//! From the user's settings and an environment to connections. Nothing connects until it is used.

use super::error::{Error, ErrorCause};
use super::variable;
use crate::change::options::Options;
pub(crate) use crate::connect::beeline::interrupt;
use crate::connect::beeline::{Beeline, Session, check_arguments};
use crate::connect::instances::{Instances, ReadMetrics};
use crate::connect::jmx;
use crate::connect::server::Depth;
use crate::connect::server::Server as _;
use crate::hive::dump::Dump;
use crate::plan::scope::Scope;
use crate::project::workspace::Deployment;

/// How to reach a cluster, as far as no environment says it.
pub(crate) struct Connection {
    pub url: Option<String>,
    /// Its URL and its role are not used.
    pub beeline: Beeline,
}

/// Where the metrics are, in place of the environment's, and what curl needs to get them.
#[derive(Default)]
pub(crate) struct MetricsAccess {
    pub sources: Vec<String>,
    pub curl_arguments: Vec<String>,
}

impl MetricsAccess {
    pub(super) fn reader(&self, scope: &Scope) -> Result<ReadMetrics<'static>, Error> {
        jmx::reader(scope.metrics_sources(&self.sources), self.curl_arguments.clone())
            .map_err(|cause| Error::new(ErrorCause::Usage(cause.to_string())))
    }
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
        let mut session = self.session(self.url(scope, or)?, options)?;
        Ok(session.dump_to_depth(options.namespace.as_deref(), depth)?)
    }

    /// The environment's own server, and each of its other instances.
    pub(crate) fn instances(
        &self,
        deployment: &Deployment,
        metrics: &MetricsAccess,
    ) -> Result<Instances<'static>, Error> {
        let (scope, options) = (deployment.scope(), deployment.options());
        let url = self.url(scope, "")?;
        let mut instances = Instances::new(self.session(url.clone(), options)?);
        for (name, url) in scope.other_instances(&url, &variable)? {
            instances = instances.with(&name, self.session(url, options)?);
        }
        instances.metrics = Some(metrics.reader(scope)?);
        Ok(instances)
    }

    fn session(&self, url: String, options: &Options) -> Result<Session, Error> {
        options.check(None)?;
        check_arguments(&self.beeline.arguments)
            .map_err(|cause| Error::new(ErrorCause::Usage(cause.to_string())))?;
        Ok(Session::new(Beeline { url, role: options.role.clone(), ..self.beeline.clone() }))
    }
}
