//! What went wrong with Beeline, in terms of what to do about it.

use std::path::PathBuf;

use crate::connect::secrets::Secrets;
use crate::hive::dump::is_chatter;
use crate::text::diagnostic::Finding;

const MAX_OUTPUT_MIB: usize = 64;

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
        "Beeline cannot pass on a login that has both `;` or `=`, and a space or a leading quote"
    )]
    UnusableLogin,
    #[error("this account lacks {lack}\nHive said: {said}")]
    NotPermitted { lack: Lack, said: String },
    #[error("the server does not let a session set {key}. {}", how_to_allow(key, *is_restricted))]
    SettingRefused { key: String, is_restricted: bool },
    #[error(
        "Beeline was stopped after {0} s with no answer; raise --timeout if the server is only slow"
    )]
    TimedOut(u64),
    #[error("Beeline was stopped, as it printed more than the limit of {MAX_OUTPUT_MIB} MiB")]
    TooMuchOutput,
    #[error("interrupted")]
    Interrupted,
    #[error("Hive said: {0}")]
    Refused(String),
    #[error("Beeline ended before its script did{0}")]
    EndedEarly(String),
    #[error("Beeline's output is not a whole dump: {}", .0.message())]
    Unreadable(Finding),
    #[error("cannot write a script for Beeline: {0}")]
    Script(std::io::Error),
    #[error("cannot read {}: {}", .0.display(), .1)]
    PasswordFile(PathBuf, std::io::Error),
}

/// What an authorizer has found missing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Lack {
    #[error(
        "the role ADMIN in its session, which every statement on plans needs.\n\
         Pass --role admin, or put `role: admin` in its environment in hiveplan.yaml."
    )]
    AdminRole,
    #[error("the role `{0}`.\nAn administrator can give it with: GRANT {0} TO USER <account>")]
    Role(String),
    #[error(
        "Ranger's permission Service Admin, which every statement on plans needs.\n\
         An administrator can give it in a policy on the resource `hiveservice`."
    )]
    ServiceAdmin,
    #[error("a permission that the statement needs.")]
    Other,
}

fn how_to_allow(key: &str, is_restricted: bool) -> String {
    if is_restricted {
        return "An administrator can take it out of hive.conf.restricted.list.".to_owned();
    }
    format!(
        "An administrator can add {} to hive.security.authorization.sqlstd.confwhitelist.append.",
        key.replace('.', "\\.")
    )
}

/// What Beeline printed for one script. Of all but its results, only the telling lines are kept.
pub(super) struct Output {
    /// The script's last statement has answered.
    pub is_whole: bool,
    pub results: String,
    error: Option<String>,
    exception: Option<String>,
    last_remark: Option<String>,
    /// No failure may quote these.
    secrets: Secrets,
}

impl Output {
    pub(super) fn new(secrets: Secrets) -> Self {
        let results = String::new();
        Self { is_whole: false, results, error: None, exception: None, last_remark: None, secrets }
    }

    /// A line of stdout.
    pub(super) fn add_result(&mut self, line: &str) -> Result<(), Failure> {
        if self.results.len() + line.len() >= MAX_OUTPUT_MIB << 20 {
            return Err(Failure::TooMuchOutput);
        }
        self.note_error(line);
        self.results.extend([line, "\n"]);
        Ok(())
    }

    /// A line of stderr.
    pub(super) fn add_remark(&mut self, line: String) {
        self.note_error(&line);
        if !line.trim().is_empty() && !is_chatter(&line) {
            self.last_remark = Some(line);
        }
    }

    fn note_error(&mut self, line: &str) {
        if let Some(error) = line.strip_prefix("Error: ") {
            self.error.get_or_insert_with(|| error.to_owned());
        } else if (line.contains("Exception") || line.starts_with("Could not")) && !is_chatter(line)
        {
            self.exception.get_or_insert_with(|| line.to_owned());
        }
    }

    pub(super) fn whole(self) -> Result<String, Failure> {
        if self.is_whole { Ok(self.results) } else { Err(self.failure()) }
    }

    /// There is no `sys` database, or this user may not read it.
    pub(super) fn lacks_sys(&self) -> bool {
        let signs = ["Table not found", "Database does not exist", "[SELECT]", "[USE]"];
        self.error.as_ref().is_some_and(|line| signs.iter().any(|sign| line.contains(sign)))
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
        const MAX_QUOTED: usize = 2000;
        let quote =
            |line: &str| self.secrets.blank(line).chars().take(MAX_QUOTED).collect::<String>();
        let Some(line) = self.error.as_ref().or(self.exception.as_ref()) else {
            let last = self
                .last_remark
                .as_ref()
                .map(|line| format!("; its last words were: {}", quote(line)));
            return Failure::EndedEarly(last.unwrap_or_default());
        };
        let said = quote(line);
        let shows = |signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
        let word_after =
            |text: &str| Some(line.split_once(text)?.1.split([' ', '=']).next()?.to_owned());
        let lack = match word_after("doesn't belong to role ") {
            Some(role) => Some(Lack::Role(role)),
            None if shows(&["ADMIN PRIVILEGE"]) => Some(Lack::AdminRole),
            None if shows(&["[SERVICEADMIN]"]) => Some(Lack::ServiceAdmin),
            None => shows(&["HiveAccessControlException"]).then_some(Lack::Other),
        };
        match (word_after("Cannot modify "), lack) {
            (Some(key), _) => {
                Failure::SettingRefused { key, is_restricted: !shows(&["not in list"]) }
            }
            (_, Some(lack)) => Failure::NotPermitted { lack, said },
            _ if shows(&DENIED) => Failure::Denied(said),
            _ if shows(&UNREACHABLE) => Failure::Unreachable(said),
            _ => Failure::Refused(said),
        }
    }
}
