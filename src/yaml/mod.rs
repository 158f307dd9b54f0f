//! Plans as YAML, in and out.

mod emit;
mod fields;
mod node;
mod read;
mod write;

pub(crate) use read::read_plan;
pub(crate) use write::write_plan;
