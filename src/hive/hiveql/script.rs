//! A script as Beeline 3.1.3 reads it: comments out, then split on semicolons.

use std::ops::Range;

use super::{mistakes, parse};
use crate::hive::statement::Statement;
use crate::hive::version::Target;
use crate::text::diagnostic::{Code, Finding, at_most};
use crate::text::source::{Source, Spanned};

#[derive(Debug)]
pub(crate) enum Command {
    Statement(Statement),
    Set {
        key: String,
        value: String,
    },
    /// `source` or `!run`: statements that are not in this text.
    Include,
    /// HiveQL that leaves resource plans alone, such as a SELECT.
    Other,
    Unreadable(Finding),
}

const MAX_STATEMENTS: usize = 500_000;
/// Of a resource-plan statement. The longest that Hive can store has about 3,000.
const MAX_STATEMENT_BYTES: usize = 1 << 16;

const OTHER_VERBS: [&str; 22] = [
    "select", "with", "from", "use", "show", "describe", "desc", "explain", "insert", "update",
    "delete", "merge", "analyze", "load", "truncate", "grant", "revoke", "msck", "reset", "reload",
    "kill", "set",
];
const OTHER_OBJECTS: [&str; 16] = [
    "table",
    "view",
    "database",
    "schema",
    "function",
    "role",
    "index",
    "external",
    "temporary",
    "materialized",
    "transactional",
    "or",
    "jar",
    "jars",
    "file",
    "scheduled",
];

pub(crate) fn read_script(source: &Source, target: Target) -> Vec<Spanned<Command>> {
    let whole = source.span(0..source.text().len());
    if let Err(finding) = at_most(&whole, MAX_STATEMENTS, b";", "statements") {
        return vec![source.span(0..0).holding(Command::Unreadable(finding))];
    }
    let (text, pieces) = split(source.text());
    let mut commands = Vec::new();
    for piece in pieces {
        let written = text[piece.clone()].trim_ascii_start();
        let start = piece.end - written.len();
        let written = written.trim_ascii_end();
        if !written.is_empty() {
            let span = source.span(start..start + written.len());
            commands.push(span.holding(classify(&span.holding(written), target)));
        }
    }
    commands
}

/// The text with its comments and Beeline's own commands blanked, and the range of each statement.
fn split(text: &str) -> (String, Vec<Range<usize>>) {
    let (mut clean, mut pieces) = (String::with_capacity(text.len()), Vec::new());
    let (mut start, mut quote, mut between_statements) = (0, None, true);
    for line in text.split_inclusive('\n') {
        let (offset, opening) = (clean.len(), line.trim_start().to_lowercase());
        let is_command = between_statements && opening.starts_with('!');
        if is_command && matches!(opening.trim_end(), "!q" | "!quit" | "!exit") {
            break;
        }
        if is_command && opening.starts_with("!run") {
            clean.push_str(line);
            pieces.push(offset..clean.len());
            start = clean.len();
            continue;
        }
        let mut kept =
            if is_command || quote.is_none() && opening.starts_with('#') { 0 } else { line.len() };
        let mut letters = line[..kept].char_indices();
        while let Some((at, letter)) = letters.next() {
            // Beeline takes no notice of backticks.
            match (letter, quote) {
                ('\\', _) => drop(letters.next()),
                ('\'' | '"', None) => quote = Some(letter),
                (_, Some(open)) if letter == open => quote = None,
                (';', None) => {
                    pieces.push(start..offset + at);
                    (start, between_statements) = (offset + at + 1, true);
                    continue;
                }
                ('-', None) if line[at..].starts_with("--") => {
                    kept = at;
                    break;
                }
                _ => {}
            }
            between_statements &= letter.is_whitespace();
        }
        clean.push_str(&line[..kept]);
        clean.extend(line[kept..].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    }
    pieces.push(start..clean.len());
    (clean, pieces)
}

fn classify(text: &Spanned<&str>, target: Target) -> Command {
    let unreadable =
        |range, message: &str| Finding::new(Code::SqlSyntax, &text.span.part(range), message);
    let words = mistakes::words(without_leading_comments(text));
    let word = |index: usize| words.get(index).map_or("", String::as_str);
    let is_other = match (word(0), word(1)) {
        ("show", "resource") => false,
        ("create" | "alter" | "drop" | "add", object) => OTHER_OBJECTS.contains(&object),
        (verb, _) => OTHER_VERBS.contains(&verb),
    };
    let is_include = matches!(word(0), "source" | "!run");
    if !is_other && text.len() > MAX_STATEMENT_BYTES && mistakes::unterminated_line(text).is_none()
    {
        let message =
            format!("this statement is longer than the limit of {MAX_STATEMENT_BYTES} bytes");
        return Command::Unreadable(Finding::new(Code::TooLarge, &text.span.part(0..0), message));
    }
    let parsed = (!is_other && !is_include)
        .then(|| parse(&text[..text.floor_char_boundary(MAX_STATEMENT_BYTES)], target));
    if let (None | Some(Err(_)), Some(line)) = (&parsed, mistakes::unterminated_line(text)) {
        let finding =
            unreadable(line, "this statement has no semicolon, so Hive reads on into the next");
        return Command::Unreadable(finding.help("end each statement with `;`"));
    }
    if let (Some(_), Some(at)) = (&parsed, text.find("${")) {
        let finding = unreadable(at..at + 2, "a variable's value is not known here");
        return Command::Unreadable(finding.help("write the value in its place"));
    }
    let invisible = mistakes::invisible_character(text).filter(|_| matches!(parsed, Some(Err(_))));
    if let Some((at, letter)) = invisible {
        let what = if letter.is_whitespace() {
            "a no-break or other special space"
        } else {
            "an invisible character"
        };
        let finding = unreadable(
            at..at + letter.len_utf8(),
            &format!("this is {what}, U+{:04X}, which Hive does not read", u32::from(letter)),
        );
        return Command::Unreadable(
            finding.help(
                "it comes with text pasted from a web page or a document; type a plain space",
            ),
        );
    }
    match parsed {
        Some(Ok(statement)) => Command::Statement(statement),
        Some(Err(error)) => {
            let help = mistakes::right_form(text, error.range.clone());
            Command::Unreadable(unreadable(error.range, &error.message).help_if(help))
        }
        None if is_include => Command::Include,
        None => setting(text).filter(|_| word(0) == "set").unwrap_or(Command::Other),
    }
}

fn without_leading_comments(mut text: &str) -> &str {
    while let Some((_, rest)) = text.strip_prefix("/*").and_then(|inside| inside.split_once("*/")) {
        text = rest.trim_start();
    }
    text
}

fn setting(text: &str) -> Option<Command> {
    let (key, value) = without_leading_comments(text).get("set".len()..)?.split_once('=')?;
    let key = key.trim().trim_start_matches("hiveconf:");
    Some(Command::Set { key: key.to_owned(), value: value.trim().to_owned() })
}
