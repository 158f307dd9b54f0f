//! What a job tells as it goes. The command line prints it.

use crate::change::migrate::Script;
use crate::text::diagnostic::Finding;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Message<'a> {
    /// A line of progress.
    Line(&'a str),
    Note(&'a str),
    Warning(&'a str),
    Findings(&'a [Finding]),
    /// A line of the job's result.
    Result(&'a str),
    /// How two plans differ, with colours in it.
    Diff(&'a str),
    /// The first statement comes next, so an interruption must now wait to say what it leaves behind.
    WillChange,
}

pub(crate) type Tell<'a> = &'a dyn Fn(Message<'_>);

/// All that a reader of the script must know.
pub(super) fn tell_remarks(script: &Script, tell: Tell<'_>) {
    for warning in script.remarks().chain(&script.shortage) {
        tell(Message::Warning(warning));
    }
    for note in &script.migration.notes {
        tell(Message::Note(note));
    }
}
