//! What Beeline prints round its results: prompts, log lines, row counts and errors.

pub(super) enum Chatter {
    Log,
    RowCount(usize),
    Failure,
}

/// The line after its prompts, or `None` if it has none. In a script, output follows a prompt too.
pub(crate) fn after_prompts(line: &str) -> Option<&str> {
    let is_prompt = |start: &str| {
        start == "beeline"
            || start.starts_with(". .")
                && start.trim_start_matches(['.', ' ']).len() <= "semicolon".len()
            || start.split_once(": jdbc:").is_some_and(|(number, _)| number.parse::<u8>().is_ok())
    };
    // `!run` echoes each statement behind the first of these. Beeline 4.2 prints the second.
    let mut rest = line
        .strip_prefix(">>> ")
        .or(line.starts_with(">....").then(|| line.trim_start_matches(">....")));
    while let Some((_, after)) =
        rest.unwrap_or(line).split_once('>').filter(|(start, _)| is_prompt(start))
    {
        rest = Some(after.strip_prefix(' ').unwrap_or(after));
    }
    rest
}

/// A row starts with a plan's name, which is in lower case, so none is taken for one of these.
pub(super) fn chatter(line: &str) -> Option<Chatter> {
    const FAILURES: [&str; 5] =
        ["Error:", "ERROR :", "FAILED:", "Exception in thread", "org.apache.hive.service.cli."];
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
    if FAILURES.iter().any(|start| line.starts_with(start)) {
        return Some(Chatter::Failure);
    }
    if LOGS.iter().any(|start| line.starts_with(start))
        || is_timed_log(line)
        || line.starts_with("select * from ")
    {
        return Some(Chatter::Log);
    }
    let (count, rest) = line.split_once(' ')?;
    if !rest.starts_with("rows selected") && !rest.starts_with("row selected") {
        return None;
    }
    // Java groups the digits by the locale.
    let count = if count == "No" {
        0
    } else {
        count.replace([',', '.', '\u{a0}', '\u{202f}'], "").parse().ok()?
    };
    Some(Chatter::RowCount(count))
}

/// A log line or a row count. An error is neither: the rows before it may be incomplete.
pub(crate) fn is_chatter(line: &str) -> bool {
    matches!(chatter(line), Some(Chatter::Log | Chatter::RowCount(_)))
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
