//! `hiveplan schedule`

use clap::{Args, ValueEnum};

use super::exit::{CliResult, Stop};
use super::files::WORKSPACE;
use super::flags::AtFlag;
use super::plans::EnvFlag;
use super::terminal;
use crate::Pattern;
use crate::jobs::schedule::{self, ActivateFlags};
use crate::report::{scheduler, timetable};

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
        let schedule = schedule::Schedule::of(WORKSPACE, &scope, self.at.text())?;
        let flags = ActivateFlags { drain: self.drain, allow: &self.allow };
        let job = || {
            for warning in schedule.warnings(&flags) {
                terminal::warning(&warning);
            }
            schedule.job(&flags).map_err(Stop::Output)
        };
        terminal::print(&match self.format {
            Format::Text => timetable::text(schedule.timetable, schedule.at, &schedule.hazards),
            Format::Json => timetable::json(schedule.timetable, schedule.at, &schedule.hazards),
            Format::Cron => scheduler::cron(schedule.timetable, &job()?),
            Format::Systemd => {
                let job = job()?;
                if let Some(warning) = job.root_warning() {
                    terminal::warning(warning);
                }
                scheduler::systemd(schedule.timetable, &job)
            }
        })
    }
}
