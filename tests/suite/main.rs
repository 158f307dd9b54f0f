//! The tests that need no server.

mod apply;
mod check;
mod diff;
mod docs;
mod dumps;
mod environments;
mod extends;
mod formats;
mod hazards;
mod import;
mod lints;
mod minimal;
mod random_pairs;
mod rehearse;
mod routing;
mod schemas;
#[path = "../support/mod.rs"]
mod support;
mod update;
