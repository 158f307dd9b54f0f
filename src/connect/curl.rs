//! Fetching `/jmx` with the user's own curl, which has their Kerberos ticket and certificates.

use std::io::{Read as _, Write as _};
use std::process::{Command, Stdio};

use itertools::Itertools as _;

use crate::connect::secrets::secrets;
use crate::hive::metrics::NoMetrics;
use crate::text::diagnostic::MAX_FILE_BYTES;

const TIME_LIMIT_SECONDS: u64 = 20;

/// Whether the arguments have a login such as `-u ann:secret`. `-u :`, for Kerberos, has no password.
pub(super) fn has_password(arguments: &[String]) -> bool {
    let has_secret =
        |login: &str| login.split_once(':').is_some_and(|(_, secret)| !secret.is_empty());
    let is_flag = |word: &str| ["-u", "--user", "-U", "--proxy-user"].contains(&word);
    arguments.iter().tuple_windows().any(|(flag, login)| is_flag(flag) && has_secret(login))
        || arguments.iter().any(|word| {
            ["-u", "-U", "--user=", "--user "]
                .iter()
                .filter_map(|flag| word.strip_prefix(flag))
                .any(has_secret)
        })
}

/// The URL as a message may have it.
pub(super) fn shown(url: &str) -> String {
    hide(url, url)
}

fn hide(text: &str, url: &str) -> String {
    secrets(url).blank(text)
}

pub(super) fn fetch(url: &str, arguments: &[String]) -> Result<String, NoMetrics> {
    let failed =
        |cause: std::io::Error| NoMetrics::Unreachable(format!("cannot run curl: {cause}"));
    let mut command = Command::new("curl");
    command.args(["--silent", "--show-error", "--fail", "--globoff", "--proto", "=http,https"]);
    command.args(["--max-time", &TIME_LIMIT_SECONDS.to_string()]).args(arguments);
    let is_secret = !secrets(url).is_empty();
    command.args(if is_secret { ["--config", "-"] } else { ["--url", url] });
    let streams = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = streams.spawn().map_err(failed)?;
    if let Some(mut input) = child.stdin.take()
        && is_secret
    {
        let quoted = url.replace('\\', "\\\\").replace('"', "\\\"").replace(['\r', '\n'], "");
        writeln!(input, "url = \"{quoted}\"").map_err(failed)?;
    }
    let mut body = Vec::new();
    if let Some(output) = child.stdout.take() {
        output.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut body).map_err(failed)?;
    }
    let ended = child.wait_with_output().map_err(failed)?;
    let said = String::from_utf8_lossy(&ended.stderr);
    let said = said.lines().find(|line| line.starts_with("curl:")).unwrap_or("curl has failed");
    match ended.status.code() {
        _ if body.len() > MAX_FILE_BYTES => Err(NoMetrics::NotJmx(format!(
            "it is larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        ))),
        // Hive 3.1.3 sends Latin-1, and 4.0.1 sends UTF-8.
        Some(0) => Ok(String::from_utf8(body).unwrap_or_else(|other| {
            encoding_rs::mem::decode_latin1(other.as_bytes()).into_owned()
        })),
        Some(22) if said.contains(" 401") || said.contains(" 403") => Err(NoMetrics::Login),
        Some(28) => Err(NoMetrics::TimedOut),
        _ => Err(NoMetrics::Unreachable(hide(said, url))),
    }
}
