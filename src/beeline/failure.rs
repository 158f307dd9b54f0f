//! What went wrong with Beeline, in terms of what to do about it.

use std::path::PathBuf;

use super::secrets::redact;
use crate::diagnostic::Finding;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("cannot run Beeline as `{}`: {cause}\nName yours with --beeline PATH or HIVEPLAN_BEELINE.", program.display())]
    Missing { program: PathBuf, cause: std::io::Error },
    #[error(
        "cannot connect to HiveServer2. Check the URL's host and port, and that the server is up.\nBeeline said: {0}"
    )]
    Unreachable(String),
    #[error(
        "HiveServer2 denied the login. Check --user and --password-file, or run kinit.\nBeeline said: {0}"
    )]
    Denied(String),
    #[error(
        "Beeline was stopped after {0} s with no answer; raise --timeout if the server is only slow"
    )]
    TimedOut(u64),
    #[error("interrupted")]
    Interrupted,
    #[error("Hive said: {0}")]
    Refused(String),
    #[error("Beeline ended before its script did{0}")]
    EndedEarly(String),
    #[error("Beeline's output is not a whole dump: {}", .0.message())]
    Unreadable(Finding),
    #[error("{0}: {1}")]
    Io(String, std::io::Error),
}

/// What one run of Beeline printed.
pub(super) struct Output {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
    /// No failure may quote these.
    pub secrets: Vec<String>,
}

impl Output {
    fn error_line(&self) -> Option<&str> {
        let mut lines = self.stderr.lines().chain(self.stdout.lines());
        let error = lines.clone().find_map(|line| line.strip_prefix("Error: "));
        error.or_else(|| {
            lines.find(|line| line.contains("Exception") || line.starts_with("Could not"))
        })
    }

    /// There is no `sys` database, or this user may not read it.
    pub(super) fn lacks_sys(&self) -> bool {
        let signs = [
            "Table not found",
            "Database does not exist",
            "HiveAccessControlException",
            "Permission denied",
        ];
        self.error_line().is_some_and(|line| signs.iter().any(|sign| line.contains(sign)))
    }

    pub(super) fn failure(&self) -> Failure {
        const DENIED: [&str; 6] = [
            "Peer indicated failure",
            "validating the login",
            "GSS initiate failed",
            "Response code: 401",
            "Response code: 403",
            "not allowed to impersonate",
        ];
        const UNREACHABLE: [&str; 5] = [
            "Could not open",
            "Connection refused",
            "UnknownHostException",
            "Could not establish connection",
            "from ZooKeeper",
        ];
        let Some(line) = self.error_line() else {
            let last = self
                .stderr
                .lines()
                .rfind(|line| !line.trim().is_empty() && !line.starts_with("Picked up "));
            return Failure::EndedEarly(
                last.map(|line| format!("; its last words were: {}", redact(line, &self.secrets)))
                    .unwrap_or_default(),
            );
        };
        let shows = |signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
        let said = redact(line, &self.secrets);
        if shows(&DENIED) {
            Failure::Denied(said)
        } else if shows(&UNREACHABLE) {
            Failure::Unreachable(said)
        } else {
            Failure::Refused(said)
        }
    }
}
