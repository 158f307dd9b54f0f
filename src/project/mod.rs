//! A repository of plans: its environments, its warnings, and the jobs that rewrite its files.

pub(crate) mod factor;
pub(crate) mod import;
pub(crate) mod lint;
pub(crate) mod workspace;
