//! What a plan takes from a cluster.

use super::cluster::Cluster;
use super::memory::Mib;
use super::yarn::limit::{Limit, LimitKind};
use crate::hive::trigger::Condition;

impl Cluster {
    pub(crate) fn all_executors(&self) -> i64 {
        self.containers.daemons * self.executors
    }

    pub(crate) fn all_cache(&self) -> Option<Mib> {
        self.cache.map(|each| Mib(each.0 * self.containers.daemons))
    }

    pub(crate) fn am_memory(&self) -> Option<Mib> {
        self.containers.am.map(|am| Mib(am.memory))
    }

    /// `GuaranteedTasksAllocator` rounds the pool's share of all executors.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_precision_loss,
        reason = "counts are far below 2^53"
    )]
    pub(crate) fn guarantee(&self, kept_share: f64) -> i64 {
        (self.all_executors() as f64 * kept_share + 1e-9).round() as i64
    }

    /// `None` if the files do not tell enough to work it out.
    pub(crate) fn limit(&self, kind: &LimitKind) -> Option<&Limit> {
        self.queue.limits.iter().find(|limit| limit.kind == *kind)
    }

    /// For a plan with this many slots, on all servers.
    pub(crate) fn ams_in_queue(&self, slots: i64) -> i64 {
        self.servers * (slots + self.session_ams.in_queue)
    }

    /// Those of a plan with this many slots that count towards a limit.
    pub(crate) fn ams_under(&self, limit: &Limit, slots: i64) -> i64 {
        if limit.spans_queues() {
            self.servers * (slots + self.session_ams.all)
        } else {
            self.ams_in_queue(slots)
        }
    }

    /// The limits that keep some of the plan's AMs from starting.
    pub(crate) fn exceeded_limits(&self, slots: i64) -> impl Iterator<Item = &Limit> {
        self.queue.limits.iter().filter(move |limit| self.ams_under(limit, slots) > limit.most.ams)
    }

    /// Those that do or may.
    pub(crate) fn tight_limits(&self, slots: i64) -> impl Iterator<Item = &Limit> {
        self.queue.limits.iter().filter(move |limit| self.ams_under(limit, slots) > limit.least.ams)
    }

    /// `None` is not known.
    pub(crate) fn fits(&self, slots: i64) -> Option<bool> {
        if self.queue.refusal.is_some() || self.exceeded_limits(slots).next().is_some() {
            return Some(false);
        }
        let is_all_known = self.queue.partition.is_none()
            && self.queue.not_known.is_empty()
            && self.queue.has_daemons.is_some()
            && self.limit(&LimitKind::AmLimit).is_some()
            && self.limit(&LimitKind::Nodes).is_some();
        if is_all_known && self.tight_limits(slots).next().is_none() { Some(true) } else { None }
    }

    /// A warning if a stage of a drain needs more AMs than can start.
    pub(crate) fn shortage(&self, peak: i64) -> Option<String> {
        // For the length of a drain, the queue may well borrow.
        let limits = self.tight_limits(peak).filter(|limit| limit.kind != LimitKind::Guarantee);
        let tightest = limits.min_by_key(|limit| limit.least.ams)?;
        Some(format!(
            "a stage needs {} Tez AMs, and the cluster has room for {}; new queries may wait for an AM until the drain ends",
            self.ams_under(tightest, peak),
            tightest.least.ams
        ))
    }

    /// About how many bytes a scan has once it is grouped into more tasks than the limit.
    /// Tez holds the count at the wanted one until tasks reach their largest size.
    pub(crate) fn bytes_at_task_limit(&self, condition: &Condition) -> Option<i64> {
        let task_counters = ["DAG_TOTAL_TASKS", "VERTEX_TOTAL_TASKS", "TOTAL_LAUNCHED_TASKS"];
        if !task_counters.contains(&condition.counter.name.as_str()) {
            return None;
        }
        let grouping = self.grouping.as_ref()?;
        let each = if condition.limit >= grouping.wanted {
            grouping.max_bytes
        } else {
            grouping.min_bytes
        };
        Some(condition.limit.saturating_mul(each))
    }
}
