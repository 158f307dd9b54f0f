//! Results go to stdout and all else to stderr. Colour follows the terminal and `NO_COLOR`.

use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools as _;

use super::exit::{CliResult, Exit, Stop};
use crate::jobs::Message;
use crate::jobs::connection::interrupt::{self, Interrupted};
use crate::report;
use crate::text::diagnostic::Finding;
use crate::text::printable;

/// A result, byte for byte.
pub(super) fn print(text: &str) -> CliResult {
    write(std::io::stdout().lock(), text)
}

/// A result with colours in it.
pub(super) fn print_styled(text: &str) -> CliResult {
    write(anstream::stdout().lock(), text)
}

fn write(mut stream: impl Write, text: &str) -> CliResult {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Stop::Output(error)),
        _ => Ok(()),
    }
}

/// There is nowhere to report that stderr has failed.
pub(super) fn say_styled(text: &str) {
    let _ = write(anstream::stderr().lock(), text);
}

pub(super) fn say(message: &str) {
    say_styled(&(message.lines().map(printable).join("\n") + "\n"));
}

fn labelled(style: Style, label: &str, message: &str) {
    say_styled(&format!(
        "{style}{label}:{style:#} {}\n",
        message.lines().map(printable).join("\n  ")
    ));
}

pub(super) fn error(message: &str) {
    labelled(AnsiColor::Red.on_default().bold(), "error", message);
}

pub(super) fn warning(message: &str) {
    labelled(AnsiColor::Yellow.on_default().bold(), "warning", message);
}

pub(super) fn note(message: &str) {
    labelled(Style::new().bold(), "note", message);
}

pub(super) fn findings(findings: &[Finding]) {
    say_styled(&report::findings::human(findings));
}

pub(super) fn tell(message: Message<'_>) {
    match message {
        Message::Line(line) => say(line),
        Message::Note(text) => note(text),
        Message::Warning(text) => warning(text),
        Message::Findings(found) => findings(found),
        // A run must not stop half-way because stdout is closed or full.
        Message::Result(line) => print(&format!("{line}\n")).unwrap_or_else(|stop| report(&stop)),
        Message::Diff(diff) => print_styled(diff).unwrap_or_else(|stop| report(&stop)),
        Message::WillChange => interrupt::defer(),
    }
}

/// For a run whose stdout is JSON.
pub(super) fn tell_on_stderr(message: Message<'_>) {
    match message {
        Message::Result(line) => say(line),
        Message::Diff(diff) => say_styled(diff),
        other => tell(other),
    }
}

/// For a scheduled run, whose output is read long after.
pub(super) fn tell_with_time(message: Message<'_>) {
    match message {
        Message::Line(line) => say(&format!("{:.0} {line}", jiff::Timestamp::now())),
        other => tell(other),
    }
}

pub(super) fn report(stop: &Stop) {
    match stop {
        Stop::Quietly(_) => {}
        Stop::Library(cause) if !cause.findings().is_empty() => findings(cause.findings()),
        other => error(&other.to_string()),
    }
}

/// Ends the program on Ctrl-C or SIGTERM.
pub(super) fn interrupted(when: Interrupted) {
    let _no_more_writes = crate::jobs::finish_writing();
    error(match when {
        Interrupted::Twice => {
            "interrupted twice; `hiveplan diff` tells how far the change has come, and the same apply finishes it"
        }
        Interrupted::BeforeAnyChange => "interrupted; nothing was changed on any server",
    });
    std::process::exit(Exit::Usage as i32);
}
