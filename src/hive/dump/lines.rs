//! What Beeline prints round its results: prompts, log lines, row counts and errors.

use super::show;

/// The line after its prompts, or `None` if it has none. In a script, output follows a prompt too.
pub(crate) fn after_prompts(line: &str) -> Option<&str> {
    let is_prompt = |start: &str| {
        start == "beeline"
            || start.starts_with(". .")
                && start.trim_start_matches(['.', ' ']).len() <= "semicolon".len()
            || start.split_once(": jdbc:").is_some_and(|(number, _)| number.parse::<u8>().is_ok())
    };
    // `!run` echoes each statement behind the first of these. Beeline 4.2 prints the second.
    let mut rest = if line.starts_with(">....") {
        Some(line.trim_start_matches(">...."))
    } else {
        line.strip_prefix(">>> ")
    };
    while let Some((_, after)) =
        rest.unwrap_or(line).split_once('>').filter(|(start, _)| is_prompt(start))
    {
        rest = Some(after.strip_prefix(' ').unwrap_or(after));
    }
    rest
}

/// Whether the text may be a stored name, the start of one, or the rest of one that has a line break.
/// Hive stores names in lower case, and a message is longer or has a capital, a colon or a path.
pub(super) fn may_be_name(text: &str) -> bool {
    let first = unquoted(text.split(", ").next().unwrap_or_default());
    first.starts_with(|letter: char| letter.is_alphanumeric() || "_<".contains(letter))
        && !first.contains(|letter: char| letter.is_ascii_uppercase() || ":/=".contains(letter))
        && first.split_whitespace().count() <= 2
}

pub(super) fn unquoted(cell: &str) -> &str {
    cell.trim_matches(|letter: char| letter.is_whitespace() || "\"\0".contains(letter))
}

/// Beeline's own report of a statement that failed. The rows before it may be incomplete.
pub(super) fn is_failure(line: &str) -> bool {
    const STARTS: [&str; 5] =
        ["Error:", "ERROR :", "FAILED:", "Exception in thread", "org.apache.hive.service.cli."];
    STARTS.iter().any(|start| line.starts_with(start))
}

/// `12 rows selected (0.1 seconds)`
pub(super) fn row_count(line: &str) -> Option<usize> {
    let (count, rest) = line.split_once(' ')?;
    let rest = rest.strip_prefix("rows selected").or(rest.strip_prefix("row selected"))?;
    // A plan may be called `3 rows selected`. A spreadsheet pads the line with separators.
    let time = rest.trim_matches([' ', '\t', ',', ';', '|']);
    if !time.is_empty() && !time.starts_with('(') {
        return None;
    }
    if count == "No" {
        return Some(0);
    }
    // Java groups the digits by the locale.
    count.replace([',', '.', '\u{a0}', '\u{202f}'], "").parse().ok()
}

/// Whether a line is known to tell nothing: a log line or a row count, but no error and no row of tsv2.
/// It serves where there is no table to judge by. A dump's own noise is told by its shape.
pub(crate) fn is_chatter(line: &str) -> bool {
    const LOGS: [&str; 19] = [
        "INFO ",
        "WARN ",
        "WARNING:",
        "DEBUG ",
        "SLF4J:",
        "log4j:",
        "ERROR StatusLogger",
        "Connecting to ",
        "Connected to:",
        "Driver: ",
        "Transaction isolation:",
        "Beeline version ",
        "Closing: ",
        "No rows affected",
        "Picked up ",
        "Time taken:",
        "-- ",
        "# ",
        "SELECT ",
    ];
    // A row starts with a plan's name, which may be anything in lower case.
    let first_cell = line.split('\t').next().unwrap_or_default();
    let may_be_row = !first_cell.contains(|letter: char| letter.is_ascii_uppercase())
        && line.matches('\t').count() >= 2;
    if may_be_row || show::is_first_line(line) {
        return false;
    }
    LOGS.iter().any(|start| line.starts_with(start))
        || line.starts_with("select * from ")
        || is_timed_log(line)
        || row_count(line).is_some()
}

/// `25/01/31 10:00:00 [main]: INFO jdbc.HiveConnection: …` and the like.
fn is_timed_log(line: &str) -> bool {
    let mut words = line.split(' ');
    let is_date = |word: &str| {
        word.len() >= 8
            && word.starts_with(|first: char| first.is_ascii_digit())
            && word.contains(['/', '-'])
    };
    words.next().is_some_and(is_date)
        && words.take(4).any(|word| matches!(word, "INFO" | "WARN" | "DEBUG"))
}
