//! YARN's capacity scheduler: its queues, and how many Tez AMs it starts in one of them.
//!
//! The rules are those of Hadoop 3.1.0 and 3.4.1. tests/hive/yarn holds them against both.

pub(crate) mod am_queue;
pub(crate) mod capacity;
pub(crate) mod containers;
pub(crate) mod limit;
mod queue_size;
pub(crate) mod resource;
mod scheduler;
mod sizes;
pub(crate) mod tree;
mod unmodelled;
mod validation;

use std::fmt;
use std::str::FromStr;

/// What the names of the scheduler's settings start with.
pub(crate) const PREFIX: &str = "yarn.scheduler.capacity.";

/// Whose rules a scheduler follows. The releases in between, and vendors' builds, have some of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hadoop {
    V3_1,
    V3_4,
}

impl FromStr for Hadoop {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().split('.').collect::<Vec<_>>()[..] {
            ["3", "1"] | ["3", "1", _] => Ok(Self::V3_1),
            ["3", "4"] | ["3", "4", _] => Ok(Self::V3_4),
            _ => Err("write 3.1 or 3.4, or leave it out to allow for the rules of both"),
        }
    }
}

impl fmt::Display for Hadoop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V3_1 => "3.1",
            Self::V3_4 => "3.4",
        })
    }
}
