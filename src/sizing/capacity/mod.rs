//! How large LLAP daemons can be, and what a plan takes from a cluster.

pub(crate) mod cluster;
pub(crate) mod demand;
pub(crate) mod file;
pub(crate) mod hive_settings;
mod lookup;
pub(crate) mod memory;
pub(crate) mod read;
pub(crate) mod settings;
pub(crate) mod site_xml;
pub(crate) mod sites;
pub(crate) mod size;
pub(crate) mod yarn;
