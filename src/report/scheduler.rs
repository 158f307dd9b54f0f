//! What makes cron or systemd call `activate --due` at the times of a timetable.

use itertools::Itertools as _;

use crate::plan::timetable::Timetable;
use crate::text::{printable, shell_word};

pub(crate) struct Job<'a> {
    pub environment: &'a str,
    /// The variables with its JDBC URLs.
    pub variables: Vec<&'a str>,
    pub folder: String,
    /// The program and its arguments.
    pub command: Vec<String>,
}

const WHY_DAILY: &str = "# Written by hiveplan. Each run asks what is due, so one that is missed or needless does no harm.\n\
    # Write this again when a time of day in the schedule changes.\n";

/// With no switch at all, one run a day keeps the plan active.
fn times(timetable: &Timetable) -> Vec<jiff::civil::Time> {
    timetable.survey().times.into_iter().pad_using(1, |_| jiff::civil::Time::midnight()).collect()
}

pub(crate) fn cron(timetable: &Timetable, job: &Job<'_>) -> String {
    // cron ends a command at a line break and at a bare %.
    let word = |text: &String| printable(text).split('%').map(shell_word).join("\\%");
    let command = format!("cd {} && {}", word(&job.folder), job.command.iter().map(word).join(" "));
    let lines = times(timetable)
        .into_iter()
        .map(|time| format!("{} {} * * * {command}\n", time.minute(), time.hour()));
    format!(
        "{WHY_DAILY}# Above these lines, set {}.\n\
         # The cron of Debian and Ubuntu ignores CRON_TZ: there, the machine must be in this zone.\nCRON_TZ={}\n{}",
        job.variables.iter().chain(&["a PATH that has beeline"]).join(" and "),
        timetable.zone_name(),
        lines.format("")
    )
}

pub(crate) fn systemd(timetable: &Timetable, job: &Job<'_>) -> String {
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
    let times = times(timetable)
        .into_iter()
        .map(|time| format!("OnCalendar=*-*-* {time} {}\n", timetable.zone_name()));
    format!(
        "{WHY_DAILY}\n# hiveplan-{name}.service\n[Unit]\nDescription=Activate the Hive resource plan that is due in {name}\n\n\
         [Service]\nType=oneshot\n# This file sets {}.\nEnvironmentFile=/etc/hiveplan/{name}.env\nWorkingDirectory={}\nExecStart={}\n\n\
         # hiveplan-{name}.timer\n[Unit]\nDescription=The switches of Hive resource plans in {name}\n\n\
         [Timer]\n{}AccuracySec=1s\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n",
        job.variables.iter().chain(&["a PATH that has beeline"]).join(" and "),
        printable(&job.folder).replace('%', "%%"),
        job.command.iter().map(word).join(" "),
        times.format("")
    )
}
