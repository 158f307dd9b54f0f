//! How large one queue is.

use super::resource::Resource;

#[derive(Clone, Copy, Debug)]
pub(super) struct QueueSize {
    pub guaranteed: Resource,
    /// What it can grow to while other queues are idle.
    pub ceiling: Resource,
    /// YARN's "absolute capacity": the part of the cluster, by which the queue gets applications.
    pub share: f32,
    pub ceiling_share: f32,
    /// Above 1 if it and its siblings are promised more than their parent has.
    pub overbooking: f64,
}

impl QueueSize {
    pub(super) fn fixed(size: Resource) -> Self {
        Self { guaranteed: size, ceiling: size, share: 1.0, ceiling_share: 1.0, overbooking: 1.0 }
    }
}
