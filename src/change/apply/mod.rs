//! A migration run under supervision. `prepare` decides offline whether it may start; `execute` runs it.

mod activation;
mod aftermath;
mod drift;
mod dryness;
mod execute;
mod instances;
mod prepare;
mod progress;
mod stopped;
#[cfg(test)]
#[path = "../../../tests/unit/apply.rs"]
mod tests;
mod wait;

pub(crate) use crate::connect::server::{Link, ServerError, Trouble};
pub(crate) use activation::{Activation, NotActivated, activation};
pub(crate) use dryness::Patience;
pub(crate) use execute::{Servers, execute};
pub(crate) use instances::Peer;
pub(crate) use prepare::{Blocked, Gate, can_wait, prepare};
pub(crate) use stopped::{StopCause, Stopped};
pub(crate) use wait::Watch;
