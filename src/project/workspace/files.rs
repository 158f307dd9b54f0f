//! Where files come from: the disk, memory, or unsaved texts laid over either.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::text::diagnostic::MAX_FILE_BYTES;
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
}

/// The computer's own files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Disk {
    /// Reads one byte more than the limit at most, which is enough to refuse it.
    pub(crate) fn read_limited(input: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        input.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Self::read_limited(std::fs::File::open(path)?)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        let mut files = Vec::new();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
            match entry {
                Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
                // A dangling link, such as Emacs's lock file `.#day.yaml`. One that is named like a plan
                // is listed, so that reading it fails and the plan does not go missing in silence.
                Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists())
                {
                    Some(link) => files.extend(
                        (!is_hidden(link) && super::is_yaml(link)).then(|| link.to_owned()),
                    ),
                    None => return Err(error.into()),
                },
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

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let (mut files, real) =
            (self.files.list(folder)?, self.files.real_path(folder).unwrap_or_default());
        let below =
            self.texts.keys().filter_map(|path| Some(folder.join(path.strip_prefix(&real).ok()?)));
        files.extend(below.filter(|path| self.files.real_path(path).is_none()));
        Ok(files)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.files.is_folder(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let unsaved = || {
            let path = path_clean::clean(path);
            let mut folders = path
                .ancestors()
                .skip(1)
                .map(|above| (above, self.files.real_path(&path_clean::clean(above))));
            folders.find_map(|(above, real)| Some(real?.join(path.strip_prefix(above).ok()?)))
        };
        self.files
            .real_path(path)
            .or_else(|| unsaved().filter(|path| self.texts.contains_key(path)))
    }
}
