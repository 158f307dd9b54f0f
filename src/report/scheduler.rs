//! What makes cron or systemd call `activate --due` each minute.

use itertools::Itertools as _;

use crate::text::{printable, shell_word};

const URL: &str = "HIVEPLAN_URL";

pub(crate) struct Job {
    pub environment: String,
    /// The variables with its JDBC URLs.
    pub variables: Vec<String>,
    /// That of hiveplan.yaml, if the job needs it. Otherwise it takes its URL from `HIVEPLAN_URL`.
    pub folder: Option<String>,
    /// The account that is to run it, if that is known.
    pub user: Option<String>,
    /// The program and its arguments.
    pub command: Vec<String>,
}

impl Job {
    /// A systemd unit with no `User=` runs as root.
    pub(crate) fn root_warning(&self) -> Option<&'static str> {
        match self.user.as_deref() {
            None | Some("" | "root") => {
                Some("the service will run as root; set its `User=` to an account of its own")
            }
            Some(_) => None,
        }
    }

    fn needed_variables(&self, url: Option<&str>) -> String {
        let own = self.variables.iter().map(String::as_str).filter(|_| self.folder.is_some());
        let url = url.filter(|_| self.folder.is_none());
        own.chain(url).chain(["(only for Beeline) HIVEPLAN_BEELINE"]).join(" and ")
    }
}

const WHY: &str = "# Written by hiveplan. Each run asks the cluster what is due, so this stays the same when the schedule changes.\n";

pub(crate) fn cron(job: &Job) -> String {
    // cron ends a command at a line break and at a bare %.
    let word = |text: &String| printable(text).split('%').map(shell_word).join("\\%");
    // One crontab may serve several clusters.
    let (start, url) = match (&job.folder, job.variables.first()) {
        (Some(folder), _) => (format!("cd {} && ", word(folder)), None),
        (None, Some(name)) if name != URL => (format!("{URL}=\"${name}\" "), Some(name.as_str())),
        (None, _) => (String::new(), Some(URL)),
    };
    format!(
        "{WHY}# Above this line, set {}.\n\
         # With Kerberos, each run needs a ticket of its own: set KRB5CCNAME to a file for this job alone,\n\
         # and start the command with `kinit -kt KEYTAB PRINCIPAL &&`.\n* * * * * {start}{}\n",
        job.needed_variables(url),
        job.command.iter().map(word).join(" ")
    )
}

pub(crate) fn systemd(job: &Job) -> String {
    let name = job
        .environment
        .replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
    let word = |text: &String| {
        let escaped = printable(&text.replace('\\', "\\\\"))
            .replace('"', "\\\"")
            .replace('%', "%%")
            .replace('$', "$$");
        if shell_word(text) == *text { escaped } else { format!("\"{escaped}\"") }
    };
    let user = match &job.user {
        Some(user) => format!("User={}", printable(user).replace('%', "%%")),
        None => "#User=".to_owned(),
    };
    let variables = job.needed_variables(Some(URL));
    let folder = printable(job.folder.as_deref().unwrap_or("~")).replace('%', "%%");
    let command = job.command.iter().map(word).join(" ");
    format!(
        "{WHY}
# hiveplan-{name}.service
[Unit]
Description=Activate the Hive resource plan that is due in {name}
Wants=network-online.target
After=network-online.target

[Service]
Type=oneshot
{user}
# This file sets {variables}.
EnvironmentFile=/etc/hiveplan/{name}.env
WorkingDirectory={folder}
# With Kerberos, each run needs a ticket of its own. Fill in these three lines, and take their # away.
#RuntimeDirectory=hiveplan-{name}
#Environment=KRB5CCNAME=/run/hiveplan-{name}/krb5cc
#ExecStartPre=/usr/bin/kinit -kt KEYTAB PRINCIPAL
ExecStart={command}

# hiveplan-{name}.timer
[Unit]
Description=The switches of Hive resource plans in {name}

[Timer]
OnCalendar=minutely
AccuracySec=1s

[Install]
WantedBy=timers.target
"
    )
}
