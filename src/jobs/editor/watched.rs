//! The disk, with a record of what was looked at. Not every editor reports changes that other programs make.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use itertools::Itertools as _;

use crate::project::workspace::{Disk, Files};

/// The time of the last change, and the length. A folder's time changes with the names in it.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

#[derive(Default)]
struct Seen {
    stamps: BTreeMap<PathBuf, Stamp>,
    real_paths: BTreeMap<PathBuf, Option<PathBuf>>,
}

#[derive(Default)]
pub(super) struct WatchedDisk(Mutex<Seen>);

impl WatchedDisk {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first stamp stays, so that a change during a check counts too.
    fn watch(&self, path: &Path) {
        self.seen().stamps.entry(path.to_owned()).or_insert_with(|| stamp(path));
    }

    pub(super) fn has_changed(&self) -> bool {
        let seen = self.seen();
        seen.stamps.iter().any(|(path, before)| stamp(path) != *before)
            || seen.real_paths.iter().any(|(path, before)| Disk.real_path(path) != *before)
    }
}

impl Files for WatchedDisk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.watch(path);
        Disk.read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.watch(folder);
        let files = Disk.list(folder)?;
        for parent in files.iter().filter_map(|file| file.parent()).dedup() {
            for below in parent.ancestors().take_while(|above| *above != folder) {
                self.watch(below);
            }
        }
        Ok(files)
    }

    fn folders_and_yaml(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.watch(folder);
        Disk.folders_and_yaml(folder)
    }

    fn is_folder(&self, path: &Path) -> bool {
        Disk.is_folder(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let real = Disk.real_path(path);
        self.seen().real_paths.entry(path.to_owned()).or_insert_with(|| real.clone());
        real
    }
}
