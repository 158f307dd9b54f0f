//! What each queue is guaranteed and may grow to (`ParentQueue`, and 3.4's `ResourceCalculationDriver`).
#![expect(
    clippy::cast_possible_truncation,
    clippy::cast_precision_loss,
    reason = "YARN's own casts, which its results depend on"
)]

use rust_decimal::Decimal;

use super::Hadoop;
use super::capacity::{Form, QueueCapacity};
use super::queue_size::QueueSize;
use super::resource::Resource;
use super::scheduler::Scheduler;
use super::tree::Queue;
use crate::plan::to_double;

/// A queue's two settings.
struct Capacities {
    own: QueueCapacity,
    maximum: QueueCapacity,
}

fn fraction(percent: Decimal) -> f32 {
    to_double(percent) as f32 / 100.0
}

impl Scheduler<'_> {
    /// Of each queue on a way from the root. `None` is not known, and the setting that is the cause has been noted.
    pub(super) fn sizes(&self, way: &[&Queue]) -> Option<Vec<QueueSize>> {
        let total = self.containers.total()?;
        let mut sizes = vec![QueueSize::fixed(total)];
        for (parent, queue) in way.iter().zip(way.get(1..)?) {
            let index = parent.children.iter().position(|child| child.path == queue.path)?;
            let siblings: Option<Vec<_>> =
                parent.children.iter().map(|child| self.capacities(child)).collect();
            let siblings = siblings?;
            // With no list of the queues, some may be missing, and so may their settings.
            let is_weight = siblings[index].own.form == Form::Weight;
            if parent.list.is_none() && (is_weight || queue.written_capacity().is_none()) {
                return None;
            }
            let above = sizes[sizes.len() - 1];
            sizes.push(if self.is_legacy_mode() {
                self.legacy_size(&siblings, index, above, total)
            } else {
                self.flexible_size(&siblings, index, above, total)
            });
        }
        Some(sizes)
    }

    pub(super) fn is_legacy_mode(&self) -> bool {
        self.hadoop == Hadoop::V3_1
            || self.lookup.flag(&Self::general("legacy-queue-mode.enabled")).unwrap_or(true)
    }

    fn capacities(&self, queue: &Queue) -> Option<Capacities> {
        let whole = QueueCapacity { amount: Decimal::ONE_HUNDRED, ..QueueCapacity::ZERO };
        let maximum_key = queue.key("maximum-capacity");
        let is_unlimited =
            self.lookup.text(&maximum_key).is_some_and(|text| text.starts_with("-1"));
        Some(Capacities {
            own: self.capacity(&queue.key("capacity"), QueueCapacity::ZERO)?,
            maximum: if is_unlimited { whole } else { self.capacity(&maximum_key, whole)? },
        })
    }

    fn capacity(&self, key: &str, default: QueueCapacity) -> Option<QueueCapacity> {
        if !self.lookup.is_set(key) {
            return Some(default);
        }
        let text = self.lookup.text(key)?;
        let Some(capacity) = QueueCapacity::parse(text) else {
            return self.lookup.reject(key, "that is no capacity");
        };
        // Hadoop 3.1 passes over a resource whose name has a space before it.
        let has =
            |name: &str| text.contains(&format!("[{name}=")) || text.contains(&format!(",{name}="));
        let has_cores = has("vcores") && capacity.cores.is_some();
        let is_modelled = match capacity.form {
            Form::Absolute => has("memory") && (has_cores || !self.containers.counts_cores()),
            Form::Percent => !text.contains(['[', '%']),
            Form::Weight => !text.contains('[') && !key.ends_with("maximum-capacity"),
        };
        if is_modelled {
            Some(capacity)
        } else {
            self.lookup.reject(key, "that form is not modelled")
        }
    }

    fn absolute(&self, capacity: QueueCapacity) -> Resource {
        if capacity.form != Form::Absolute {
            return Resource::default();
        }
        let cores = if self.containers.counts_cores() { capacity.cores } else { None };
        let whole = |amount: Decimal| to_double(amount) as i64;
        Resource { memory: whole(capacity.amount), cores: cores.map_or(0, whole) }
    }

    fn absolute_sum(&self, siblings: &[Capacities]) -> Resource {
        siblings.iter().fold(Resource::default(), |sum, each| sum + self.absolute(each.own))
    }

    /// Absolute capacities are scaled to their parent, if together they are more.
    fn scaled_to(own: Resource, sum: Resource, parent: Resource) -> Resource {
        let scale = |own: i64, sum: i64, parent: i64| {
            if sum == 0 { own } else { (own as f32 * (parent as f32 / sum as f32)) as i64 }
        };
        Resource {
            memory: scale(own.memory, sum.memory, parent.memory),
            cores: scale(own.cores, sum.cores, parent.cores),
        }
    }

    /// A percentage is of the whole parent, even beside absolute capacities. A maximum in another form is ignored.
    fn legacy_size(
        &self,
        siblings: &[Capacities],
        index: usize,
        parent: QueueSize,
        total: Resource,
    ) -> QueueSize {
        let Capacities { own, maximum } = siblings[index];
        let sum_of = |form: Form| -> Decimal {
            siblings.iter().filter(|each| each.own.form == form).map(|each| each.own.amount).sum()
        };
        let absolutes = self.absolute_sum(siblings);
        let mut overbooking = parent.overbooking;
        if absolutes.memory > 0 {
            let absolute_part = absolutes.memory as f64 / parent.guaranteed.memory.max(1) as f64;
            let promised = absolute_part.min(1.0) + to_double(sum_of(Form::Percent)) / 100.0;
            overbooking *= promised.max(1.0);
        }
        if own.form == Form::Absolute {
            let mut guaranteed = self.absolute(own);
            if absolutes.shares(total) > parent.guaranteed.shares(total) {
                guaranteed = Self::scaled_to(guaranteed, absolutes, parent.guaranteed);
            }
            let mut ceiling = parent.ceiling;
            if maximum.form == Form::Absolute
                && self.absolute(maximum).shares(total) < ceiling.shares(total)
            {
                ceiling = self.absolute(maximum);
            }
            let of_parent = guaranteed.shares(total).0 as f32
                / (parent.guaranteed.shares(total).0 as f32).max(f32::MIN_POSITIVE);
            let share = match self.hadoop {
                // 3.1.0 divides where it should multiply.
                Hadoop::V3_1 => of_parent / parent.share.max(f32::MIN_POSITIVE),
                Hadoop::V3_4 => of_parent * parent.share,
            };
            let ceiling_share = ceiling.shares(total).0 as f32;
            return QueueSize { guaranteed, ceiling, share, ceiling_share, overbooking };
        }
        let of_parent = match own.form {
            Form::Weight if !own.amount.is_zero() => {
                to_double(own.amount) as f32 / to_double(sum_of(Form::Weight)) as f32
            }
            _ => fraction(own.amount),
        };
        let most = if maximum.form == Form::Percent { fraction(maximum.amount) } else { 1.0 };
        let (share, ceiling_share) = (of_parent * parent.share, most * parent.ceiling_share);
        let (guaranteed, ceiling) = (total.scaled(share), total.scaled(ceiling_share));
        QueueSize { guaranteed, ceiling, share, ceiling_share, overbooking }
    }

    /// Absolute capacities are served first. Percentages are of what they leave, and weights split the rest.
    fn flexible_size(
        &self,
        siblings: &[Capacities],
        index: usize,
        parent: QueueSize,
        total: Resource,
    ) -> QueueSize {
        let ceiling_of = |maximum: QueueCapacity| {
            let stated = match maximum.form {
                Form::Absolute => self.absolute(maximum),
                _ => parent.ceiling.with(total, |above, all| {
                    let share = above as f64 / all.max(1) as f64
                        * f64::from(to_double(maximum.amount) as f32);
                    (all as f64 * (share / 100.0)) as i64
                }),
            };
            stated.with(parent.ceiling, |own, above| if own == 0 { above } else { own.min(above) })
        };
        let absolutes = self.absolute_sum(siblings);
        let weights = siblings.iter().filter(|each| each.own.form == Form::Weight);
        let weights = to_double(weights.map(|each| each.own.amount).sum()).max(f64::MIN_POSITIVE);
        let (mut left, mut guaranteed) = (parent.guaranteed, Resource::default());
        for form in [Form::Absolute, Form::Percent, Form::Weight] {
            let available = left;
            for (position, sibling) in
                siblings.iter().enumerate().filter(|(_, each)| each.own.form == form)
            {
                let amount = to_double(sibling.own.amount);
                let wanted = match form {
                    Form::Absolute => {
                        let room = available.with(absolutes, i64::min);
                        Self::scaled_to(self.absolute(sibling.own), absolutes, room)
                    }
                    Form::Percent => available.map(|all| all * amount / 100.0),
                    Form::Weight => available.map(|all| (all * amount / weights).round()),
                };
                let given = wanted.with(ceiling_of(sibling.maximum), i64::min).with(left, i64::min);
                left = left.with(given, |left, given| left - given);
                if position == index {
                    guaranteed = given;
                }
            }
        }
        let ceiling = ceiling_of(siblings[index].maximum);
        QueueSize {
            guaranteed,
            ceiling,
            share: guaranteed.shares(total).0 as f32,
            ceiling_share: ceiling.shares(total).0 as f32,
            overbooking: 1.0,
        }
    }
}
