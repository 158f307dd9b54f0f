//! The ways a command can end other than well, and their exit codes.

use std::path::PathBuf;
use std::process::ExitCode;

use itertools::Itertools as _;

use crate::change::hazard::{Hazard, drain_advice};
use crate::connect::beeline::{Failure, Unusable};
use crate::jobs::error::{Error, ErrorKind};

pub(super) type CliResult<T = ()> = Result<T, Stop>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Invalid = 1,
    Usage = 2,
    Differs = 3,
    Refused = 4,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error(transparent)]
    Library(Error),
    #[error("{error}\nTo go back instead, import {} and apply that{}.", dump.display(), with_status(active.as_ref()))]
    StoppedApply { error: Error, dump: PathBuf, active: Option<String> },
    #[error("the migration has hazards that --deny names:\n{}{}", .0.iter().join("\n"), drain_advice(.0))]
    Denied(Vec<Hazard>),
    #[error(transparent)]
    BeelineArgument(Unusable),
    #[error("there is no rule `{name}`; {}", near.map_or("`hiveplan explain` lists them".to_owned(), |near| format!("did you mean `{near}`?")))]
    UnknownCode { name: String, near: Option<&'static str> },
    #[error("executors need memory: give --executor-memory above 0, and --min-cache below 99%")]
    NoExecutorMemory,
    #[error(
        "--curl-arg has a password in it, which others could see; use --curl-arg=--netrc-file with a file, or --curl-arg=--config"
    )]
    CurlPassword,
    #[error("{0}")]
    Usage(&'static str),
    #[error("--at cannot be used: {0}")]
    BadTime(&'static str),
    #[error(
        "nothing was changed: another run from this folder is switching or draining this environment"
    )]
    Busy,
    #[error("cannot lock {}: {}", .0.display(), .1)]
    Lock(PathBuf, std::io::Error),
    #[error("cannot write the result: {0}")]
    Output(std::io::Error),
    /// The command has said all there is to say.
    #[error("")]
    Quietly(Exit),
}

fn with_status(active: Option<&String>) -> String {
    active.map(|name| format!(", with `status: active` for `{name}`")).unwrap_or_default()
}

impl Stop {
    pub(super) fn exit_code(self) -> ExitCode {
        let exit = match self {
            Self::Library(error) | Self::StoppedApply { error, .. } => match error.kind() {
                ErrorKind::Invalid => Exit::Invalid,
                ErrorKind::Usage => Exit::Usage,
                ErrorKind::Refused => Exit::Refused,
            },
            Self::Denied(_) | Self::Busy => Exit::Refused,
            Self::Quietly(exit) => exit,
            _ => Exit::Usage,
        };
        ExitCode::from(exit as u8)
    }
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Unreadable(finding) => finding.into(),
            other => crate::change::apply::ServerError::from(other).into(),
        }
    }
}
