//! Changing a cluster, on connections that the program brings or on hiveplan's own.

use crate::jobs::Change;
use crate::{
    Approvals, Deployment, Dump, Error, Instances, Options, Plan, Script, Server, ServerError,
};

/// Changes the server to match the plans, as `hiveplan apply` does, and returns the script that it ran.
/// It reaches this one server, and any that its URL finds in ZooKeeper. [`Deployment::apply`] reaches every instance of a cluster.
///
/// # Errors
/// With `ErrorKind::Refused` for a hazard that is not allowed, or a live state that
/// is not the expected one. After a failed statement, the error says in what state the server is.
pub fn apply(
    server: &mut dyn Server,
    plans: &[Plan],
    options: &Options,
    approvals: &Approvals,
) -> Result<Script, Error> {
    let mut instances = Instances::new(Borrowed(server));
    let deployment = Deployment::of_plans(plans, options)?;
    Change::new(&deployment, &mut instances, approvals, &|_| {}).apply()
}

/// Switches to the plan `name`, as `hiveplan activate` does. Returns the script, unless it is active already.
///
/// # Errors
/// As [`apply`], and if the server's plan is missing or is not as `plans` have it.
pub fn activate(
    server: &mut dyn Server,
    plans: &[Plan],
    name: &str,
    options: &Options,
    approvals: &Approvals,
) -> Result<Option<Script>, Error> {
    let mut instances = Instances::new(Borrowed(server));
    let deployment = Deployment::of_plans(plans, options)?;
    Change::new(&deployment, &mut instances, approvals, &|_| {}).activate(name)
}

impl Deployment {
    /// As `hiveplan apply`. Returns the script that it ran.
    ///
    /// # Errors
    /// As [`apply`], and if the environment lists more instances than are given.
    pub fn apply(
        &self,
        instances: &mut Instances<'_>,
        approvals: &Approvals,
    ) -> Result<Script, Error> {
        self.check_reaches_all(instances)?;
        Change::new(self, instances, approvals, &|_| {}).apply()
    }

    /// As `hiveplan activate`. Returns the script, unless the plan is active already.
    ///
    /// # Errors
    /// As [`activate`], and if the environment lists more instances than are given.
    pub fn activate(
        &self,
        instances: &mut Instances<'_>,
        name: &str,
        approvals: &Approvals,
    ) -> Result<Option<Script>, Error> {
        self.check_reaches_all(instances)?;
        Change::new(self, instances, approvals, &|_| {}).activate(name)
    }

    /// Its environment's instances, each through this `Direct` or `Beeline`, with the environment's role and metrics.
    /// A URL in it counts as `--url` does; leave that empty to take the environment's.
    ///
    /// # Errors
    /// If a URL is missing, is not the environment's or cannot be used, or an argument for Beeline cannot be used.
    #[cfg(feature = "cli")]
    pub fn instances(
        &self,
        connection: impl Into<crate::Connection>,
    ) -> Result<Instances<'static>, Error> {
        connection.into().instances(self, &crate::jobs::connection::MetricsAccess::default())
    }
}

struct Borrowed<'a>(&'a mut dyn Server);

impl Server for Borrowed<'_> {
    fn dump(&mut self, namespace: Option<&str>) -> Result<Dump, ServerError> {
        self.0.dump(namespace)
    }

    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError> {
        self.0.run(statements, done)
    }

    fn metrics(&mut self) -> Option<Result<String, ServerError>> {
        self.0.metrics()
    }

    fn url(&self) -> Option<&str> {
        self.0.url()
    }

    fn disconnect(&mut self) {
        self.0.disconnect();
    }

    fn standing(&mut self) -> Result<crate::jobs::Standing, ServerError> {
        self.0.standing()
    }

    fn registered(&mut self) -> Result<crate::jobs::Registered, ServerError> {
        self.0.registered()
    }

    fn dump_to_depth(
        &mut self,
        namespace: Option<&str>,
        depth: crate::jobs::Depth,
    ) -> Result<Dump, ServerError> {
        self.0.dump_to_depth(namespace, depth)
    }
}
