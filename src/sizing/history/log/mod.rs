//! HiveServer2's log as the lives of its queries. `report`, `status --log` and a replay's history all read it here.
//!
//! files → lines (`line`, `statement`) → events (`event`, `clock`) → lives (`tracker`, `plans`)

mod clock;
mod event;
mod files;
mod life;
mod line;
mod plans;
mod statement;
mod time;
mod tracker;
mod work;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use jiff::tz::TimeZone;
pub(crate) use life::{Client, End, Life, Name, Stay, Turn};
pub(super) use line::{LogLine, without_json};
pub(crate) use plans::LoadedPlan;
pub(crate) use tracker::{Detail, Restart};

use self::clock::ServerClock;
use self::files::{LogFiles, family};
use self::tracker::Tracker;
use super::HistoryError;
use super::error::MAX_ROWS;
use super::open::{Content, Opened};

/// What one HiveServer2's logs tell beside its queries. Its times, and those of its lives, need `utc`.
pub(crate) struct ServerLog {
    /// That of its last file with queries.
    pub name: String,
    pub first_line: i64,
    pub last_line: i64,
    /// Its clock less UTC at the end, if the log tells.
    pub zone_ms: Option<i64>,
    pub plans: Vec<LoadedPlan>,
    pub restarts: Vec<Restart>,
    /// By pool: the queries that ended while they waited. Hive gives each a slot later, and never frees it.
    pub abandoned: BTreeMap<Name, usize>,
    pub has_routes: bool,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    ahead_of_utc: i64,
    /// Its place among those that were read, as each life is told with it.
    pub number: usize,
}

impl ServerLog {
    /// As milliseconds since the epoch.
    pub(crate) fn utc(&self, time: i64) -> i64 {
        time - self.ahead_of_utc
    }
}

struct Reader<'a> {
    files: LogFiles,
    clock: ServerClock,
    tracker: Tracker<'a>,
}

/// Tells each statement once, with the number of its server. Returns the servers that have run any.
///
/// The files have these `names`, and are in order of their start. Those that overlap in time are of different servers.
/// `zone` stands in for a server's own until its log has told that.
pub(super) fn read<'a>(
    logs: impl Iterator<Item = Result<Opened<'a>, HistoryError>>,
    names: &[String],
    detail: Detail<'_>,
    zone: Option<&TimeZone>,
    tell: &mut dyn FnMut(usize, Life),
) -> Result<Vec<ServerLog>, HistoryError> {
    let (mut readers, mut told) = (Vec::<Reader<'_>>::new(), 0);
    let last_of_family: BTreeMap<&str, usize> =
        names.iter().map(|name| family(name)).zip(0..).collect();
    let (mut later, mut starts, mut copies) =
        (last_of_family.keys().copied().collect::<BTreeSet<_>>(), BTreeSet::new(), Vec::new());
    for (at, log) in logs.enumerate() {
        let log = log?;
        if last_of_family.get(family(&log.name)) == Some(&at) {
            later.remove(family(&log.name));
        }
        if matches!(log.content, Content::Log { .. }) && !starts.insert(log.digest_of_start()) {
            copies.push(format!("{} starts as another of these logs does, so it is taken for a copy, and is not read.", log.name));
            continue;
        }
        let fits = readers
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(at, own)| Some((own.files.fit(&log, &later)?, at)));
        let number = fits.max_by_key(|(fit, _)| *fit).map_or(readers.len(), |(_, at)| at);
        if number == readers.len() {
            readers.push(Reader {
                files: LogFiles::default(),
                clock: ServerClock::new(zone),
                tracker: Tracker::new(detail),
            });
        }
        let Reader { files, clock, tracker } = &mut readers[number];
        files.read(log, &mut |thread, time, event| {
            let time = clock.time_of(time, event);
            clock.correct(tracker.pass(thread, time, event));
            told += tracker.ended.len();
            tracker.ended.drain(..).for_each(|life| tell(number, life));
            if told + tracker.open_count() > MAX_ROWS {
                Err(HistoryError::TooManyRows)
            } else {
                Ok(())
            }
        })?;
    }

    let (servers, others): (Vec<_>, Vec<_>) =
        readers.into_iter().enumerate().partition(|(_, reader)| reader.tracker.has_statements);
    let others = LogFiles::joined(others.into_iter().map(|(_, reader)| reader.files));
    if servers.is_empty() {
        return Err(others.why_no_query());
    }
    let finish = |(number, reader): (usize, Reader<'_>)| {
        reader.finish(number, &mut |life| tell(number, life))
    };
    let mut servers: Vec<ServerLog> = servers.into_iter().map(finish).collect();
    servers[0].warnings.extend(others.warnings().into_iter().chain(copies));
    Ok(servers)
}

impl Reader<'_> {
    fn finish(mut self, number: usize, tell: &mut dyn FnMut(Life)) -> ServerLog {
        let last_line = self.clock.last_time(self.files.end());
        self.tracker.finish(last_line, tell);
        let Tracker { plans, restarts, abandoned, has_routes, first_event, .. } = self.tracker;
        ServerLog {
            name: self.files.name(),
            first_line: first_event.unwrap_or(last_line),
            last_line,
            zone_ms: self.clock.zone_ms(),
            plans: plans.all,
            restarts,
            abandoned: abandoned
                .into_values()
                .flatten()
                .sorted()
                .dedup_with_count()
                .map(|(count, pool)| (pool, count))
                .collect(),
            has_routes,
            notes: self.files.notes().into_iter().chain(self.clock.note()).collect(),
            warnings: self.files.warnings(),
            ahead_of_utc: self.clock.ahead_of_utc,
            number,
        }
    }
}
