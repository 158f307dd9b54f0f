//! `schedule`: an environment's schedule, what its switches do, and the job that makes them.

use std::io;

use jiff::Timestamp;

use super::error::Error;
use super::inputs::moment_or_now;
use super::variable;
use crate::change::hazard::{ActivateFlags, SwitchHazards, missing_flags, of_switches};
use crate::change::options::Options;
use crate::plan::project::Environment;
use crate::plan::schedule::Schedule;
use crate::plan::scope::Scope;
use crate::project::workspace::Workspace;
use crate::report::scheduler::Job;

/// A schedule as seen from one moment.
pub(crate) struct Outlook<'a> {
    environment: &'a Environment,
    pub schedule: &'a Schedule,
    /// The time that it is asked for.
    pub at: Timestamp,
    pub hazards: SwitchHazards<'a>,
}

impl<'a> Outlook<'a> {
    pub(crate) fn of(
        workspace: Workspace<'_>,
        scope: &'a Scope,
        at: Option<&str>,
    ) -> Result<Self, Error> {
        let (environment, schedule) = scope.schedule()?;
        let at = moment_or_now(at, scope)?.try_into().unwrap_or_default();
        let plans = workspace.scheduled_plans(scope, &scope.complete(Options::default()))?;
        Ok(Self { environment, schedule, at, hazards: of_switches(schedule, &plans) })
    }

    /// What `activate` would refuse with these flags.
    pub(crate) fn warnings(&self, flags: &ActivateFlags<'_>) -> Vec<String> {
        let flags = &ActivateFlags { drain: flags.drain || self.environment.drain, ..*flags };
        let mut warnings = Vec::new();
        for ((from, to), hazards) in &self.hazards {
            let missing = missing_flags(hazards, flags).join(" ");
            if !missing.is_empty() {
                warnings.push(format!(
                    "`activate` will refuse each switch from `{from}` to `{to}`, as it kills queries; add {missing}"
                ));
            }
        }
        warnings
    }
}

/// This program, run by this account. The record has the schedule, so the job needs only a way to the cluster.
pub(crate) fn job(scope: &Scope, flags: &ActivateFlags<'_>) -> io::Result<Job> {
    let program = std::env::current_exe()?.display().to_string();
    let mut command = [&program, "activate", "--due", "--quiet"].map(str::to_owned).to_vec();
    if flags.drain {
        command.push("--drain".to_owned());
    }
    let mut add = |flag: &str, value: Option<String>| {
        command.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
    };
    flags.allow.iter().for_each(|pattern| add("--allow", Some(pattern.to_string())));
    let own = scope.environment.as_ref();
    // Only hiveplan.yaml tells which variables have the instances' URLs, and where metrics are.
    let needs_folder = own.is_some_and(|own| {
        !own.instances.is_empty() || own.metrics.is_some() && !scope.has_auto_metrics()
    });
    let (in_folder, in_flags) = if needs_folder { (own, None) } else { (None, own) };
    add("--env", in_folder.map(|own| own.name.clone()));
    add("--namespace", in_flags.and_then(|own| own.namespace.clone()));
    // The job logs in as a command in this shell does, and has none of its variables.
    let given = |name: &str| variable(name).filter(|value| !value.is_empty());
    let user = given("HIVEPLAN_USER");
    let own_file =
        in_flags.and_then(|own| own.password_file_for(user.as_deref())).map(str::to_owned);
    let file = given("HIVEPLAN_PASSWORD_FILE").or(own_file).map(std::path::absolute).transpose()?;
    let own_connect = in_flags.and_then(|own| Some(own.connect?.name().to_owned()));
    add("--role", given("HIVEPLAN_ROLE").or(in_flags.and_then(|own| own.role.clone())));
    add("--user", user.or(in_flags.and_then(|own| own.user.clone())));
    add("--password-file", file.map(|file| file.display().to_string()));
    add("--connect", given("HIVEPLAN_CONNECT").or(own_connect));
    let folder = if needs_folder { Some(std::env::current_dir()?) } else { None };
    Ok(Job {
        environment: scope.environment().unwrap_or("hive").to_owned(),
        variables: own.iter().flat_map(|own| own.url_variables()).cloned().collect(),
        folder: folder.map(|folder| folder.display().to_string()),
        user: variable("USER").or_else(|| variable("LOGNAME")),
        command,
    })
}
