//! The tests that need no server.

mod apply;
mod check;
mod diff;
mod dumps;
mod hazards;
mod import;
mod minimal;
mod random_pairs;
mod rehearse;
mod schemas;
#[path = "../support/mod.rs"]
mod support;
