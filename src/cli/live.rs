//! A state of the server from files: a dump, or the plan files that were applied to it.

use std::path::{Path, PathBuf};

use super::exit::{Outcome, Stop};
use super::{files, terminal};
use crate::dump::{Dump, is_dump, read_dump};
use crate::pipeline::{self, Request};
use crate::source::Source;

/// The texts of a file, or of all files in a folder.
pub(super) fn read_all(path: &Path) -> Outcome<Vec<Source>> {
    let paths = if path.is_dir() { files::files_in(path)? } else { vec![path.to_owned()] };
    paths.iter().map(|path| files::read(path)).collect()
}

pub(super) fn dump_of(sources: &[Source], path: &Path) -> Outcome<Dump> {
    let (first, others) =
        sources.split_first().ok_or_else(|| Stop::usage(format!("{} is empty", path.display())))?;
    let dump = read_dump(first, others)?;
    terminal::findings(&dump.warnings);
    Ok(dump)
}

pub(super) fn read_state(paths: &[PathBuf], request: &Request) -> Outcome<Dump> {
    let mut has_plans = false;
    for path in paths {
        has_plans |= if path.is_dir() {
            files::files_in(path)?.iter().any(|file| files::is_yaml(file))
        } else {
            files::is_yaml(path)
        };
    }
    let sources = if has_plans {
        files::read_plans(paths)?
    } else {
        paths.iter().map(|path| read_all(path)).collect::<Outcome<Vec<_>>>()?.concat()
    };
    // A plan may come through a pipe, which has no extension.
    let is_plan = |source: &Source| {
        source.text().lines().any(|line| line.starts_with("name:")) && !is_dump(source)
    };
    match sources.first() {
        Some(first) if has_plans || is_plan(first) => Ok(pipeline::plans_as_dump(
            &pipeline::load(&sources, request.target(None)).valid()?,
            first,
        )),
        _ => dump_of(&sources, &paths[0]),
    }
}
