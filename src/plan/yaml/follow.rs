//! From one file to another that it names.

use std::path::Path;

use itertools::Itertools as _;

use crate::plan::draft::Text;
use crate::text::diagnostic::{Code, Finding, Open};
use crate::text::source::Source;

const MAX_CHAIN: usize = 16;

/// Opens the file that `path` names from the folder of the file that it is written in.
/// `chain` has the files that lead here, and gains this one.
pub(super) fn follow(
    path: &Text,
    key: &str,
    code: Code,
    open: Open<'_>,
    chain: &mut Vec<String>,
) -> Result<Source, Finding> {
    let refuse = |message: String| Finding::new(code, &path.span, message);
    let folder = Path::new(path.span.source.name()).parent().unwrap_or(Path::new(""));
    let file = open(&folder.join(&path.value)).map_err(|cause| {
        refuse(cause.to_string()).help("the path starts from this file's folder")
    })?;
    let is_cycle =
        chain.iter().any(|name| path_clean::clean(name) == path_clean::clean(file.name()));
    chain.push(file.name().to_owned());
    if is_cycle {
        let (verb, files) = (key.trim_end_matches('s'), chain.iter().join(" -> "));
        return Err(refuse(format!("these files {verb} each other in a circle: {files}"))
            .help(format!("remove one `{key}`")));
    }
    if chain.len() > MAX_CHAIN + 1 {
        return Err(refuse(format!(
            "`{key}` can lead through {MAX_CHAIN} files, and this leads through more"
        )));
    }
    Ok(file)
}
