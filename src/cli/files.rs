//! Finding, reading and writing users' files.

use std::fs::File;
use std::io::{Read, Write as _};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;
use walkdir::WalkDir;

use super::exit::{Outcome, Stop};
use crate::diagnostic::{Fault, Finding, decode};
use crate::source::Source;

const MAX_MIB: u64 = 64;
pub(super) const PROJECT_FILE: &str = "hiveplan.yaml";

pub(super) fn cannot(action: &str, path: &Path, cause: &impl ToString) -> Stop {
    Stop::usage(format!("cannot {action} {}: {}", path.display(), cause.to_string()))
}

/// `-` is standard input.
pub(super) fn open(path: &Path) -> Outcome<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|error| cannot("read", path, &error))?))
}

pub(super) fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub(super) fn read(path: &Path) -> Outcome<Source> {
    let mut bytes = Vec::new();
    let size = open(path)?
        .take((MAX_MIB << 20) + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot("read", path, &error))?;
    if size as u64 > MAX_MIB << 20 {
        let span = Source::new(name(path), "").span(0..0);
        return Err(Finding::error(
            Fault::TooLarge,
            &span,
            format!("this file is larger than the limit of {MAX_MIB} MiB"),
        )
        .into());
    }
    Ok(decode(&name(path), &bytes)?)
}

pub(super) fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
    })
}

/// The files in a folder and below it that are not hidden, in order of name.
pub(super) fn files_in(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = entries.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    let files =
        visible.filter_ok(|entry| entry.file_type().is_file()).map_ok(walkdir::DirEntry::into_path);
    files.collect::<Result<_, _>>().map_err(|error| cannot("list", folder, &error))
}

fn is_plan(path: &Path) -> bool {
    !path.ends_with(PROJECT_FILE) && !crate::yaml::is_base(path)
}

/// The plan files among `paths` and in the folders among them, each once.
pub(super) fn plan_paths(paths: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            found.extend(files_in(path)?.into_iter().filter(|file| is_yaml(file) && is_plan(file)));
        } else if is_plan(path) {
            found.push(path.clone());
        }
    }
    if found.is_empty() {
        let places = paths.iter().map(|path| path.display()).join(", ");
        return Err(Stop::usage(format!(
            "there is no plan in {places}; a plan is a .yaml or .yml file whose name does not start with `_`"
        )));
    }
    Ok(found
        .into_iter()
        .unique_by(|path| path.canonicalize().unwrap_or_else(|_| path.clone()))
        .collect())
}

/// The files that are text, and a finding for each that is not.
pub(super) fn read_each(paths: &[PathBuf]) -> Outcome<(Vec<Source>, Vec<Finding>)> {
    let (mut sources, mut unreadable) = (Vec::new(), Vec::new());
    for path in paths {
        match read(path) {
            Ok(source) => sources.push(source),
            Err(Stop::Findings(findings)) => unreadable.extend(findings),
            Err(stop) => return Err(stop),
        }
    }
    Ok((sources, unreadable))
}

pub(super) fn read_plans(paths: &[PathBuf]) -> Outcome<Vec<Source>> {
    let (sources, unreadable) = read_each(paths)?;
    if unreadable.is_empty() { Ok(sources) } else { Err(Stop::Findings(unreadable)) }
}

/// The file appears whole or not at all.
pub(super) fn write(path: &Path, text: &str) -> Outcome {
    let attempt = || -> std::io::Result<()> {
        // A device or a pipe, such as /dev/stdout, must not be replaced.
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|file| !file.is_file()) {
            return std::fs::write(path, text);
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Unlike a temporary file's, these permissions follow the umask.
        let mut file = tempfile::Builder::new()
            .prefix(".hiveplan-")
            .make_in(folder, |path| File::create_new(path))?;
        file.write_all(text.as_bytes())?;
        existing.map(|old| file.as_file().set_permissions(old.permissions())).transpose()?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        Ok(())
    };
    attempt().map_err(|error| cannot("write", path, &error))
}

/// Keeps the line endings that the file has.
pub(super) fn rewrite(path: &Path, text: &str) -> Outcome {
    let old = std::fs::read(path).map_err(|error| cannot("read", path, &error))?;
    write(path, &if old.contains(&b'\r') { text.replace('\n', "\r\n") } else { text.to_owned() })
}

/// Writes all the files and prints their names or, if one exists, writes none and gives `advice`.
pub(super) fn write_new(files: &[(PathBuf, String)], force: bool, advice: &str) -> Outcome {
    let existing = files
        .iter()
        .filter(|(path, _)| !force && path.exists())
        .map(|(path, _)| path.display())
        .join(", ");
    if !existing.is_empty() {
        return Err(Stop::usage(format!(
            "nothing was written, as these files exist: {existing}\n{advice}"
        )));
    }
    files.iter().try_for_each(|(path, text)| {
        write(path, text).and_then(|()| super::terminal::print(&format!("{}\n", path.display())))
    })
}

/// Reads a base under one name, whichever way it is reached.
pub(super) fn read_base(path: &Path) -> Result<Source, String> {
    let (short, real) = (path_clean::clean(path), path.canonicalize().ok());
    let path = real
        .filter(|real| short.canonicalize().ok().as_ref() != Some(real))
        .map_or(short, |real| from_here(&real));
    read(&path).map_err(|stop| match stop {
        Stop::Findings(findings) => format!(
            "cannot read {}: {}",
            path.display(),
            findings.iter().map(Finding::message).join("; ")
        ),
        Stop::Message(_, message) => message,
        Stop::Quietly(_) => String::new(),
    })
}

/// An absolute path as it is reached from the current folder, if one of them is inside the other.
pub(super) fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    match (path.strip_prefix(&here), here.strip_prefix(path)) {
        (Ok(below), _) => path_clean::clean(below),
        (_, Ok(above)) => above.iter().map(|_| "..").collect(),
        _ => path.to_owned(),
    }
}
