//! Where files come from: the disk, memory, or unsaved texts laid over either.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Workspace, name_of};
use crate::text::diagnostic::{MAX_FILE_BYTES, read_past_limit};
use crate::text::source::Source;

/// A file system, as far as hiveplan reads one. Relative paths start from the current folder, `.`.
pub trait Files: Sync {
    /// A file's bytes.
    ///
    /// # Errors
    /// If it is missing or cannot be read.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The files in a folder and below it, in order of name, but for hidden ones. Each path starts with `folder`.
    ///
    /// # Errors
    /// If a folder cannot be read.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    /// Whether there is a folder at `path`.
    fn is_folder(&self, path: &Path) -> bool;

    /// The one absolute path of a file or folder, with links followed. `None` if there is nothing at `path`.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// Not for callers or implementers. It lets the disk be searched one folder at a time, so that one that
    /// cannot be read does not hide the others. It may give more, as [`Files::list`] does.
    #[doc(hidden)]
    fn folders_and_yaml(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.list(folder)
    }

    /// The file's text under that name, if it is at hand with no further reading.
    #[doc(hidden)]
    fn source(&self, _: &Path) -> Option<Source> {
        None
    }
}

/// The computer's own files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_past_limit(std::fs::File::open(path)?)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        let mut files = Vec::new();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => {
                    let is_dangling = |path: &&Path| path.is_symlink() && !path.exists();
                    let Some(link) = error.path().filter(is_dangling) else {
                        return Err(error.into());
                    };
                    // Emacs's lock file `.#day.yaml` is such a link. One that is named like a plan is listed,
                    // so that reading it fails and the plan does not go missing in silence.
                    if !is_hidden(link) && super::is_yaml(link) {
                        files.push(link.to_owned());
                    }
                }
            }
        }
        Ok(files)
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    fn folders_and_yaml(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            let is_folder = kind.is_dir() || kind.is_symlink() && path.is_dir();
            // Reading a pipe or a device might never end.
            if !is_hidden(&path) && (is_folder || super::is_yaml(&path) && path.is_file()) {
                found.push(path);
            }
        }
        found.sort();
        Ok(found)
    }
}

/// Files that exist only in memory. Collect it from [`Source`]s, whose names are their paths.
#[derive(Clone, Debug, Default)]
pub struct Memory(BTreeMap<PathBuf, Source>);

impl Memory {
    fn place(path: &Path) -> PathBuf {
        path_clean::clean(Path::new("/in/memory").join(path))
    }

    fn below(&self, path: &Path) -> impl Iterator<Item = &Path> {
        let place = Self::place(path);
        self.0.range(place.clone()..).map_while(move |(file, _)| file.strip_prefix(&place).ok())
    }
}

impl FromIterator<Source> for Memory {
    fn from_iter<I: IntoIterator<Item = Source>>(sources: I) -> Self {
        Self(
            sources
                .into_iter()
                .map(|source| (Self::place(Path::new(source.name())), source))
                .collect(),
        )
    }
}

impl Files for Memory {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "there is no source of that name");
        self.0.get(&Self::place(path)).map(Source::bytes).ok_or_else(missing)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let visible = self.below(folder).filter(|file| !file.ancestors().any(is_hidden));
        Ok(visible.map(|file| folder.join(file)).collect())
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.below(path).next().is_some_and(|file| file != "")
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.below(path).next().map(|_| Self::place(path))
    }
}

/// Files with other texts for some of them, as an editor has before it saves.
pub(crate) struct Overlay<'f> {
    pub files: &'f dyn Files,
    /// By real path. A file need not exist yet.
    pub texts: BTreeMap<PathBuf, Source>,
}

impl Files for Overlay<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let text = self.real_path(path).and_then(|real| self.texts.get(&real));
        text.map_or_else(|| self.files.read(path), |source| Ok(source.bytes()))
    }

    fn source(&self, path: &Path) -> Option<Source> {
        match self.real_path(path).and_then(|real| self.texts.get(&real)) {
            Some(source) if source.text().len() > MAX_FILE_BYTES => None,
            Some(source) => Some(source.named(name_of(path))),
            None => self.files.source(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut files = self.files.list(folder)?;
        files.extend(self.unsaved_below(folder));
        Ok(files)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.files.is_folder(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        if let Some(real) = self.files.real_path(path) {
            return Some(real);
        }
        let unsaved = Workspace::new(self.files).real_once_written(path);
        if self.texts.contains_key(&unsaved) { Some(unsaved) } else { None }
    }

    fn folders_and_yaml(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut found = self.files.folders_and_yaml(folder)?;
        found.extend(self.unsaved_below(folder));
        Ok(found)
    }
}

impl Overlay<'_> {
    /// The files that exist only here. Each path starts with `folder`.
    fn unsaved_below(&self, folder: &Path) -> Vec<PathBuf> {
        let Some(real) = self.files.real_path(folder) else { return Vec::new() };
        let below = self.texts.range(real.clone()..);
        below
            .map_while(|(path, _)| Some(folder.join(path.strip_prefix(&real).ok()?)))
            .filter(|path| self.files.real_path(path).is_none())
            .collect()
    }
}

impl Workspace<'_> {
    /// The real path that a file has, or would have if it and its folders were made.
    pub(super) fn real_once_written(self, path: &Path) -> PathBuf {
        for above in path.ancestors() {
            let existing = if above == "" { Path::new(".") } else { above };
            if let (Some(real), Ok(rest)) =
                (self.files.real_path(existing), path.strip_prefix(above))
            {
                return path_clean::clean(real.join(rest));
            }
        }
        path.to_owned()
    }
}
