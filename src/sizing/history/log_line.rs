//! One line of HiveServer2's log, in the layouts of Apache Hive, HDP and CDP.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::hive::trigger::CounterKind;
use crate::plan::units::amount;

const STAMP_BYTES: usize = "2025-01-31T09:30:00,000".len();
const LEVELS: [&str; 6] = ["INFO", "WARN", "ERROR", "DEBUG", "TRACE", "FATAL"];

pub(super) struct LogLine<'a> {
    stamp: &'a str,
    pub thread: &'a str,
    pub message: &'a str,
}

/// What a line says about a query. Ids are Hive's query ids.
pub(super) enum LogEvent<'a> {
    /// Only Hive 4 logs this, with the user and the epoch time.
    Received {
        id: &'a str,
        user: &'a str,
        epoch: Option<i64>,
    },
    Compiling(&'a str),
    Executing(&'a str),
    /// The user, the groups, the application and the requested pool. Only an active plan logs this.
    Routed([&'a str; 4]),
    GotSlot {
        epoch: Option<i64>,
    },
    GotSession(&'a str),
    DagStarts,
    /// How many tasks the vertices at work have left, how many all vertices have, and how many the widest has.
    Progress {
        at_work: i64,
        total: i64,
        widest: i64,
    },
    Counter(&'a str, i64),
    /// The query goes on with work that needs no slot.
    NextStage,
    Failed,
    Ended {
        id: &'a str,
        took_ms: Option<i64>,
        is_cut_short: bool,
    },
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

fn or_empty(value: &str) -> &str {
    if value == "null" { "" } else { value }
}

impl<'a> LogLine<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let (stamp, rest) =
            line.split_at_checked(STAMP_BYTES).filter(|(stamp, _)| stamp.as_bytes()[4] == b'-')?;
        let rest = rest.trim_start_matches(|letter: char| letter != ' ').trim_start();
        let rest = LEVELS.iter().find_map(|level| rest.strip_prefix(level))?;
        let (thread, rest) = rest.split_once('[')?.1.split_once(']')?;
        let message = match rest.strip_prefix(": ") {
            // HDP: `[thread]: logger (File.java:method(1)) - message`. CDP has its logger before the thread.
            Some(rest)
                if rest
                    .split(' ')
                    .nth(1)
                    .is_some_and(|word| word.starts_with('(') && word.ends_with("))")) =>
            {
                rest.split_once(") - ")?.1
            }
            Some(message) => message,
            None => rest.split_once(": ")?.1,
        };
        Some(Self { stamp, thread, message: message.trim_end() })
    }

    /// On the server's clock, as if that were UTC.
    pub(super) fn time(&self) -> Option<i64> {
        Some(Offset::UTC.to_timestamp(self.stamp.parse::<DateTime>().ok()?).ok()?.as_millisecond())
    }

    /// Each is known by the start of its message, which a query's own text cannot reach.
    pub(super) fn event(&self) -> Option<LogEvent<'a>> {
        let message = self.message;
        let after = |start: &str| message.strip_prefix(start);
        let number = |start, end| between(message, start, end)?.parse::<i64>().ok();
        let ended = |id, seconds: &str, is_cut_short| {
            let took_ms = amount(seconds, CounterKind::Time).ok();
            LogEvent::Ended { id, took_ms, is_cut_short }
        };
        Some(if after("[opType=EXECUTE_STATEMENT").is_some() {
            let user = between(message, "userName=", ", ipAddress=").map_or("", or_empty);
            LogEvent::Received {
                id: between(message, "queryId=", ",")?,
                user,
                epoch: number("startTime=", ","),
            }
        } else if let Some(rest) = after("Compiling command(queryId=") {
            LogEvent::Compiling(rest.split_once(')')?.0)
        } else if let Some(rest) = after("Executing command(queryId=") {
            let (id, rest) = rest.split_once(')')?;
            rest.strip_prefix(" has been interrupted after ")
                .map_or(LogEvent::Executing(id), |took| ended(id, took, true))
        } else if let Some(rest) = after("Completed executing command(queryId=") {
            rest.split_once("); Time taken: ").map(|(id, took)| ended(id, took, false))?
        } else if let Some(rest) = after("Mapping input: {") {
            let (user, rest) = rest.rsplit_once("} mapped to pool")?.0.split_once("; app ")?;
            let (rest, groups) = rest.rsplit_once("; groups ")?;
            let (application, pool) = rest.rsplit_once("; pool ")?;
            LogEvent::Routed(
                [user, groups.trim_matches(['[', ']']), application, pool].map(or_empty),
            )
        } else if after("Added WMEvent: EventType: GET ").is_some() {
            LogEvent::GotSlot {
                epoch: number("EventStartTimestamp: ", " ")
                    .zip(number("elapsedTime: ", " "))
                    .and_then(|(start, took)| start.checked_add(took)),
            }
        } else if let Some(rest) = after("Subscribed to counters: ") {
            LogEvent::GotSession(rest.rsplit_once(" for queryId: ")?.1)
        } else if after("Dag name: ").is_some() {
            LogEvent::DagStarts
        } else if after("Starting task [").is_some() {
            LogEvent::NextStage
        } else if after("FAILED: ").is_some() {
            LogEvent::Failed
        } else if let Some(counter) = after("   ") {
            counter
                .split_once(": ")
                .and_then(|(name, value)| Some(LogEvent::Counter(name, value.parse().ok()?)))?
        } else {
            progress(message)?
        })
    }
}

/// `Map 1: 8(+16,-1)/24<tab>Reducer 2: 0/1`
fn progress(message: &str) -> Option<LogEvent<'_>> {
    let (mut running, mut total, mut widest) = ([0, 0], 0, 0);
    for vertex in message.split('\t') {
        let (name, counts) = vertex.split_once(": ")?;
        let (done, all) = counts
            .split_once('/')
            .filter(|_| name.starts_with("Map ") || name.starts_with("Reducer "))?;
        let all = if all == "-" { 0 } else { i64::from(all.parse::<u32>().ok()?) };
        if let Some((finished, _)) = done.split_once("(+") {
            running[usize::from(name.starts_with("Reducer "))] +=
                (all - i64::from(finished.parse::<u32>().ok()?)).max(0);
        }
        (total, widest) = (total + all, widest.max(all));
    }
    // Reducers start early, and then only wait for the maps.
    let at_work = if running[0] > 0 { running[0] } else { running[1] };
    Some(LogEvent::Progress { at_work, total, widest })
}
