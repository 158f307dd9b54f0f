//! Writing users' files. Each appears whole or not at all, and no temporary file stays behind.

use std::fs::File;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use itertools::Itertools as _;
use tempfile::NamedTempFile;

use super::Rewrite;

#[derive(Debug, thiserror::Error)]
pub(crate) enum WriteError {
    #[error("cannot write {}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    #[error(
        "nothing was written, as these files exist: {}\n{advice}",
        paths.iter().map(|path| path.display()).join(", ")
    )]
    Exist { paths: Vec<PathBuf>, advice: &'static str },
    #[error("nothing was written, as {} has changed since it was read; run this again", .0.display())]
    ChangedMeanwhile(PathBuf),
}

/// Waits for a write that is under way, and holds up any other. Call it before ending the process.
pub(crate) fn finish_writing() -> MutexGuard<'static, ()> {
    static WRITING: Mutex<()> = Mutex::new(());
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failed(path: &Path) -> impl Fn(std::io::Error) -> WriteError {
    |cause| WriteError::Io { path: path.to_owned(), cause }
}

/// The bytes in a temporary file beside the file that `path` is or links to, and that file's path.
fn stage(path: &Path, bytes: &[u8]) -> std::io::Result<(NamedTempFile<File>, PathBuf)> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    // Unlike a temporary file's, these permissions follow the umask.
    let mut file = tempfile::Builder::new()
        .prefix(".hiveplan-")
        .make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        if !old.is_file() {
            return Err(std::io::Error::other("it is not a regular file"));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    Ok((file, path))
}

/// For a report, a dump or a script. Plan files go through the guard, and then `replace_all`.
pub(crate) fn write(path: &Path, text: &str) -> Result<(), WriteError> {
    // A device or a pipe, such as /dev/stdout, must not be replaced.
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return std::fs::write(path, text).map_err(failed(path));
    }
    let _writing = finish_writing();
    let (file, real) = stage(path, text.as_bytes()).map_err(failed(path))?;
    file.into_temp_path().persist(&real).map_err(|error| failed(&real)(error.error))
}

/// Replaces all the files or, if somebody has saved one since it was read, none.
pub(crate) fn replace_all(rewrites: &[Rewrite]) -> Result<(), WriteError> {
    let _writing = finish_writing();
    // Each is closed once it is written, as there may be more than a process can hold open.
    let mut staged = Vec::new();
    for Rewrite { path, after, .. } in rewrites {
        let (file, real) = stage(path, &after.bytes()).map_err(failed(path))?;
        staged.push((file.into_temp_path(), real));
    }
    for rewrite in rewrites {
        if std::fs::read(&rewrite.path).ok().as_deref() != rewrite.old_bytes() {
            return Err(WriteError::ChangedMeanwhile(rewrite.path.clone()));
        }
    }
    staged.into_iter().try_for_each(|(file, path)| {
        file.persist(&path).map_err(|error| failed(&path)(error.error))
    })
}

pub(super) fn remove(path: &Path) -> Result<(), WriteError> {
    std::fs::remove_file(path).map_err(failed(path))
}
