//! Beeline's options: those that hiveplan needs, and the user's, which must not undo them.

use crate::connect::secrets::secrets;
use crate::hive::hiveql::OnError;

/// These override the user's arguments, and what `~/.beeline` has saved.
const FIXED: [(&str, &str); 12] = [
    ("silent", "true"),
    ("verbose", "false"),
    ("outputformat", "tsv2"),
    ("showHeader", "true"),
    ("nullemptystring", "false"),
    ("numberFormat", "default"),
    ("color", "false"),
    ("escapeCRLF", "false"),
    ("delimiter", ";"),
    ("entireLineAsCommand", "false"),
    ("allowMultiLineCommand", "true"),
    ("autosave", "false"),
];

fn options(on_error: OnError) -> impl Iterator<Item = (&'static str, &'static str)> {
    let force = match on_error {
        OnError::Stop => "false",
        OnError::Continue => "true",
    };
    FIXED.into_iter().chain([("force", force)])
}

pub(super) fn fixed_arguments(on_error: OnError) -> impl Iterator<Item = String> {
    options(on_error).map(|(name, value)| format!("--{name}={value}"))
}

/// An init file runs after the arguments are read, and may `!set` any option. This one runs last.
pub(super) fn last_init_file(arguments: &[String], on_error: OnError) -> Option<String> {
    if !arguments.iter().any(|argument| argument.starts_with("-i")) {
        return None;
    }
    Some(options(on_error).map(|(name, value)| ["!set", name, value].join(" ") + "\n").collect())
}

/// A further argument that cannot be passed on. None is quoted whole, as it may be a password.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("other users can see a password on a command line; use --password-file")]
    Password,
    #[error("--beeline-arg cannot be {0}, which chooses the server; use --url")]
    Server(&'static str),
    #[error("--beeline-arg cannot be {0}, as Beeline would then not run hiveplan's script")]
    Script(&'static str),
    #[error("--beeline-arg {0} lacks its value; give that with a --beeline-arg of its own")]
    Dangling(String),
}

/// Of an option that is given twice, Beeline takes the first. `-uURL` is `-u URL`.
pub(crate) fn check_arguments(arguments: &[String]) -> Result<(), Unusable> {
    const WITH_VALUE: [&str; 7] = ["-i", "-n", "-w", "-a", "-d", "--hiveconf", "--hivevar"];
    for argument in arguments {
        let among =
            |flags: &[&'static str]| flags.iter().copied().find(|flag| argument.starts_with(flag));
        if let Some(flag) = among(&["-u", "-c", "-r", "--reconnect", "--property-file"]) {
            return Err(Unusable::Server(flag));
        }
        if argument.starts_with("-p")
            || !secrets(argument).is_empty() && !argument.starts_with("--password-file")
        {
            return Err(Unusable::Password);
        }
        if let Some(flag) = among(&["-e", "-f", "--help"]) {
            return Err(Unusable::Script(flag));
        }
        if argument == "--" {
            return Err(Unusable::Script("--"));
        }
    }
    match arguments.last() {
        Some(last) if WITH_VALUE.contains(&last.as_str()) => Err(Unusable::Dangling(last.clone())),
        _ => Ok(()),
    }
}
