//! `hiveplan schema`

use clap::{Args, ValueEnum};

use super::exit::CliResult;
use super::terminal;
use crate::plan::schema::{self, of};
use crate::report;

/// Print a JSON Schema: of plan files, for editors, or of a command's JSON output
#[derive(Args)]
#[command(after_help = "Example:\n  hiveplan schema > schemas/plan.schema.json")]
pub(super) struct Schema {
    /// Which schema
    #[arg(value_enum, default_value = "plan")]
    name: Name,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Plan,
    /// hiveplan.yaml
    Project,
    /// A cluster file
    Cluster,
    Check,
    Diff,
    Rehearse,
    Route,
    Show,
    Size,
    Capacity,
    Simulate,
    Status,
    Schedule,
}

impl Schema {
    pub(super) fn run(self) -> CliResult {
        terminal::print(&report::json(&match self.name {
            Name::Plan => schema::plan(),
            Name::Project => of::<crate::plan::project::Project>(),
            Name::Cluster => of::<crate::sizing::capacity::file::ClusterFile>(),
            Name::Size => of::<report::size::SizeReport>(),
            Name::Capacity => of::<report::capacity::CapacityReport>(),
            Name::Simulate => of::<report::simulation::Simulation>(),
            Name::Status => of::<report::status::StatusReport<'_>>(),
            Name::Schedule => of::<report::timetable::ScheduleReport<'_>>(),
            Name::Check => of::<report::findings::CheckReport>(),
            Name::Diff => of::<report::diff::DiffReport>(),
            Name::Route => of::<report::route::RouteReport>(),
            Name::Show => of::<report::outline::Outline>(),
            Name::Rehearse => of::<report::rehearsal::RehearsalReport>(),
        }))
    }
}
