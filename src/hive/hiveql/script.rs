//! A script as Beeline 3.1.3 reads it: comments out, then split on semicolons.

use std::ops::Range;

use super::variables::{CannotFill, Variables};
use super::{mistakes, parse};
use crate::hive::names::NAMESPACE_SETTING;
use crate::hive::statement::Statement;
use crate::hive::version::Target;
use crate::text::diagnostic::{Code, Finding, at_most};
use crate::text::printable;
use crate::text::source::{Source, Span, Spanned};

#[derive(Debug)]
pub(crate) enum Command {
    Statement(Statement),
    /// A SET of the namespace.
    Namespace(String),
    /// `source` or `!run`: statements that are not in this text.
    Include,
    /// The statement with which a script stops itself.
    Stop,
    /// HiveQL that leaves resource plans alone, such as a SELECT.
    Other,
    Unreadable(Finding),
}

const MAX_STATEMENTS: usize = 500_000;
/// Of a resource-plan statement. The longest that Hive can store has about 3,000.
const MAX_STATEMENT_BYTES: usize = 1 << 16;

const OTHER_VERBS: [&str; 20] = [
    "select", "with", "from", "use", "show", "describe", "desc", "explain", "insert", "update",
    "delete", "merge", "analyze", "load", "truncate", "grant", "revoke", "msck", "reload", "kill",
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
    if let Err(finding) = at_most(source, MAX_STATEMENTS, b";", "statements") {
        return vec![source.span(0..0).with_value(Command::Unreadable(finding))];
    }
    let (text, pieces) = split(source.text());
    let mut reader = Reader { target, variables: Variables::default() };
    let mut commands = Vec::new();
    for piece in pieces {
        let written = text[piece.clone()].trim_ascii_start();
        let start = piece.end - written.len();
        let written = written.trim_ascii_end();
        if !written.is_empty() {
            let span = source.span(start..start + written.len());
            let command = reader.read(written, &span).unwrap_or_else(Command::Unreadable);
            commands.push(span.with_value(command));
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

/// What a statement is, by its first words.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Set,
    Reset,
    Include,
    /// HiveQL that leaves resource plans alone.
    Other,
    /// A statement on plans, or something that Hive does not know.
    Plans,
}

fn kind_of(text: &str) -> Kind {
    let words = mistakes::words(without_leading_comments(text));
    let word = |index: usize| words.get(index).map_or("", String::as_str);
    match (word(0), word(1)) {
        ("set", _) => Kind::Set,
        ("reset", _) => Kind::Reset,
        ("source" | "!run", _) => Kind::Include,
        ("show", second) if second == "resource" || second.contains("${") => Kind::Plans,
        ("create" | "alter" | "drop" | "add", object) if OTHER_OBJECTS.contains(&object) => {
            Kind::Other
        }
        (verb, _) if OTHER_VERBS.contains(&verb) => Kind::Other,
        _ => Kind::Plans,
    }
}

struct Reader {
    target: Target,
    variables: Variables,
}

impl Reader {
    fn read(&mut self, text: &str, span: &Span) -> Result<Command, Finding> {
        let kind = kind_of(text);
        if kind != Kind::Plans {
            check_terminated(text, &|range| span.part(range))?;
        }
        match kind {
            Kind::Set => self.set(text, span),
            Kind::Reset => {
                self.variables.forget_settings();
                Ok(Command::Other)
            }
            Kind::Include => {
                self.variables.forget_all();
                Ok(Command::Include)
            }
            Kind::Other if without_leading_comments(text).trim() == super::STOP_SCRIPT => {
                Ok(Command::Stop)
            }
            Kind::Other => Ok(Command::Other),
            Kind::Plans => self.fill_and_parse(text, span),
        }
    }

    fn set(&mut self, text: &str, span: &Span) -> Result<Command, Finding> {
        let assignment = without_leading_comments(text).get("set".len()..).unwrap_or_default();
        let Some((key, value)) = assignment.split_once('=') else { return Ok(Command::Other) };
        let key = key.trim();
        let value = self.variables.set(key, value.trim()).map_err(|why| unfilled(&why, span))?;
        if key.trim_start_matches("hiveconf:") != NAMESPACE_SETTING {
            return Ok(Command::Other);
        }
        check_no_variable(&value, &|_| span.clone())?;
        Ok(Command::Namespace(value))
    }

    /// Beeline splits a script first, and the server then fills in each statement.
    fn fill_and_parse(&mut self, text: &str, span: &Span) -> Result<Command, Finding> {
        let filled = self.variables.fill(text).map_err(|why| unfilled(&why, span))?;
        if filled == text {
            return statement(text, self.target, &|range| span.part(range)).map(Command::Statement);
        }
        if kind_of(&filled) == Kind::Other {
            return Ok(Command::Other);
        }
        statement(filled.trim_ascii(), self.target, &|_| span.clone()).map(Command::Statement)
    }
}

/// Where a part of a statement is in the script.
type Place<'a> = &'a dyn Fn(Range<usize>) -> Span;

fn statement(text: &str, target: Target, place: Place<'_>) -> Result<Statement, Finding> {
    if text.len() > MAX_STATEMENT_BYTES {
        check_terminated(text, place)?;
        let message =
            format!("this statement is longer than the limit of {MAX_STATEMENT_BYTES} bytes");
        return Err(Finding::new(Code::TooLarge, &place(0..0), message));
    }
    let parsed = parse(text, target);
    if parsed.is_err() {
        check_terminated(text, place)?;
    }
    check_no_variable(text, place)?;
    let error = match parsed {
        Ok(statement) => return Ok(statement),
        Err(error) => error,
    };
    if let Some((at, letter)) = mistakes::invisible_character(text) {
        let what = if letter.is_whitespace() {
            "a no-break or other special space"
        } else {
            "an invisible character"
        };
        let message =
            format!("this is {what}, U+{:04X}, which Hive does not read", u32::from(letter));
        return Err(Finding::new(Code::SqlSyntax, &place(at..at + letter.len_utf8()), message)
            .help("it comes with text pasted from a web page or a document; type a plain space"));
    }
    let help = mistakes::right_form(text, error.range.clone());
    Err(Finding::new(Code::SqlSyntax, &place(error.range), error.message).help_if(help))
}

fn check_terminated(text: &str, place: Place<'_>) -> Result<(), Finding> {
    let Some(last_word) = mistakes::unterminated_line(text) else { return Ok(()) };
    let message = "this statement has no semicolon, so Hive reads on into the next";
    Err(Finding::new(Code::SqlSyntax, &place(last_word), message)
        .help("end each statement with `;`"))
}

/// Its value may come from Beeline's command line, or from the server.
fn check_no_variable(text: &str, place: Place<'_>) -> Result<(), Finding> {
    let Some(at) = text.find("${") else { return Ok(()) };
    let length = text[at..].find(['}', ' ', '\n']).map_or(2, |end| end + 1);
    let variable = printable(text[at..at + length].trim_end());
    let message = format!("the value of the variable `{variable}` is not known here");
    Err(Finding::new(Code::SqlSyntax, &place(at..at + 2), message)
        .help("set it above with `SET hivevar:name=value;`, and use it as `${name}`"))
}

fn unfilled(why: &CannotFill, span: &Span) -> Finding {
    let code = match why {
        CannotFill::TooDeep => Code::StatementFails,
        CannotFill::TooLarge => Code::TooLarge,
    };
    Finding::new(code, span, why.to_string())
}

fn without_leading_comments(mut text: &str) -> &str {
    while let Some((_, rest)) = text.strip_prefix("/*").and_then(|inside| inside.split_once("*/")) {
        text = rest.trim_start();
    }
    text
}
