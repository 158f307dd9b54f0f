//! Reaching a HiveServer2: its statements and its metrics.

#[cfg(feature = "cli")]
pub(crate) mod beeline;
pub(crate) mod secrets;
pub(crate) mod server;
pub(crate) mod url;
