//! The files that the commands read: those on disk, and standard input as `-`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::exit::CliResult;
use super::terminal;
use crate::project::workspace::{self, Disk, Files, Workspace};

struct WithStdin;

pub(super) const WORKSPACE: Workspace<'static> = Workspace { files: &WithStdin };

pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) })
}

impl Files for WithStdin {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Disk::read_limited(open(path)?)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        Disk.list(folder)
    }

    fn is_folder(&self, path: &Path) -> bool {
        Disk.is_folder(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Disk.real_path(path)
    }

    fn folders_and_yaml(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        Disk.folders_and_yaml(folder)
    }
}

/// Writes all the files and prints their names or, if one exists, writes none and gives `advice`.
pub(super) fn write_new(
    files: &[(PathBuf, String)],
    force: bool,
    advice: &'static str,
) -> CliResult {
    workspace::write_new(files, force, advice)?;
    files.iter().try_for_each(|(path, _)| terminal::print(&format!("{}\n", path.display())))
}
