//! One of YARN's limits, as a number of Tez AMs.

use std::collections::BTreeSet;

use itertools::Itertools as _;

use super::resource::Resource;
use super::tree::ROOT;
use crate::text::source::Span;

pub(super) const OTHER_QUEUES: &str = "the other queues' load";
const HADOOP_VERSION: &str = "Hadoop's version (give hadoop_version)";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LimitKind {
    /// Hadoop 3.1 knows a queue only by its last name.
    QueueName,
    MaximumAllocation,
    AmLimit,
    MaximumApplications,
    /// Of the queue with this path.
    MaxParallelApps(String),
    UserMaxParallelApps,
    Nodes,
    /// Of the queue with this path.
    MaximumCapacity(String),
    UserLimit,
    /// What the queue gets while the others use all of theirs.
    Guarantee,
}

/// How many AMs a limit leaves room for, and its size if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Room {
    pub ams: i64,
    pub size: Resource,
}

impl Room {
    pub(super) const UNLIMITED: Self = Self::of(i64::MAX);

    pub(super) const fn of(ams: i64) -> Self {
        Self { ams, size: Resource { memory: 0, cores: 0 } }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Limit {
    pub kind: LimitKind,
    /// This many AMs start, whatever the files do not tell.
    pub least: Room,
    /// No more than this many start.
    pub most: Room,
    /// What decides between the two.
    pub depends_on: BTreeSet<&'static str>,
    /// The setting, for a limit that lets no AM start.
    pub span: Option<Span>,
}

impl Limit {
    pub(super) fn exact(kind: LimitKind, room: Room) -> Self {
        Self { kind, least: room, most: room, depends_on: BTreeSet::new(), span: None }
    }

    pub(super) fn between(kind: LimitKind, least: Room, most: Room, cause: &'static str) -> Self {
        let mut limit = Self { least, most, ..Self::exact(kind, least) };
        if least.ams != most.ams {
            limit.depends_on.insert(cause);
        }
        limit
    }

    /// The limits of a scheduler that may follow either version's rule, for each limit on its own.
    pub(super) fn of_either(first: &[Self], second: &[Self]) -> Vec<Self> {
        let mut merged: Vec<Self> = Vec::new();
        for Self { kind, .. } in first.iter().chain(second) {
            if merged.iter().any(|limit| limit.kind == *kind) {
                continue;
            }
            let [a, b] = [first, second].map(|limits| {
                let same = limits.iter().find(|limit| limit.kind == *kind);
                same.cloned().unwrap_or_else(|| Self::exact(kind.clone(), Room::UNLIMITED))
            });
            let mut depends_on = &a.depends_on | &b.depends_on;
            if (a.least.ams, a.most.ams) != (b.least.ams, b.most.ams) {
                depends_on.insert(HADOOP_VERSION);
            }
            let (least, most) = (a.least.min(b.least), a.most.max(b.most));
            merged.push(Self { kind: a.kind, least, most, depends_on, span: a.span.or(b.span) });
        }
        merged
    }

    /// Whether the AMs of session pools in other queues count towards it.
    pub(crate) fn spans_queues(&self) -> bool {
        match &self.kind {
            LimitKind::Nodes | LimitKind::UserMaxParallelApps => true,
            LimitKind::MaxParallelApps(queue) => queue == ROOT,
            _ => false,
        }
    }

    pub(crate) fn describe(&self, room: Room) -> String {
        let Room { ams, size } = room;
        match &self.kind {
            LimitKind::QueueName => "Hadoop 3.1 finds no queue by its whole path".to_owned(),
            LimitKind::MaximumAllocation => {
                format!("YARN's containers end at {size}, and an AM asks for more")
            }
            LimitKind::AmLimit => format!("the queue's AM limit of {size} holds {ams}"),
            LimitKind::MaximumApplications => {
                format!("their queue's limit on one user's applications leaves room for {ams}")
            }
            LimitKind::MaxParallelApps(queue) => {
                format!("max-parallel-apps of `{queue}` leaves room for {ams}")
            }
            LimitKind::UserMaxParallelApps => {
                format!("the user's max-parallel-apps leaves room for {ams}")
            }
            LimitKind::Nodes => format!("there is room for {ams} beside the daemons"),
            LimitKind::MaximumCapacity(queue) => {
                format!("the maximum capacity of `{queue}`, {size}, has room for {ams}")
            }
            LimitKind::UserLimit => {
                format!("the {size} that one user may take in the queue has room for {ams}")
            }
            LimitKind::Guarantee => {
                format!("the {size} that the queue is guaranteed has room for {ams}")
            }
        }
    }

    /// For a plan that needs more than `least`, and no more than `most`.
    pub(crate) fn why_not_known(&self) -> String {
        format!(
            "{}: at worst, {}",
            self.depends_on.iter().join(", and "),
            self.describe(self.least)
        )
    }
}
