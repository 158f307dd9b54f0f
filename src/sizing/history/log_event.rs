//! The messages of HiveServer2 that tell about a query.

use crate::hive::trigger::CounterKind;
use crate::plan::units::amount;

/// What a line says about a query. Ids are Hive's query ids.
pub(super) enum LogEvent<'a> {
    ServerStarts,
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

impl<'a> LogEvent<'a> {
    /// Each is known by the start of its message, which a query's own text cannot reach. Counters are indented.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let message = text.trim_ascii_start();
        let after = |start: &str| message.strip_prefix(start);
        let number = |start, end| between(message, start, end)?.parse::<i64>().ok();
        let ms = |seconds| amount(seconds, CounterKind::Time).ok();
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
            match rest.strip_prefix(" has been interrupted after ") {
                Some(took) => LogEvent::Ended { id, took_ms: ms(took), is_cut_short: true },
                None => LogEvent::Executing(id),
            }
        } else if let Some(rest) = after("Completed executing command(queryId=") {
            let (id, took) = rest.split_once("); Time taken: ")?;
            LogEvent::Ended { id, took_ms: ms(took), is_cut_short: false }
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
        } else if message == "Starting HiveServer2" {
            LogEvent::ServerStarts
        } else if message.starts_with("Map ") || message.starts_with("Reducer ") {
            progress(message)?
        } else if text.starts_with("   ") {
            let (name, value) = message.split_once(": ")?;
            LogEvent::Counter(name, value.parse().ok()?)
        } else {
            return None;
        })
    }
}

/// `Map 1: 8(+16,-1)/24<tab>Reducer 2: 0/1`
fn progress(message: &str) -> Option<LogEvent<'_>> {
    let (mut running, mut total, mut widest) = ([0, 0], 0, 0);
    for vertex in message.split('\t') {
        let (name, counts) = vertex.split_once(": ")?;
        if !name.starts_with("Map ") && !name.starts_with("Reducer ") {
            return None;
        }
        let (done, all) = counts.split_once('/')?;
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
