//! Queues that YARN does not start with (`ParentQueue.setChildQueues`).

use itertools::Itertools as _;
use rust_decimal::Decimal;

use super::Hadoop;
use super::capacity::{Form, QueueCapacity};
use super::containers::MAXIMUM_MB;
use super::scheduler::Scheduler;
use super::tree::{Queue, ROOT};
use crate::text::diagnostic::Finding;

/// How far percentages may be from 100 in all.
const TOLERANCE: Decimal = Decimal::from_parts(5, 0, 0, false, 2);

impl Scheduler<'_> {
    /// Why this version would not start, if it would not.
    pub(super) fn objection(&self, root: &Queue) -> Result<Option<String>, Finding> {
        let all = root.all();
        if let Some(largest) = self.lookup.count(MAXIMUM_MB)? {
            for queue in all.iter().filter(|queue| queue.is_leaf() || self.hadoop == Hadoop::V3_4) {
                if self.own_maximum_memory(queue)?.is_some_and(|own| own.value > largest) {
                    return Ok(Some(format!(
                        "`{}` has a maximum allocation above the cluster's",
                        queue.path
                    )));
                }
            }
        }
        if self.hadoop == Hadoop::V3_1 {
            let leaves = all.iter().filter(|queue| queue.is_leaf());
            if let Some(name) = leaves.map(|queue| queue.name()).duplicates().next() {
                return Ok(Some(format!("two leaf queues are named `{name}`")));
            }
        }
        if !self.is_legacy_mode() {
            return Ok(None);
        }
        let mut parents = all.iter().filter(|queue| queue.list.is_some() && !queue.is_leaf());
        Ok(parents.find_map(|parent| {
            let problem = self.problem_of_children(parent)?;
            Some(format!("the queues in `{}` {problem}", parent.path))
        }))
    }

    fn problem_of_children(&self, parent: &Queue) -> Option<String> {
        let is_root = parent.path == ROOT;
        let whole = QueueCapacity { amount: Decimal::ONE_HUNDRED, ..QueueCapacity::ZERO };
        let own = if is_root { whole } else { parent.capacity().ok()? };
        let children: Vec<_> = parent.children.iter().map(Queue::capacity).try_collect().ok()?;
        let in_use = || children.iter().filter(|child| **child != QueueCapacity::ZERO);
        let has = |form: Form| in_use().any(|child| child.form == form);
        let sum = |form: Form| -> Decimal {
            in_use().filter(|child| child.form == form).map(|child| child.amount).sum()
        };
        if self.hadoop == Hadoop::V3_1 && has(Form::Weight) {
            return Some("have weights".to_owned());
        }
        // Right under the root, 3.1 takes percentages beside absolute capacities, and 3.4 does if they come first.
        let is_mixed = match (is_root, self.hadoop) {
            (true, Hadoop::V3_1) => false,
            (true, Hadoop::V3_4) if !has(Form::Weight) => {
                has(Form::Absolute)
                    && in_use().next_back().is_some_and(|last| last.form != Form::Absolute)
            }
            _ => !in_use().map(|child| child.form).all_equal(),
        };
        if is_mixed {
            return Some("mix forms of capacity".to_owned());
        }
        if !is_root && has(Form::Absolute) != (own.form == Form::Absolute) && in_use().count() > 0 {
            return Some("and their parent are not all absolute".to_owned());
        }
        if own.form == Form::Absolute && sum(Form::Absolute) > own.amount {
            return Some("have more memory than their parent".to_owned());
        }
        if has(Form::Absolute) || has(Form::Weight) || own.form == Form::Absolute {
            return None;
        }
        let percent = sum(Form::Percent);
        let may_be_zero = self.hadoop == Hadoop::V3_4
            && self.lookup.flag(&parent.key("allow-zero-capacity-sum")) == Some(true);
        let is_whole = (percent - Decimal::ONE_HUNDRED).abs() <= TOLERANCE;
        let is_right = if may_be_zero || own.form == Form::Weight {
            is_whole || percent.is_zero()
        } else if own.amount.is_zero() {
            percent.is_zero()
        } else {
            is_whole
        };
        if is_right {
            None
        } else {
            Some(format!("have capacities that sum to {}", percent.normalize()))
        }
    }
}
