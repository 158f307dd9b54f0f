//! Plans and the other files that users keep as YAML, in and out.

mod comments;
mod editable;
mod emit;
mod extends;
pub(crate) mod fields;
mod follow;
mod include;
mod key_path;
mod merge;
pub(crate) mod node;
mod plan_file;
mod policy;
mod pools;
mod project;
mod read;
mod remap;
mod schedule;
mod splice;
mod update;
mod update_mappings;
mod write;

pub(crate) use comments::read_plan_file;
pub(crate) use emit::Yaml;
pub(crate) use extends::{is_base, open_parts};
pub(crate) use key_path::{KeyPath, pool_path};
pub(crate) use plan_file::{PlanFile, PlanLine};
pub(crate) use project::read_project;
pub(crate) use read::{is_plan_key, pool_names, read_plan};
pub(crate) use remap::NAME_LISTS;
pub(crate) use update::{ToFractions, Uneditable, update_plan};
pub(crate) use write::{write_merged, write_plan};
