//! The lock that keeps two runs from one folder off one cluster.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use crate::project::workspace::{WriteError, write};
use crate::text::printable;

/// It ends with the process, however that ends.
pub(super) struct Lock {
    _file: File,
    /// The file that says who holds it.
    note: PathBuf,
}

impl Drop for Lock {
    fn drop(&mut self) {
        drop(std::fs::remove_file(&self.note));
    }
}

/// The end of a sentence about the run that has the lock.
pub(super) fn held_by(holder: &str) -> String {
    if holder.is_empty() { String::new() } else { format!(" ({})", printable(holder)) }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NotLocked {
    #[error(
        "nothing was changed: another run from this folder is changing or draining this cluster{}",
        held_by(holder)
    )]
    Busy { holder: String },
    #[error(transparent)]
    Write(WriteError),
    #[error("cannot lock {}: {}", .0.display(), .1)]
    Io(PathBuf, std::io::Error),
}

impl Lock {
    pub(super) fn take(save_to: &Path, cluster: &str, holder: &str) -> Result<Self, NotLocked> {
        let folder = save_to.join("locks");
        let path = folder.join(cluster.replace(|letter: char| !letter.is_alphanumeric(), "_"));
        // It is empty, and reading is enough for a lock, so several accounts can share it.
        let file = if let Ok(file) = File::open(&path) {
            file
        } else {
            write(&folder.join(".gitignore"), "*\n").map_err(NotLocked::Write)?;
            File::create(&path).map_err(|cause| NotLocked::Io(path.clone(), cause))?
        };
        let note = path.with_extension("holder");
        match file.try_lock() {
            Ok(()) => {
                // The lock holds without it, and another account's folder may not take it.
                drop(write(&note, holder));
                Ok(Self { _file: file, note })
            }
            Err(TryLockError::WouldBlock) => {
                Err(NotLocked::Busy { holder: std::fs::read_to_string(note).unwrap_or_default() })
            }
            Err(TryLockError::Error(cause)) => Err(NotLocked::Io(path, cause)),
        }
    }
}
