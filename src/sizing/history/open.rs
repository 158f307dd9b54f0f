//! What kind of history some files are.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::columns::check_names;
use super::log::read_logs;
use super::log_line::LogLine;
use super::table::read_table;
use super::{History, HistoryError, Wanted};

/// A log may start in the middle of a stack trace or a long query.
const PEEKED_BYTES: u64 = 1 << 16;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Opens a file when its turn comes, as a folder of logs may have more than a process can hold open.
pub(crate) type Opener<'a> = Box<dyn FnOnce() -> io::Result<Box<dyn Read + 'a>> + 'a>;

fn peek<'a>(mut input: impl Read + 'a, bytes: u64) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let mut head = Vec::new();
    input.by_ref().take(bytes).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(input)))
}

/// The file as UTF-8, and the time of its first line if it is a log.
fn text<'a>(file: Opener<'a>) -> io::Result<(Box<dyn BufRead + 'a>, Option<i64>)> {
    let (magic, input) = peek(file()?, 2)?;
    let input: Box<dyn Read> = if magic == GZIP_MAGIC {
        Box::new(flate2::read::MultiGzDecoder::new(input))
    } else {
        Box::new(input)
    };
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input);
    let (head, input) = peek(decoded, PEEKED_BYTES)?;
    let start =
        String::from_utf8_lossy(&head).lines().find_map(|line| LogLine::parse(line)?.time());
    Ok((Box::new(BufReader::with_capacity(1 << 16, input)), start))
}

/// The time at which a log starts. `None` for any other file.
pub(crate) fn log_start(file: Opener<'_>) -> io::Result<Option<i64>> {
    Ok(text(file)?.1)
}

/// One table, or any number of logs in order of their start. Any of them may be gzipped.
pub(crate) fn read_history(
    files: Vec<Opener<'_>>,
    wanted: &Wanted<'_>,
) -> Result<History, HistoryError> {
    check_names(wanted.renames, wanted.counters)?;
    let (count, mut files) = (files.len(), files.into_iter().map(text));
    match files.next().ok_or(HistoryError::Empty)?? {
        (table, None) if count == 1 => read_table(table, wanted),
        first => {
            let logs = std::iter::once(Ok(first)).chain(files).map(|file| match file? {
                (log, Some(_)) => Ok(log),
                (_, None) => Err(HistoryError::SeveralTables),
            });
            read_logs(logs, wanted)
        }
    }
}
