//! The library's public functions and methods. What is here must keep working in every later release.

mod migration;
mod reports;
mod server;
mod text;
mod workspace;

pub use migration::import;
pub use reports::{Report, explain, simulate, size, status, suggest};
pub use server::{activate, apply};
pub use text::{check, compile, diff, rehearse};
