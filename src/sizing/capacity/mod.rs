//! How large LLAP daemons can be, and what a plan takes from a cluster.

pub(crate) mod cluster;
pub(crate) mod demand;
pub(crate) mod file;
mod lookup;
pub(crate) mod memory;
pub(crate) mod queue;
pub(crate) mod read;
mod scheduler;
pub(crate) mod settings;
pub(crate) mod sites;
pub(crate) mod size;
