//! What shows that a pool has run dry: a count that can be believed, or enough time.

use std::fmt;
use std::time::Duration;

use crate::change::drain::Wait;
use crate::hive::metrics::{NoMetrics, Scrape};
use crate::text::span;

/// A query that has just got its slot has yet to start, and Hive has yet to check it and to kill it.
const KILL_MARGIN: Duration = Duration::from_secs(15);

/// What the user has said about each wait.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Patience {
    /// When to give up.
    pub timeout: Option<Duration>,
    /// No query runs longer than this.
    pub longest_query: Option<Duration>,
}

/// A time after which a pool counts as dry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bound {
    KillTrigger(Duration),
    Given(Duration),
}

impl Bound {
    /// A trigger does not reach a query that started before it was there, so it counts only where no metrics do.
    pub(super) fn of(wait: &Wait, patience: Patience, has_metrics: bool) -> Option<Self> {
        let bounds = wait.kill_limit.filter(|_| !has_metrics).map(Self::KillTrigger).into_iter();
        bounds.chain(patience.longest_query.map(Self::Given)).min_by_key(|bound| bound.time())
    }

    pub(super) fn time(self) -> Duration {
        match self {
            Self::KillTrigger(limit) => limit + KILL_MARGIN,
            Self::Given(time) => time,
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = span(self.time());
        match self {
            Self::KillTrigger(limit) => {
                write!(f, "{time}, as its KILL trigger ends a query at {}", span(*limit))
            }
            Self::Given(_) => write!(f, "{time}, as --drain-wait says"),
        }
    }
}

/// A pool that is not known to be dry on one instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Busy {
    pub pool: String,
    /// `None` where there is only one.
    pub(super) instance: Option<String>,
    pub(super) doubt: Doubt,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Doubt {
    #[error("{0} running")]
    Running(i64),
    #[error("unknown, with no metrics")]
    NoSource,
    #[error("unknown: {0}")]
    Failed(NoMetrics),
    #[error("unknown, as the metrics have no count for it")]
    NoCount,
    #[error("unknown, as the metrics give it {0} slots, and so are not of this stage")]
    OtherSlots(i64),
    #[error("unknown, as the metrics may be from before this stage")]
    Stale,
}

impl Busy {
    pub(super) fn is_watched(&self) -> bool {
        self.doubt != Doubt::NoSource
    }
}

impl fmt::Display for Busy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.instance.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        write!(f, "`{}`{place}: {}", self.pool, self.doubt)
    }
}

/// No query can enter the pool, so one true count that is low enough settles it.
pub(super) fn doubt(wait: &Wait, reading: &Scrape, waited: Duration) -> Option<Doubt> {
    let metrics = match &reading.metrics {
        Ok(metrics) => metrics,
        Err(NoMetrics::NotGiven) => return Some(Doubt::NoSource),
        Err(cause) => return Some(Doubt::Failed(cause.clone())),
    };
    let load = metrics.pools.get(&wait.pool).copied().unwrap_or_default();
    match (load.running, load.parallelism) {
        (None, _) => Some(Doubt::NoCount),
        (_, Some(slots)) if slots != i64::from(wait.slots) => Some(Doubt::OtherSlots(slots)),
        (Some(running), _) if running > i64::from(wait.at_most) => Some(Doubt::Running(running)),
        _ => (waited < metrics.age + load.lag).then_some(Doubt::Stale),
    }
}
