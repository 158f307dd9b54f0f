//! Reaching a cluster: the statements of each HiveServer2, and its metrics.

#[cfg(feature = "cli")]
pub(crate) mod beeline;
pub(crate) mod clock;
#[cfg(feature = "cli")]
mod curl;
pub(crate) mod instances;
#[cfg(feature = "cli")]
pub(crate) mod jmx;
pub(crate) mod secrets;
pub(crate) mod server;
pub(crate) mod url;
