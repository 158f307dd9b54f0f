//! `show`: what a plan's files come to, once its bases and included files are merged in.

use super::error::Error;
use crate::plan::yaml::{read_plan, write_merged};
use crate::project::workspace::{Chosen, Workspace};
use crate::report;

/// One plan file that means the same.
pub(crate) fn merged_yaml(workspace: Workspace<'_>, chosen: &Chosen) -> Result<String, Error> {
    Ok(write_merged(&chosen.source, &|path| workspace.open(path))?)
}

/// Each value, with the file and the line that it comes from.
pub(crate) fn origins(workspace: Workspace<'_>, chosen: &Chosen) -> Result<String, Error> {
    let mut findings = Vec::new();
    let draft = read_plan(&chosen.source, &|path| workspace.open(path), &mut findings);
    Ok(report::origins::text(&draft.ok_or(findings)?))
}
