//! The flags that `simulate` and `tune` share, and the reading of their history.

use std::path::PathBuf;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools as _;

use super::exit::{Code, Outcome, Stop};
use super::plans::Chosen;
use super::{files, terminal};
use crate::history::{CACHE_COUNTERS, History, Wanted, read_groups, read_history};
use crate::hive::routing::Query;
use crate::hive::stored::{Subject, SubjectKind};
use crate::hive::trigger::{Counter, CounterKind};
use crate::hive::version::Version;
use crate::plan::Plan;
use crate::report::count;
use crate::simulate::Rules;

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag of its own")]
pub(super) struct HistoryFlags {
    /// Past queries: CSV, or Beeline's export of the query history table; `-` for standard input
    #[arg(long, value_name = "FILE")]
    history: PathBuf,
    /// Take a value or a counter from a column with another header (repeatable)
    #[arg(long, value_name = "NAME=HEADER", value_parser = rename)]
    column: Vec<(String, String)>,
    /// Each user's groups: lines of `user,group,…`, or the output of `hdfs groups` or `getent group`
    #[arg(long, value_name = "FILE")]
    groups: Option<PathBuf>,
    /// Go on although a plan routes on something that the history lacks
    #[arg(long)]
    ignore_missing: bool,
    /// Go on without the rows that cannot be read
    #[arg(long)]
    skip_bad_rows: bool,
    /// The server has hive.server2.wm.delayed.move=true (Hive 4)
    #[arg(long)]
    delayed_move: bool,
    /// The server has hive.server2.wm.allow.any.pool.via.jdbc=true
    #[arg(long)]
    allow_any_pool: bool,
}

fn rename(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, header)| (name.trim().to_owned(), header.to_owned()))
        .ok_or("write NAME=HEADER, such as run_ms=duration")
}

/// Drawn only on a terminal.
pub(super) fn progress(what: &'static str, length: Option<u64>) -> ProgressBar {
    let (bar, template) = length
        .map_or((ProgressBar::new_spinner(), "{msg} {spinner} {elapsed}"), |length| {
            (ProgressBar::new(length), "{msg} {wide_bar} {percent}%")
        });
    bar.with_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    )
    .with_message(what)
    .with_finish(ProgressFinish::AndClear)
}

impl HistoryFlags {
    /// With no version stated, the rules are those of Hive 4.
    pub(super) fn rules(&self, chosen: &Chosen) -> Outcome<Rules> {
        let version = chosen.request.hive.or(chosen.plan.hive).unwrap_or(Version::Hive4);
        if self.delayed_move && version == Version::Hive3 {
            return Err(Stop::usage("Hive 3 has no delayed move"));
        }
        Ok(Rules { version, delayed_move: self.delayed_move, allow_any_pool: self.allow_any_pool })
    }

    /// The history, and what going on with it assumes.
    pub(super) fn read(&self, plans: &[&Plan]) -> Outcome<(History, Vec<String>)> {
        let watched = plans
            .iter()
            .flat_map(|plan| plan.triggers.values())
            .map(|trigger| trigger.condition.counter.clone());
        let cache =
            CACHE_COUNTERS.map(|name| Counter { name: name.to_owned(), kind: CounterKind::Custom });
        let counters = watched
            .filter(|counter| counter.kind != CounterKind::Time)
            .chain(cache)
            .sorted()
            .dedup()
            .collect_vec();
        let groups = self
            .groups
            .as_ref()
            .map(|path| Ok::<_, Stop>(read_groups(&files::read(path)?)?))
            .transpose()?;
        let (name, size) = (
            files::name(&self.history),
            self.history.metadata().ok().map(|file| file.len()).filter(|&size| size > 0),
        );
        let input = progress("Reading", size).wrap_read(files::open(&self.history)?);
        let history = read_history(
            input,
            &Wanted { renames: &self.column, counters: &counters, groups: groups.as_ref() },
        );
        let history = history.map_err(|cause| {
            Stop::Message(Code::Invalid, format!("{name} cannot be read as a history: {cause}"))
        })?;

        let mut notes = Vec::from_iter(self.bad_rows(&history, &name)?);
        if history.queries.is_empty() {
            return Err(Stop::Message(
                Code::Invalid,
                format!("{name} has no query that would go through a pool"),
            ));
        }
        for (kind, column) in SubjectKind::ALL
            .into_iter()
            .zip(["user", "groups", "application"])
            .filter(|(_, column)| history.lacks.contains(column))
        {
            let routes_on_it = |plan: &&&Plan| {
                plan.mappings
                    .iter()
                    .flat_map(|group| &group.subjects)
                    .any(|subject| subject.kind == kind)
            };
            let Some(plan) = plans.iter().find(routes_on_it) else { continue };
            if !self.ignore_missing {
                let source = match (kind, &groups) {
                    (SubjectKind::Group, None) => "--groups FILE",
                    (SubjectKind::Group, Some(_)) => {
                        "a --groups file whose lines start with its users (this one names none of them)"
                    }
                    _ => &format!("--column {column}=HEADER"),
                };
                let message = format!(
                    "plan `{}` maps {}s, and the history has none\nGive them with {source}, or go on with --ignore-missing.",
                    plan.name.value,
                    kind.word()
                );
                return Err(Stop::Message(Code::Invalid, message));
            }
            notes.push(format!(
                "The history has no {}s, so no mapping of one matches here.",
                kind.word()
            ));
        }
        notes.extend(plans.iter().filter_map(|plan| nobody_mapped(plan, &history)));
        Ok((history, notes))
    }

    fn bad_rows(&self, history: &History, name: &str) -> Outcome<Option<String>> {
        let tell = if self.skip_bad_rows { terminal::warning } else { terminal::error };
        history.complaints.iter().for_each(|(line, cause)| {
            tell(&format!("{name}, line {line}: {}", crate::report::printable(cause)));
        });
        match (history.bad_rows, self.skip_bad_rows) {
            (0, _) => Ok(None),
            (bad, true) => Ok(Some(format!("Rows that could not be read are left out: {bad}."))),
            (bad, false) => Err(Stop::Message(
                Code::Invalid,
                format!(
                    "{} cannot be read; mend that, or go on with --skip-bad-rows",
                    count(bad, "row")
                ),
            )),
        }
    }
}

fn nobody_mapped(plan: &Plan, history: &History) -> Option<String> {
    let mappings = plan.lower().mappings;
    let is_mapped =
        |kind, name: &String| mappings.contains_key(&Subject { kind, name: name.clone() });
    let matches = |client: &Query| {
        is_mapped(SubjectKind::User, &client.user)
            || client.groups.iter().any(|group| is_mapped(SubjectKind::Group, group))
            || client.application.iter().any(|name| is_mapped(SubjectKind::Application, name))
    };
    (!mappings.is_empty() && !history.clients.iter().any(matches)).then(|| {
        format!("No query matches a mapping of `{}`. Names must match exactly, in lower case and with no realm.", plan.name.value)
    })
}
