//! Memory and cores together, with YARN's arithmetic.

use std::fmt;
use std::ops::Add;

use crate::sizing::capacity::memory::Mib;

/// Where the scheduler counts only memory, `cores` is 0 throughout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resource {
    /// In MiB.
    pub memory: i64,
    pub cores: i64,
}

impl Add for Resource {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.with(other, i64::saturating_add)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Mib(self.memory).about())?;
        match self.cores {
            0 => Ok(()),
            1 => write!(f, " and 1 core"),
            cores => write!(f, " and {cores} cores"),
        }
    }
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_precision_loss,
    reason = "YARN's own casts, on amounts far below 2^53"
)]
impl Resource {
    /// Combines memory with memory, and cores with cores.
    pub(super) fn with(self, other: Self, combine: impl Fn(i64, i64) -> i64) -> Self {
        Self { memory: combine(self.memory, other.memory), cores: combine(self.cores, other.cores) }
    }

    pub(super) fn times(self, count: i64) -> Self {
        Self { memory: self.memory.saturating_mul(count), cores: self.cores.saturating_mul(count) }
    }

    /// Works on each amount as a double, and drops the fraction of the result.
    pub(super) fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self { memory: change(self.memory as f64) as i64, cores: change(self.cores as f64) as i64 }
    }

    /// YARN keeps its factors as floats, so 70% of 1000g is a MiB short of 700g.
    pub(super) fn scaled(self, factor: f32) -> Self {
        self.map(|amount| amount * f64::from(factor))
    }

    pub(super) fn rounded_up(self, step: Self) -> Self {
        self.with(
            step,
            |amount, step| if step == 0 { 0 } else { (amount + step - 1) / step * step },
        )
    }

    pub(super) fn rounded_down(self, step: Self) -> Self {
        self.with(step, |amount, step| if step == 0 { 0 } else { amount / step * step })
    }

    pub(super) fn fits_in(self, room: Self) -> bool {
        self.memory <= room.memory && self.cores <= room.cores
    }

    /// Its parts of the cluster, the larger first. `DominantResourceCalculator` orders resources by these.
    pub(super) fn shares(self, cluster: Self) -> (f64, f64) {
        let memory = self.memory as f64 / cluster.memory.max(1) as f64;
        let cores = self.cores as f64 / cluster.cores.max(1) as f64;
        (memory.max(cores), memory.min(cores))
    }
}

/// The largest count for which `holds` is true, or else 0. It must be true for all smaller counts too.
pub(super) fn largest_count(holds: impl Fn(i64) -> bool) -> i64 {
    let (mut known, mut too_many) = (0_i64, 1 << 48);
    while known + 1 < too_many {
        let middle = known.midpoint(too_many);
        if holds(middle) {
            known = middle;
        } else {
            too_many = middle;
        }
    }
    known
}
