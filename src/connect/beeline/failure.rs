//! What went wrong with Beeline, in terms of what to do about it.

use std::path::PathBuf;

use super::no_connection::{NoConnection, is_about_url};
use crate::connect::secrets::Secrets;
use crate::connect::url::JdbcUrl;
use crate::hive::dump::is_chatter;
use crate::text::diagnostic::Finding;

const MAX_OUTPUT_MIB: usize = 64;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("cannot run Beeline as `{}`: {cause}\nName yours with --beeline PATH or HIVEPLAN_BEELINE.", program.display())]
    Missing { program: PathBuf, cause: std::io::Error },
    #[error("{cause}\nBeeline said: {said}")]
    NotConnected { cause: NoConnection, said: String },
    #[error(
        "Beeline cannot pass on a login that has both `;` or `=`, and a space or a leading quote"
    )]
    UnusableLogin,
    #[error("this account lacks {lack}\nHive said: {said}")]
    NotPermitted { lack: Lack, said: String },
    #[error("the server does not let a session set {key}. {}", list.advice(key))]
    SettingRefused { key: String, list: SettingsList },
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

impl Lack {
    fn of(line: &str) -> Option<Self> {
        if let Some(role) = word_after(line, "doesn't belong to role ") {
            Some(Self::Role(role))
        } else if line.contains("ADMIN PRIVILEGE") {
            Some(Self::AdminRole)
        } else if line.contains("[SERVICEADMIN]") {
            Some(Self::ServiceAdmin)
        } else if line.contains("HiveAccessControlException") {
            Some(Self::Other)
        } else {
            None
        }
    }
}

/// The server's list that keeps a session from a setting.
#[derive(Debug)]
pub(crate) enum SettingsList {
    Restricted,
    Allowed,
}

impl SettingsList {
    fn advice(&self, key: &str) -> String {
        match self {
            Self::Restricted => {
                "An administrator can take it out of hive.conf.restricted.list.".to_owned()
            }
            Self::Allowed => format!(
                "An administrator can add {} to hive.security.authorization.sqlstd.confwhitelist.append.",
                key.replace('.', "\\.")
            ),
        }
    }
}

/// What Beeline printed for one script. Of all but its results, only the telling lines are kept.
pub(super) struct Output {
    /// The script's last statement has answered.
    pub is_whole: bool,
    pub results: String,
    error: Option<String>,
    exception: Option<String>,
    last_remark: Option<String>,
    url: JdbcUrl,
    /// No failure may quote these.
    secrets: Secrets,
}

impl Output {
    pub(super) fn new(url: JdbcUrl, secrets: Secrets) -> Self {
        let results = String::new();
        Self {
            is_whole: false,
            results,
            error: None,
            exception: None,
            last_remark: None,
            url,
            secrets,
        }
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
            return;
        }
        let is_exception =
            line.contains("Exception") || line.starts_with("Could not") || is_about_url(line);
        if is_exception && !is_chatter(line) {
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
        let Some(line) = self.error.as_ref().or(self.exception.as_ref()) else {
            return Failure::EndedEarly(match &self.last_remark {
                Some(line) => format!("; its last words were: {}", self.quote(line)),
                None => String::new(),
            });
        };
        let said = self.quote(line);
        if let Some(key) = word_after(line, "Cannot modify ") {
            let list = if line.contains("not in list") {
                SettingsList::Allowed
            } else {
                SettingsList::Restricted
            };
            Failure::SettingRefused { key, list }
        } else if let Some(lack) = Lack::of(line) {
            Failure::NotPermitted { lack, said }
        } else if let Some(cause) = NoConnection::of(line, &self.url) {
            Failure::NotConnected { cause, said }
        } else {
            Failure::Refused(said)
        }
    }

    fn quote(&self, line: &str) -> String {
        const MAX_LETTERS: usize = 2000;
        self.secrets.blank(line).chars().take(MAX_LETTERS).collect()
    }
}

/// It ends at `=` too, as what follows may be a secret from the URL.
fn word_after(line: &str, text: &str) -> Option<String> {
    let (_, rest) = line.split_once(text)?;
    rest.split([' ', '=']).next().map(str::to_owned)
}
