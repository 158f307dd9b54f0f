//! `hiveplan schedule`

use clap::{Args, ValueEnum};

use super::exit::{CliResult, Stop};
use super::files::WORKSPACE;
use super::flags::AtFlag;
use super::plans::EnvFlag;
use super::terminal;
use crate::change::hazard::{Pattern, of_switches, refused_switches, unwatched_drain};
use crate::change::options::Options;
use crate::report::scheduler::{Job, cron, systemd};
use crate::report::timetable::{json, text};

/// Show the plan that is due and the coming switches, or the cron lines for them
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hiveplan schedule --env prod\n  hiveplan schedule --env prod --format cron --drain"
)]
pub(super) struct Schedule {
    #[command(flatten)]
    env: EnvFlag,
    #[command(flatten)]
    at: AtFlag,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// For cron and systemd: pass --drain to `activate`
    #[arg(long)]
    drain: bool,
    /// For cron and systemd: pass this --allow to `activate` (repeatable)
    #[arg(long, value_name = "HAZARD[:NAME]", value_delimiter = ',')]
    allow: Vec<Pattern>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A week at a glance
    Text,
    Json,
    /// Lines for a crontab
    Cron,
    /// A service and a timer
    Systemd,
}

impl Schedule {
    pub(super) fn run(self) -> CliResult {
        let scope = WORKSPACE.one_scope(&[], self.env.name())?;
        let (environment, timetable) = scope.timetable()?;
        let at = crate::jobs::inputs::moment_or_now(self.at.text(), &scope)?
            .try_into()
            .unwrap_or_default();
        let plans = WORKSPACE.scheduled_plans(&scope, &scope.complete(Options::default()))?;
        let hazards = of_switches(timetable, &plans);
        let write = match self.format {
            Format::Text => return terminal::print(&text(timetable, at, &hazards)),
            Format::Json => return terminal::print(&json(timetable, at, &hazards)),
            Format::Cron => cron,
            Format::Systemd => systemd,
        };
        for warning in refused_switches(&hazards, self.drain, &self.allow) {
            terminal::warning(&warning);
        }
        if self.drain && scope.metrics_sources(&[]).iter().any(|source| source.location.is_none()) {
            unwatched_drain(&hazards).into_iter().for_each(terminal::warning);
        }
        let [program, folder] = [std::env::current_exe(), std::env::current_dir()]
            .map(|path| path.map(|path| path.display().to_string()));
        let command =
            [&program.map_err(Stop::Output)?, "activate", "--due", "--env", &environment.name]
                .map(str::to_owned);
        let allowed =
            self.allow.iter().flat_map(|pattern| ["--allow".to_owned(), pattern.to_string()]);
        let job = Job {
            environment: &environment.name,
            variables: environment.url_variables().map(String::as_str).collect(),
            folder: folder.map_err(Stop::Output)?,
            command: command
                .into_iter()
                .chain(self.drain.then(|| "--drain".to_owned()))
                .chain(allowed)
                .collect(),
        };
        terminal::print(&write(timetable, &job))
    }
}
