//! A compiler for Apache Hive's workload-management resource plans.
//!
//! The library has the core of the `hiveplan` command, from text to text:
//!
//! ```
//! use hiveplan::{Options, Source};
//!
//! let plan = |slots: u32| {
//!     let yaml = format!("name: day\npools:\n  all: {{fraction: 1, parallelism: {slots}}}\n");
//!     [Source::new("day.yaml", &yaml)]
//! };
//! let options = Options::default();
//! assert!(hiveplan::check(&plan(0), &options).iter().any(|f| f.rule() == "invalid-parallelism"));
//!
//! // Build the plan on the model of Hive, then migrate from there.
//! let create = Source::new("create.sql", &hiveplan::compile(&plan(4), &options)?);
//! let dump = Source::new("dump.tsv", &hiveplan::rehearse(&create, None, &options)?);
//! assert!(hiveplan::diff(&plan(8), &dump, &options)?.contains("SET QUERY_PARALLELISM = 8;"));
//! assert!(hiveplan::diff(&plan(4), &dump, &options)?.is_empty());
//! # Ok::<(), hiveplan::Error>(())
//! ```

mod api;
mod apply;
mod beeline;
mod capacity;
mod cli;
mod diagnostic;
mod dump;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod history;
mod hive;
mod hiveql;
mod lint;
mod migrate;
mod pipeline;
mod plan;
mod rehearse;
mod report;
mod simulate;
mod source;
mod yaml;

pub use api::{Error, Options, check, compile, diff, rehearse};
#[doc(hidden)]
pub use cli::main;
pub use diagnostic::{Finding, Severity};
pub use hive::version::Version;
pub use source::Source;
