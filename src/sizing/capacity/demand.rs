//! What a plan takes from a cluster.

use super::cluster::Cluster;
use super::memory::{GIB, Mib};
use crate::hive::trigger::Condition;

impl Cluster {
    pub(crate) fn all_executors(&self) -> i64 {
        self.nodes * self.executors
    }

    pub(crate) fn all_cache(&self) -> Option<Mib> {
        self.cache.map(|each| Mib(each.0 * self.nodes))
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

    /// The most memory that AMs may take in the queue, when other queues use theirs.
    pub(crate) fn am_limit(&self) -> Option<Mib> {
        let limit = self.queue.guaranteed?.times(self.am_share.0 * self.am_share.1);
        // YARN takes a share above 1 as it is, but the queue cannot pass its maximum.
        Some(self.queue.ceiling.or(self.queue.guaranteed).map_or(limit, |most| limit.min(most)))
    }

    /// YARN always starts the first AM.
    pub(crate) fn ams_within_limit(&self) -> Option<i64> {
        Some((self.am_limit()?.0 / self.am_memory?.0).max(1))
    }

    pub(crate) fn ams_beside_daemons(&self) -> Option<i64> {
        let (node, am) = (self.node_memory?.0, self.am_memory?.0);
        Some((node - self.daemon_memory?.0).max(0) / am * self.nodes + node / am * self.other_nodes)
    }

    /// For a plan with this many slots: all AMs, and those in its queue.
    pub(crate) fn ams(&self, slots: i64) -> (i64, i64) {
        (self.servers * (slots + self.session_ams.0), self.servers * (slots + self.session_ams.1))
    }

    /// How many AMs a queue of this size holds beside the daemons that are in it, and LLAP's own AM.
    pub(crate) fn ams_in_queue_of(&self, size: Option<Mib>) -> Option<i64> {
        let daemons =
            if self.queue.has_daemons? { self.nodes * self.daemon_memory?.0 + GIB } else { 0 };
        Some((size?.0 - daemons).max(0) / self.am_memory?.0)
    }

    /// `None` is not known.
    pub(crate) fn fits(&self, slots: i64) -> Option<bool> {
        let (all, in_queue) = self.ams(slots);
        let bounds = [
            self.ams_within_limit().map(|fit| in_queue <= fit),
            self.ams_beside_daemons().map(|fit| all <= fit),
            self.ams_in_queue_of(self.queue.ceiling).map(|fit| in_queue <= fit),
        ];
        let is_capped =
            self.queue.most_applications.as_ref().is_some_and(|most| in_queue > most.value);
        if is_capped || self.queue.refusal.is_some() || bounds.contains(&Some(false)) {
            return Some(false);
        }
        let is_sure = self.queue.partition.is_none()
            && self.queue.doubts.is_empty()
            && self.ams_in_queue_of(self.queue.guaranteed)? >= in_queue;
        (is_sure && !bounds.contains(&None)).then_some(true)
    }

    /// A warning if a stage of a drain needs more AMs than can start.
    pub(crate) fn shortage(&self, peak: i64) -> Option<String> {
        let bounds = [
            self.ams_within_limit(),
            self.ams_beside_daemons(),
            self.ams_in_queue_of(self.queue.ceiling),
        ];
        let (fit, peak) = (bounds.into_iter().flatten().min()?, self.ams(peak).1);
        (peak > fit).then(|| format!(
            "a stage needs {peak} Tez AMs, and the cluster has room for {fit}; new queries may wait for an AM until the drain ends"
        ))
    }

    /// About how many bytes a scan has once it is grouped into more tasks than the limit.
    /// Tez holds the count at the wanted one until tasks reach their largest size.
    pub(crate) fn bytes_at_task_limit(&self, condition: &Condition) -> Option<i64> {
        let counts_tasks = ["DAG_TOTAL_TASKS", "VERTEX_TOTAL_TASKS", "TOTAL_LAUNCHED_TASKS"]
            .contains(&condition.counter.name.as_str());
        let each = if condition.limit >= self.grouping.wanted {
            self.grouping.max_bytes
        } else {
            self.grouping.min_bytes
        };
        counts_tasks.then(|| condition.limit.saturating_mul(each))
    }
}
