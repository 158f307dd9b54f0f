//! Puts queries together from HiveServer2's log. Each DAG takes a slot of its own, so each becomes a row.

use std::collections::BTreeMap;
use std::io::{BufRead, Read as _};

use csv::ByteRecord;
use itertools::Itertools as _;

use super::columns::Columns;
use super::error::MAX_ROWS;
use super::log_line::{LogEvent, LogLine};
use super::rows::Rows;
use super::{History, HistoryError, WORK_COLUMNS, Wanted};
use crate::hive::stored::EntityType;

const HEADERS: [&str; 8] = [
    "query_id",
    "submit_time",
    "compile_ms",
    "run_ms",
    "user",
    "groups",
    "application",
    "requested_pool",
];
/// Of a longer line only the start is read.
const MAX_LINE_BYTES: u64 = 1 << 16;
const MAX_SKIPPED_BYTES: u64 = 64 << 20;
/// Threads do not log in exact order.
const OVERLAP_MS: i64 = 1000;
/// Zones differ from UTC by whole quarters of an hour.
const ZONE_STEP_MS: i64 = 900_000;
/// LLAP's two counters leave out the time that tasks wait in a daemon. Tez's own includes it.
const RUNNING_NS: [&str; 2] = ["GUARANTEED_RUNNING_NS", "SPECULATIVE_RUNNING_NS"];
const WALL_CLOCK: &str = "WALL_CLOCK_MILLIS";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    BeganEarlier,
    NeverEnded,
    GaveUpWaiting,
    ClockChanged,
}

impl Loss {
    fn reason(self) -> &'static str {
        match self {
            Self::BeganEarlier => "began before the log does",
            Self::NeverEnded => "had not ended when the log does",
            Self::GaveUpWaiting => "ended while waiting for a slot",
            Self::ClockChanged => "ran while the clock was changed",
        }
    }
}

#[derive(Default)]
struct Dag {
    asked: i64,
    client: Option<[String; 4]>,
    started: Option<i64>,
    first_task: Option<i64>,
    ended: Option<i64>,
    /// Since when so many tasks are at work.
    at_work: (i64, i64),
    /// The sum of those tasks over time, and that time.
    widths: (i64, i64),
    counters: BTreeMap<String, i64>,
}

#[derive(Default)]
struct Operation {
    submitted: Option<i64>,
    user: String,
    executing: Option<i64>,
    has_failed: bool,
    dags: Vec<Dag>,
}

/// What a thread is busy with. With `hive.exec.parallel`, a DAG has a thread of its own.
#[derive(Default)]
struct Worker {
    query: Option<String>,
    dag: Option<Dag>,
}

struct Assembler<'a> {
    rows: Rows<'a>,
    counters: &'a [String],
    operations: BTreeMap<String, Operation>,
    workers: BTreeMap<String, Worker>,
    /// The server's clock less UTC, once a line has told both.
    offset: Option<i64>,
    has_routes: bool,
    cut_short: usize,
    losses: BTreeMap<Loss, usize>,
}

pub(super) fn read_logs(
    logs: impl Iterator<Item = Result<impl BufRead, HistoryError>>,
    wanted: &Wanted<'_>,
) -> Result<History, HistoryError> {
    let counters = wanted.counters.iter().map(|counter| counter.name.clone()).collect_vec();
    let headers = HEADERS.map(str::to_owned).into_iter().chain(counters.clone()).collect();
    let columns = Columns::find(headers, wanted.renames, wanted.counters)
        .map_err(|cause| HistoryError::Header { line: 1, cause })?;
    let mut assembler = Assembler {
        rows: Rows::new(&columns, b','),
        counters: &counters,
        operations: BTreeMap::new(),
        workers: BTreeMap::new(),
        offset: None,
        has_routes: false,
        cut_short: 0,
        losses: BTreeMap::new(),
    };
    let (mut bytes, mut latest, mut overlaps) = (Vec::new(), i64::MIN, false);
    for log in logs {
        let (mut log, mut earlier_end) = (log?, Some(latest));
        while log.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
            if bytes.last() != Some(&b'\n')
                && log.by_ref().take(MAX_SKIPPED_BYTES).skip_until(b'\n')? as u64
                    == MAX_SKIPPED_BYTES
            {
                return Err(HistoryError::EndlessLine(MAX_SKIPPED_BYTES >> 20));
            }
            let text = String::from_utf8_lossy(&bytes);
            if let Some((line, event)) =
                LogLine::parse(&text).and_then(|line| line.event().map(|event| (line, event)))
                && let Some(time) = line.time()
            {
                overlaps |= earlier_end.take().is_some_and(|end| time + OVERLAP_MS < end);
                latest = latest.max(time);
                assembler.pass(line.thread, time, &event);
            }
            if assembler.rows.history.queries.len() + assembler.operations.len() > MAX_ROWS {
                return Err(HistoryError::TooManyRows);
            }
            bytes.clear();
        }
    }
    let overlap = "These logs overlap in time, and count as one server's here. Each HiveServer2 has slots and threads of its own, so replay each one's logs alone.";
    assembler.rows.history.notes.extend(overlaps.then(|| overlap.to_owned()));
    assembler.finish(wanted)
}

impl Assembler<'_> {
    fn pass(&mut self, thread: &str, time: i64, event: &LogEvent<'_>) {
        if let LogEvent::Received { epoch: Some(epoch), .. }
        | LogEvent::GotSlot { epoch: Some(epoch) } = *event
        {
            let steps = time
                .saturating_sub(epoch)
                .saturating_add(ZONE_STEP_MS / 2)
                .div_euclid(ZONE_STEP_MS);
            self.offset = (steps.abs() <= 4 * 24).then(|| steps * ZONE_STEP_MS).or(self.offset);
        }
        match *event {
            LogEvent::Received { id, user, .. } => {
                self.operations.insert(
                    id.to_owned(),
                    Operation {
                        submitted: Some(time),
                        user: user.to_owned(),
                        ..Operation::default()
                    },
                );
            }
            LogEvent::Compiling(id) => {
                self.operations.entry(id.to_owned()).or_default().submitted.get_or_insert(time);
            }
            LogEvent::Executing(id) => {
                // Only another server's log can have this thread in the middle of a DAG.
                self.close_dag(thread, None);
                self.operations.entry(id.to_owned()).or_default().executing = Some(time);
                self.workers
                    .insert(thread.to_owned(), Worker { query: Some(id.to_owned()), dag: None });
            }
            LogEvent::Routed(client) => {
                self.has_routes = true;
                self.close_dag(thread, Some(time));
                let dag =
                    Dag { asked: time, client: Some(client.map(str::to_owned)), ..Dag::default() };
                self.workers.entry(thread.to_owned()).or_default().dag = Some(dag);
            }
            LogEvent::GotSession(id) => {
                let worker = self.workers.entry(thread.to_owned()).or_default();
                worker.query = Some(id.to_owned());
                worker.dag.get_or_insert(Dag { asked: time, ..Dag::default() });
            }
            LogEvent::NextStage => self.close_dag(thread, Some(time)),
            LogEvent::Failed => {
                let id = self.workers.get(thread).and_then(|worker| worker.query.as_ref());
                id.and_then(|id| self.operations.get_mut(id))
                    .into_iter()
                    .for_each(|query| query.has_failed = true);
            }
            LogEvent::Ended { id, took_ms, is_cut_short } => {
                self.end(id, time, took_ms, is_cut_short);
            }
            _ => {
                if let Some(dag) =
                    self.workers.get_mut(thread).and_then(|worker| worker.dag.as_mut())
                {
                    dag.pass(time, event, self.counters);
                }
            }
        }
    }

    fn close_dag(&mut self, thread: &str, ended: Option<i64>) {
        let Some(Worker { query: Some(id), dag }) = self.workers.get_mut(thread) else { return };
        if let Some((query, dag)) = self.operations.get_mut(id).zip(dag.take()) {
            query.dags.push(Dag { ended, ..dag });
        }
    }

    fn end(&mut self, id: &str, time: i64, took_ms: Option<i64>, is_cut_short: bool) {
        let mut query = self.operations.remove(id).unwrap_or_default();
        let own = self.workers.extract_if(.., |_, worker| worker.query.as_deref() == Some(id));
        query.dags.extend(own.filter_map(|(_, worker)| worker.dag));
        let loss = match query.submitted.zip(query.executing) {
            None => Some(Loss::BeganEarlier),
            Some((_, from))
                if took_ms.is_some_and(|took| {
                    (time - from).abs_diff(took) > ZONE_STEP_MS.unsigned_abs()
                }) =>
            {
                Some(Loss::ClockChanged)
            }
            _ => query.dags.iter().any(|dag| dag.started.is_none()).then_some(Loss::GaveUpWaiting),
        };
        if let Some(loss) = loss {
            *self.losses.entry(loss).or_default() += 1;
            return;
        }
        self.rows.history.fetch_only += usize::from(query.dags.is_empty());
        if let Some(last) = query.dags.last_mut().filter(|_| is_cut_short || query.has_failed) {
            self.cut_short += 1;
            // Its counters leave out the tasks that were still running.
            last.counters
                .retain(|name, _| !RUNNING_NS.contains(&name.as_str()) && name != WALL_CLOCK);
        }
        for dag in &query.dags {
            let (submitted, started) =
                (query.submitted.unwrap_or(time), dag.started.unwrap_or(time));
            let times = [
                submitted - self.offset.unwrap_or(0),
                dag.asked - submitted,
                dag.ended.unwrap_or(time) - started,
            ];
            let client = dag.client.clone().unwrap_or([
                query.user.clone(),
                String::new(),
                String::new(),
                String::new(),
            ]);
            let counters = self
                .counters
                .iter()
                .map(|name| dag.counter(name).map(|value| value.to_string()).unwrap_or_default());
            let cells = [id.to_owned()]
                .into_iter()
                .chain(times.map(|time| time.to_string()))
                .chain(client)
                .chain(counters);
            // Only a time that runs backwards can fail.
            if self.rows.add(&cells.collect::<ByteRecord>()).is_err() {
                *self.losses.entry(Loss::ClockChanged).or_default() += 1;
            }
        }
    }

    fn finish(mut self, wanted: &Wanted<'_>) -> Result<History, HistoryError> {
        let open = self.operations.values().filter(|query| query.executing.is_some()).count();
        self.losses.extend((open > 0).then_some((Loss::NeverEnded, open)));
        if self.rows.history.queries.is_empty()
            && self.rows.history.fetch_only == 0
            && self.losses.is_empty()
        {
            return Err(HistoryError::SilentLog);
        }
        let mut history = self.rows.finish(wanted.groups)?;
        history.incomplete = self.losses.values().sum();
        history.utc_offset_ms = self.offset.unwrap_or(0);
        let reasons =
            self.losses.iter().map(|(loss, count)| format!("{count} {}", loss.reason())).join(", ");
        history.notes.extend([
            (history.incomplete > 0).then(|| format!("Queries that could not be put together from the log are left out: {reasons}.")),
            (self.cut_short > 0).then(|| format!("Queries that failed or were killed run only as long as they did then: {}.", self.cut_short)),
            self.offset.is_none().then(|| "The log does not tell its time zone, so its times are taken as UTC.".to_owned()),
        ].into_iter().flatten());
        if !self.has_routes {
            history.lacks.extend(wanted.groups.is_none().then_some(EntityType::Group));
            history.lacks.push(EntityType::Application);
        }
        Ok(history)
    }
}

impl Dag {
    fn pass(&mut self, time: i64, event: &LogEvent<'_>, wanted: &[String]) {
        match *event {
            LogEvent::GotSlot { .. } | LogEvent::DagStarts => {
                self.started = self.started.or(Some(time));
            }
            LogEvent::Progress { at_work, total, widest } => {
                self.first_task = self.first_task.or((at_work > 0).then_some(time));
                let (since, tasks) = std::mem::replace(&mut self.at_work, (time, at_work));
                if tasks > 0 {
                    let ms = (time - since).clamp(0, u32::MAX.into());
                    self.widths = (
                        self.widths.0.saturating_add(ms.saturating_mul(tasks)),
                        self.widths.1 + ms,
                    );
                }
                for (name, value) in [("DAG_TOTAL_TASKS", total), ("VERTEX_TOTAL_TASKS", widest)] {
                    self.counters.insert(name.to_owned(), value);
                }
            }
            LogEvent::Counter(name, value)
                if RUNNING_NS.contains(&name)
                    || name == WALL_CLOCK
                    || wanted.iter().any(|own| own == name) =>
            {
                self.counters.insert(name.to_owned(), value);
            }
            _ => {}
        }
    }

    fn counter(&self, name: &str) -> Option<i64> {
        let get = |name: &str| self.counters.get(name).copied();
        match WORK_COLUMNS.iter().position(|column| *column == name) {
            Some(0) => RUNNING_NS
                .iter()
                .filter_map(|name| Some(get(name)? / 1_000_000))
                .sum1()
                .or(get(WALL_CLOCK)),
            Some(1) => self.widths.0.saturating_add(self.widths.1 / 2).checked_div(self.widths.1),
            Some(2) => Some(self.first_task? - self.started?),
            _ => get(name),
        }
    }
}
