//! Past queries replayed through a plan, under Hive's own rules.

mod limit;
mod manager;
pub(crate) mod outcome;
mod replay;
#[cfg(test)]
mod scenarios;
mod timeline;
pub(crate) mod tune;

pub(crate) use manager::Rules;
pub(crate) use replay::replay;
pub(crate) use timeline::Timeline;
