//! `hiveplan simulate`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use itertools::Itertools as _;

use super::exit::{CliResult, Stop};
use super::files::WORKSPACE;
use super::flags::HiveFlag;
use super::history::{HistoryFlags, progress};
use super::plans::EnvFlag;
use super::terminal;
use crate::change::options::Options;
use crate::project::workspace::is_yaml;
use crate::report::{self, simulation::Simulation};
use crate::sizing::simulate::{replay, replay_timetable};

/// Replay past queries through a plan, or through several side by side
#[derive(Args)]
#[command(
    after_help = "Example:\n  hiveplan simulate plans/daytime.yaml --history examples/history.csv --format html > replay.html"
)]
pub(super) struct Simulate {
    /// Plan files or, with --env, the names of plans [default: the environment's schedule, with and without draining]
    #[arg(required_unless_present = "env", value_name = "PLAN")]
    plans: Vec<PathBuf>,
    #[command(flatten)]
    history: HistoryFlags,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    env: EnvFlag,
    #[command(flatten)]
    version: HiveFlag,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// One page with charts
    Html,
}

impl Simulate {
    pub(super) fn run(self) -> CliResult {
        let simulation =
            if self.plans.is_empty() { self.through_timetable() } else { self.through_plans() }?;
        terminal::print(&match self.format {
            Format::Text => simulation.text(),
            Format::Json => report::json(&simulation),
            Format::Html => report::html::page(&simulation),
        })
    }

    fn through_timetable(&self) -> CliResult<Simulation> {
        let scope = WORKSPACE.one_scope(&[], self.env.name())?;
        let options = scope.complete(Options { hive: self.version.hive, ..Options::default() });
        let (timetable, all) = (scope.timetable()?.1, WORKSPACE.scheduled_plans(&scope, &options)?);
        let scheduled = scope.environment.iter().flat_map(|environment| &environment.schedule);
        let scheduled = scheduled.map(|name| &name.value).collect_vec();
        let plans = all.iter().filter(|plan| scheduled.contains(&&plan.name.value)).collect_vec();
        let (rules, history) =
            (self.history.rules(plans[0], &options)?, self.history.read(&plans)?);
        Ok(Simulation::new(&history, replay_timetable(timetable, &plans, &history, rules)))
    }

    fn through_plans(&self) -> CliResult<Simulation> {
        if self.plans.iter().any(|plan| !is_yaml(plan) && plan.to_string_lossy().contains(".log")) {
            return Err(Stop::Usage(
                "a log is no plan; for several, repeat --history or name their folder",
            ));
        }
        let chosen: Vec<_> = self
            .plans
            .iter()
            .map(|plan| WORKSPACE.choose(plan, self.env.name(), self.version.hive))
            .try_collect()?;
        let rules: Vec<_> = chosen
            .iter()
            .map(|chosen| self.history.rules(&chosen.plan, &chosen.options))
            .try_collect()?;
        let history = self.history.read(&chosen.iter().map(|chosen| &chosen.plan).collect_vec())?;
        let bar = progress("Replaying", Some((history.queries.len() * chosen.len()) as u64));
        // Two versions of one plan are told apart by their files.
        let shares_names = !chosen.iter().map(|chosen| &chosen.plan.name.value).all_unique();
        let all = chosen.iter().zip(rules).map(|(chosen, rules)| {
            let mut results =
                replay(&chosen.plan, &chosen.plan.lower(), &history, rules, &|count| {
                    bar.inc(count as u64);
                });
            if shares_names && !matches!(self.format, Format::Json) {
                results.name = crate::text::printable(chosen.source.name());
            }
            results
        });
        Ok(Simulation::new(&history, all.collect()))
    }
}
