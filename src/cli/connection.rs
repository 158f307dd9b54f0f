//! The flags that say how to reach HiveServer2.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::exit::{CliResult, Stop};
use crate::change::options::Options;
use crate::connect::beeline::{Beeline, Session, check_arguments};
use crate::project::workspace::Scope;

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub(super) struct Connection {
    /// The JDBC URL of HiveServer2 [env: HIVEPLAN_URL]
    #[arg(long, value_name = "JDBC")]
    url: Option<String>,
    /// Your Beeline
    #[arg(long, value_name = "PATH", env = "HIVEPLAN_BEELINE", default_value = "beeline")]
    beeline: PathBuf,
    /// The user to log in as
    #[arg(long, value_name = "NAME", env = "HIVEPLAN_USER")]
    user: Option<String>,
    /// A file that holds the password
    #[arg(long, value_name = "FILE", env = "HIVEPLAN_PASSWORD_FILE")]
    password_file: Option<PathBuf>,
    /// One more argument for Beeline (repeatable)
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    beeline_arg: Vec<String>,
    /// Stop Beeline once it has given no result for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

impl Connection {
    /// `or` ends the message for a missing URL.
    pub(super) fn url(&self, scope: &Scope, or: &'static str) -> CliResult<String> {
        Ok(scope.url(self.url.as_deref(), &variable, or)?)
    }

    pub(super) fn open(
        &self,
        scope: &Scope,
        options: &Options,
        or: &'static str,
    ) -> CliResult<Session> {
        self.session(self.url(scope, or)?, options)
    }

    /// The environment's other instances, by name.
    pub(super) fn peers(
        &self,
        scope: &Scope,
        options: &Options,
    ) -> CliResult<Vec<(String, Session)>> {
        let peers = scope.peers(&self.url(scope, "")?, &variable)?.into_iter();
        peers.map(|(name, url)| Ok((name, self.session(url, options)?))).collect()
    }

    pub(super) fn has_url_flag(&self) -> bool {
        self.url.is_some()
    }

    fn session(&self, url: String, options: &Options) -> CliResult<Session> {
        check_arguments(&self.beeline_arg).map_err(Stop::BeelineArgument)?;
        Ok(Session::new(Beeline {
            program: self.beeline.clone(),
            url,
            user: self.user.clone(),
            password_file: self.password_file.clone(),
            role: options.role.clone(),
            arguments: self.beeline_arg.clone(),
            timeout: Duration::from_secs(self.timeout),
        }))
    }
}
