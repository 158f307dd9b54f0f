//! Reads files as the kind of history that they are.

use super::columns::check_names;
use super::log::read_logs;
use super::open::{Content, HistoryFile, Opened};
use super::table::read_table;
use super::{History, HistoryError, Wanted};

/// One table, or any number of logs in order of their start. Any of them may be gzipped.
pub(crate) fn read_history(
    files: Vec<HistoryFile<'_>>,
    wanted: &Wanted<'_>,
) -> Result<History, HistoryError> {
    check_names(wanted.renames, wanted.counters)?;
    let (count, mut files) = (files.len(), files.into_iter().map(HistoryFile::opened));
    let first = files.next().ok_or(HistoryError::NoLogs)??;
    if count == 1 && first.is_table(wanted) {
        return read_table(first.text, wanted);
    }
    let logs = std::iter::once(Ok(first)).chain(files).map(|file| {
        let file: Opened<'_> = file?;
        if file.content == Content::Other { Err(HistoryError::SeveralTables) } else { Ok(file) }
    });
    read_logs(logs, wanted)
}
