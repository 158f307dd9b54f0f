//! Which servers a scope's plans may go to, and where their metrics are.

use std::path::Path;

use itertools::Itertools as _;

use super::{Workspace, WorkspaceError};
use crate::connect::instances::MetricsSource;
use crate::hive::metrics::AUTO;
use crate::plan::draft::Text;
use crate::plan::project::Environment;
use crate::plan::scope::{Scope, SharedFile};

/// Gives the value of an environment variable.
pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A blank variable counts as unset.
fn url_in(name: &str, variable: Variables<'_>) -> Option<String> {
    variable(name).map(|url| url.trim().to_owned()).filter(|url| !url.is_empty())
}

/// The server that the user has named apart from any environment.
fn named_url(given: Option<&str>, variable: Variables<'_>) -> Option<String> {
    given.map(|url| url.trim().to_owned()).or_else(|| url_in("HIVEPLAN_URL", variable))
}

/// Those whose variables are set.
fn own_urls(environment: &Environment, variable: Variables<'_>) -> Vec<String> {
    environment.url_variables().filter_map(|name| url_in(name, variable)).collect()
}

fn jdbc(url: String) -> Result<String, WorkspaceError> {
    if url.starts_with("jdbc:") { Ok(url) } else { Err(WorkspaceError::NotJdbc) }
}

impl Scope {
    /// The JDBC URL. An environment's plans go to no other than its own. `or` ends the message for a missing one.
    pub(crate) fn url(
        &self,
        given: Option<&str>,
        variable: Variables<'_>,
        or: &'static str,
    ) -> Result<String, WorkspaceError> {
        self.check_chosen()?;
        let Some(own) = &self.environment else {
            return jdbc(named_url(given, variable).ok_or(WorkspaceError::NoUrl { or })?);
        };
        let given = given.map(|url| url.trim().to_owned());
        let environment = own.name.clone();
        let Some(first) = own.url_variables().next().cloned() else {
            return Err(WorkspaceError::NoUrlVariable { environment, or });
        };
        match (given, url_in(&first, variable)) {
            (Some(given), _) if own_urls(own, variable).contains(&given) => jdbc(given),
            (Some(_), _) => Err(WorkspaceError::OtherUrl { environment, variable: first }),
            (None, Some(url)) => jdbc(url),
            (None, None) => Err(WorkspaceError::UnsetUrl { environment, variable: first, or }),
        }
    }

    /// Without an environment that nobody has named, if the user has named another server.
    pub(crate) fn unless_elsewhere(self, given: Option<&str>, variable: Variables<'_>) -> Self {
        match (&self.environment, named_url(given, variable)) {
            (Some(own), Some(url)) if !own_urls(own, variable).contains(&url) => Self::default(),
            _ => self,
        }
    }

    /// For a connection that a program has opened by itself, and so need not have set the variables for.
    pub(crate) fn check_server(
        &self,
        url: Option<&str>,
        variable: Variables<'_>,
    ) -> Result<(), WorkspaceError> {
        self.check_chosen()?;
        let (Some(own), Some(url)) = (&self.environment, url) else { return Ok(()) };
        let urls = own_urls(own, variable);
        if urls.is_empty() || urls.iter().any(|own| own == url.trim()) {
            return Ok(());
        }
        let variable = own.url_variables().next().cloned().unwrap_or_default();
        Err(WorkspaceError::OtherUrl { environment: own.name.clone(), variable })
    }

    fn check_chosen(&self) -> Result<(), WorkspaceError> {
        match self.shared.clone() {
            Some(SharedFile { file, environments }) => {
                Err(WorkspaceError::SharedFile { file, environments })
            }
            None => Ok(()),
        }
    }

    /// The variable and the URL of each instance that the environment lists.
    pub(crate) fn instance_urls(
        &self,
        variable: Variables<'_>,
    ) -> Result<Vec<(String, String)>, WorkspaceError> {
        let Some(environment) = &self.environment else { return Ok(Vec::new()) };
        let mut urls = Vec::new();
        for instance in &environment.instances {
            let name = instance.url_variable.clone();
            let Some(own) = url_in(&name, variable) else {
                let (environment, or) = (environment.name.clone(), ", for one of its instances");
                return Err(WorkspaceError::UnsetUrl { environment, variable: name, or });
            };
            urls.push((name, jdbc(own)?));
        }
        Ok(urls)
    }

    pub(crate) fn has_auto_metrics(&self) -> bool {
        let own = self.environment.as_ref().and_then(|own| own.metrics.as_ref());
        own.is_some_and(|source| source.value == AUTO)
    }

    /// One for each instance. Those that are given replace the environment's.
    pub(crate) fn metrics_sources(&self, given: &[String]) -> Vec<MetricsSource> {
        let location = |source: Option<&Text>| source.map(|text| text.value.clone());
        let instances = self.environment.as_ref().map_or(&[][..], |own| &own.instances);
        if !given.is_empty() {
            let source =
                |given: &String| MetricsSource { name: None, location: Some(given.clone()) };
            // An instance that is left out must not pass for an idle one.
            let left_out =
                |_| MetricsSource { name: Some("another instance".to_owned()), location: None };
            return given
                .iter()
                .unique()
                .map(source)
                .pad_using(instances.len(), left_out)
                .collect();
        }
        if instances.is_empty() {
            let own = self.environment.as_ref().and_then(|own| own.metrics.as_ref());
            return vec![MetricsSource { name: None, location: location(own) }];
        }
        let sources = instances.iter().map(|instance| MetricsSource {
            name: Some(instance.url_variable.clone()),
            location: location(instance.metrics.as_ref()),
        });
        sources.collect()
    }
}

impl Workspace<'_> {
    /// The environment whose plans `folder` holds, unless `url` is its own server's.
    pub(crate) fn environment_of_other_server(
        self,
        folder: &Path,
        url: &str,
        variable: Variables<'_>,
    ) -> Result<Option<String>, WorkspaceError> {
        let owners = self.environments_in(folder)?;
        let mut urls = owners.iter().flat_map(|owner| own_urls(owner, variable));
        if urls.any(|own| own == url) {
            return Ok(None);
        }
        Ok(owners.first().map(|owner| owner.name.clone()))
    }
}
