//! The lock that keeps two runs from one folder off one cluster.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use crate::project::workspace::{WriteError, write};

/// It ends with the process, however that ends.
pub(super) struct Lock {
    _file: File,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NotLocked {
    #[error(
        "nothing was changed: another run from this folder is changing or draining this cluster"
    )]
    Busy,
    #[error(transparent)]
    Write(WriteError),
    #[error("cannot lock {}: {}", .0.display(), .1)]
    Io(PathBuf, std::io::Error),
}

impl Lock {
    pub(super) fn take(save_to: &Path, cluster: &str) -> Result<Self, NotLocked> {
        let folder = save_to.join("locks");
        let path = folder.join(cluster.replace(|letter: char| !letter.is_alphanumeric(), "_"));
        // It is empty, and reading is enough for a lock, so several accounts can share it.
        let file = if let Ok(file) = File::open(&path) {
            file
        } else {
            write(&folder.join(".gitignore"), "*\n").map_err(NotLocked::Write)?;
            File::create(&path).map_err(|cause| NotLocked::Io(path.clone(), cause))?
        };
        match file.try_lock() {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::WouldBlock) => Err(NotLocked::Busy),
            Err(TryLockError::Error(cause)) => Err(NotLocked::Io(path, cause)),
        }
    }
}
