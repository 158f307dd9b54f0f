//! The flags that `simulate`, `tune` and `suggest` share, and the reading of their history.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools as _;

use super::exit::CliResult;
use super::files::{self, WORKSPACE};
use super::terminal;
use crate::change::options::Options;
use crate::plan::Plan;
use crate::project::workspace::name_of;
use crate::sizing::history::{History, Opener, WORK_COLUMNS, log_start, read_groups};
use crate::sizing::simulate::{Reading, Rules, SimulationError};
use crate::text::diagnostic::Unreadable;

#[derive(Args)]
pub(super) struct HistoryFiles {
    /// Past queries: CSV, Beeline's export of the query history table, or HiveServer2's logs or their folder; `-` for standard input (repeatable)
    #[arg(long, value_name = "PATH", required = true)]
    history: Vec<PathBuf>,
    /// Take a value or a counter from a column with another header (repeatable)
    #[arg(long, value_name = "NAME=HEADER", value_parser = rename)]
    column: Vec<(String, String)>,
    /// Each user's groups: lines of `user,group,…`, or the output of `hdfs groups` or `getent group`
    #[arg(long, value_name = "FILE")]
    groups: Option<PathBuf>,
    /// Go on without the rows that cannot be read
    #[arg(long)]
    skip_bad_rows: bool,
}

#[derive(Args)]
pub(super) struct HistoryFlags {
    #[command(flatten)]
    files: HistoryFiles,
    /// Let run times follow each query's share of this many executors, by the history's task times
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    executors: Option<u32>,
    /// Go on although a plan routes on something that the history lacks
    #[arg(long)]
    ignore_missing: bool,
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
    pub(super) fn rules(&self, plan: &Plan, options: &Options) -> CliResult<Rules> {
        Ok(Rules {
            executors: self.executors,
            ..Rules::of(plan, options.hive, self.delayed_move, self.allow_any_pool)?
        })
    }

    pub(super) fn read(&self, plans: &[&Plan]) -> CliResult<History> {
        let history = self.files.read(plans, self.ignore_missing, self.executors.is_some())?;
        if self.executors.is_some() && !history.counters.contains_key(WORK_COLUMNS[0]) {
            return Err(SimulationError::NoTaskTimes.into());
        }
        Ok(history)
    }
}

fn opener<'a>(path: &'a Path, bar: &'a ProgressBar) -> Opener<'a> {
    Box::new(|| Ok(Box::new(bar.wrap_read(files::open(path)?)) as Box<dyn Read>))
}

impl HistoryFiles {
    /// Logs come in order of time, whatever their rotation has named them. A folder stands for its logs.
    fn paths(&self) -> CliResult<Vec<PathBuf>> {
        if let [only] = &self.history[..]
            && !only.is_dir()
        {
            if only != "-" {
                only.metadata().map_err(|cause| Unreadable::Io { path: only.clone(), cause })?;
            }
            return Ok(vec![only.clone()]);
        }
        let mut found = Vec::new();
        for given in &self.history {
            for path in WORKSPACE.expand(given)? {
                let start = log_start(opener(&path, &ProgressBar::hidden()))
                    .map_err(|cause| Unreadable::Io { path: path.clone(), cause })?;
                if start.is_some() || path == *given {
                    found.push((start, path));
                } else {
                    terminal::note(&format!(
                        "{} is no log of HiveServer2, and is not read",
                        path.display()
                    ));
                }
            }
        }
        Ok(found
            .into_iter()
            .sorted()
            .map(|(_, path)| path)
            .unique_by(|path| WORKSPACE.real(path))
            .collect())
    }

    pub(super) fn read(
        &self,
        plans: &[&Plan],
        ignore_missing: bool,
        with_work: bool,
    ) -> CliResult<History> {
        let groups = self.groups.as_ref().map(|path| WORKSPACE.read(path)).transpose()?;
        let reading = Reading {
            renames: &self.column,
            groups: groups.as_ref().map(read_groups).transpose()?,
            skip_bad_rows: self.skip_bad_rows,
            ignore_missing,
            with_work,
        };
        let paths = self.paths()?;
        let size: u64 = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let bar = progress("Reading", Some(size).filter(|&size| size > 0));
        let (name, files) = (
            self.history.iter().map(|path| name_of(path)).join(", "),
            paths.iter().map(|path| opener(path, &bar)).collect(),
        );
        let complain = if self.skip_bad_rows { terminal::warning } else { terminal::error };
        Ok(reading.read(&name, files, plans, &complain)?)
    }
}
