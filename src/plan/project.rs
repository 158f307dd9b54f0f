//! hiveplan.yaml: the environments of one repository. Its JSON Schema is derived from these types.

use std::collections::BTreeMap;

use schemars::JsonSchema;

use super::draft::Text;
use super::policy::PoolPolicy;
use super::shapes;
use crate::hive::version::Version;
use crate::plan::schedule::Schedule;

/// The clusters that this repository has plans for.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(title = "hiveplan project", deny_unknown_fields)]
pub(crate) struct Project {
    /// Each cluster, by the name that `--env` takes.
    #[schemars(with = "BTreeMap<String, Environment>")]
    pub environments: Vec<Environment>,
    /// Rules for the plans of every environment.
    #[schemars(with = "Option<Vec<PoolPolicy>>")]
    pub policies: Vec<PoolPolicy>,
}

/// One cluster, or one namespace of it. Paths start from the folder of hiveplan.yaml.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct Environment {
    #[schemars(skip)]
    pub name: String,
    /// The folder of its plans.
    #[schemars(with = "String")]
    pub plans: Text,
    /// The environment variable that holds its JDBC URL. Its plans go to no other URL.
    #[schemars(pattern("^[A-Za-z_][A-Za-z0-9_]*$"))]
    pub url_variable: Option<String>,
    /// How to reach it. With none, the connection is direct.
    pub connect: Option<Connect>,
    /// The user to log in as.
    pub user: Option<String>,
    /// A file that holds the password. Keep that file out of Git.
    #[schemars(with = "Option<String>")]
    pub password_file: Option<Text>,
    /// `auto` asks each HiveServer2 where its `/jmx` is. Or the `/jmx` URL of its one HiveServer2, or a file with that JSON.
    #[schemars(with = "Option<String>")]
    pub metrics: Option<Text>,
    /// Its HiveServer2 instances, where several serve at once.
    #[schemars(with = "Option<Vec<Instance>>")]
    pub instances: Vec<Instance>,
    /// Its major version of Hive.
    #[schemars(with = "Option<u8>", range(min = 3, max = 4))]
    pub hive: Option<Version>,
    /// Its value of `hive.server2.wm.namespace` (Hive 4).
    pub namespace: Option<String>,
    /// The role that its sessions take first. Under SQL-standard authorization that is `admin`.
    pub role: Option<String>,
    /// Each change that swaps a plan drops all but this many `_old_` copies of each plan.
    pub keep_old: Option<usize>,
    /// As `--drain`, for every command that changes the cluster. `--no-drain` overrides it.
    #[schemars(with = "Option<bool>")]
    pub drain: bool,
    /// Its cluster file, so that `check` can see whether the plans fit.
    #[schemars(with = "Option<String>")]
    pub cluster: Option<Text>,
    /// When each plan is due. Or just a list of the plans that a scheduler activates in turn.
    #[schemars(with = "Option<shapes::Schedule>")]
    #[schemars(rename = "schedule")]
    pub scheduled_plans: Vec<Text>,
    /// Rules for its plans, besides those for every environment.
    #[schemars(with = "Option<Vec<PoolPolicy>>")]
    pub policies: Vec<PoolPolicy>,
    /// Where `schedule` is a map. `schedule` then has the plans that it names.
    #[schemars(skip)]
    pub schedule: Option<Schedule>,
    /// For the cluster's record.
    #[schemars(skip)]
    pub written_schedule: Option<serde_json::Value>,
}

/// The connection to HiveServer2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(rename_all = "lowercase")]
pub(crate) enum Connect {
    /// hiveplan's own, which needs no Java.
    Direct,
    /// Through the user's Beeline.
    Beeline,
}

impl Connect {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let mut all = [Self::Direct, Self::Beeline].into_iter();
        all.find(|own| own.name().eq_ignore_ascii_case(text.trim()))
            .ok_or("write direct or beeline")
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Beeline => "beeline",
        }
    }
}

/// One of several HiveServer2 that serve at once.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct Instance {
    /// The environment variable that holds its own JDBC URL: not a load balancer's or ZooKeeper's.
    #[schemars(pattern("^[A-Za-z_][A-Za-z0-9_]*$"))]
    pub url_variable: String,
    /// Its `/jmx` URL, or a file with that JSON.
    #[schemars(with = "Option<String>")]
    pub metrics: Option<Text>,
}

impl Project {
    pub(crate) fn find(&self, name: &str) -> Option<&Environment> {
        self.environments.iter().find(|environment| environment.name.eq_ignore_ascii_case(name))
    }
}

impl Environment {
    /// The variables with the URLs of its servers. A change runs on the first.
    pub(crate) fn url_variables(&self) -> impl Iterator<Item = &String> {
        self.url_variable.iter().chain(self.instances.iter().map(|instance| &instance.url_variable))
    }

    /// The environment's password is its user's, and must not be tried for another.
    pub(crate) fn password_file_for(&self, given_user: Option<&str>) -> Option<&str> {
        match (given_user, &self.user) {
            (Some(given), Some(own)) if given != own => None,
            _ => Some(&self.password_file.as_ref()?.value),
        }
    }

    pub(crate) fn folder(&self) -> &std::path::Path {
        std::path::Path::new(&self.plans.value)
    }
}
