//! Who runs a change, and from which commit.

use std::path::Path;
use std::process::{Command, Stdio};

use super::variable;

/// The person behind a CI job or a `sudo` comes before the account.
pub(super) fn user() -> Option<String> {
    let names = ["GITHUB_ACTOR", "GITLAB_USER_LOGIN", "SUDO_USER", "USER", "LOGNAME"];
    let named = names.into_iter().filter_map(variable).find(|name| !name.is_empty());
    named.or_else(|| output(Command::new("id").arg("-un")))
}

/// The commit that is checked out round `file`, and whether there are changes beside it.
pub(super) fn commit(file: &Path) -> Option<(String, bool)> {
    let folder = std::fs::canonicalize(file).ok()?.parent()?.to_owned();
    let git = |arguments: &[&str]| output(Command::new("git").args(arguments).current_dir(&folder));
    let commit = git(&["rev-parse", "HEAD"])?;
    let changes = git(&["--no-optional-locks", "status", "--porcelain"])?;
    Some((commit, !changes.is_empty()))
}

fn output(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok()?;
    if output.status.success() {
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    } else {
        None
    }
}
