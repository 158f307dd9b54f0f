//! Why a history, or one row of it, cannot be read.

pub(super) const MAX_ROWS: usize = 50_000_000;
pub(super) const LAYOUT_ADVICE: &str = "A line needs a date with the year first, a time and the thread, all before the message, as in %d{ISO8601} %p [%t] %c: %m%n.";

#[derive(Debug, thiserror::Error)]
pub(crate) enum HistoryError {
    #[error("--column names `{name}`, which is none of {}", known.join(", "))]
    UnknownColumn { name: String, known: Vec<String> },
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is empty")]
    Empty,
    #[error("it is not plain text; unpack it, or save it as CSV in UTF-8")]
    NotText,
    #[error("its lines end in a bare carriage return; save it with Unix or Windows line endings")]
    BareCarriageReturns,
    #[error("it is in Beeline's old csv or tsv format; export it with --outputformat=tsv2")]
    OldBeelineFormat,
    #[error("if line {line} is its header, {cause}")]
    Header { line: u64, cause: BadHeader },
    #[error("line {0} is the query, and no header follows it; export it with --showHeader=true")]
    OnlyEcho(u64),
    #[error("after line {line}, {cause}")]
    Csv { line: u64, cause: csv::Error },
    #[error("a quote on line {0} is not closed, and takes in the rows below")]
    OpenQuote(u64),
    #[error("it has more than {MAX_ROWS} queries, which is the limit")]
    TooManyRows,
    #[error("several files can only be logs of HiveServer2, and one of these is not")]
    SeveralTables,
    #[error("it is no log of HiveServer2, and only that tells what happens in the pools")]
    NotALog,
    #[error("it is a log, but of no query; hiveplan needs HiveServer2's own, at level INFO")]
    SilentLog,
    #[error("it has no log of HiveServer2; name a table by its file")]
    NoLogs,
    #[error(
        "it is a log, but its layout hides the time, the thread or the message of line {line}{}\n{LAYOUT_ADVICE}",
        file.as_ref().map(|file| format!(" of {file}")).unwrap_or_default()
    )]
    Layout { file: Option<String>, line: u64 },
    #[error(
        "its dates were read as yy/MM/dd, and the id `{0}` shows that they are not\n{LAYOUT_ADVICE}"
    )]
    DateOrder(String),
    #[error("a line is longer than the limit of {0} MiB")]
    EndlessLine(u64),
    /// The notation, and how to fix it.
    #[error("its times look like {0}")]
    OtherNotation(&'static str),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum BadHeader {
    #[error("two columns are called {0}")]
    Twice(String),
    #[error("--column names the header `{0}`, and there is none")]
    NotThere(String),
    #[error("it has no column {0}; name yours with --column {0}=HEADER")]
    Lacks(&'static str),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadRow {
    #[error("the header has {header} values, and it has {row}")]
    Width { header: usize, row: usize },
    #[error("{column} is `{cell}`: {advice}")]
    Value { column: String, cell: String, advice: &'static str },
    #[error("{0} is empty")]
    Empty(String),
    #[error("it has no execution_duration, and no total_time_ms to go by")]
    NoRunTime,
    #[error("its time is before 1990, unlike the others; it may be unset, or in seconds")]
    Undated,
}
