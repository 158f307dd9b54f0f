//! Statements as text, out and in.

mod mistakes;
mod parse;
mod print;
mod script;

pub(crate) use parse::parse;
pub(crate) use print::{comment, literal, print};
pub(crate) use script::{Command, read_script};
