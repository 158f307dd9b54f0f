//! What is recorded of a run that changes a cluster. It is saved as run.json, and printed by `runs`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One run. What is not known is null, as most is for a run of a release that kept no record.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct RunRecord {
    /// The name of its folder.
    pub id: String,
    /// When it started, in UTC.
    pub time: String,
    /// The account that ran it, or the person that a CI job names.
    pub user: Option<String>,
    /// The Git commit of its plan files.
    pub commit: Option<String>,
    /// Whether the repository had changes beside that commit.
    pub has_uncommitted_changes: Option<bool>,
    /// `apply`, `activate`, `override` or `rollback`.
    pub command: Option<String>,
    /// The hosts and ports of its URL.
    pub server: Option<String>,
    pub environment: Option<String>,
    pub namespace: Option<String>,
    /// Its `--reason`.
    pub reason: Option<String>,
    /// The plans whose contents or status it set out to change.
    pub changed: Vec<String>,
    /// The run that a rollback undoes.
    pub undoes: Option<String>,
    pub outcome: RunOutcome,
    /// Why it has stopped.
    pub error: Option<String>,
}

/// How a run has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RunOutcome {
    /// It is still at work, on this machine.
    Running,
    /// All of it has run, and was confirmed.
    Applied,
    /// It has failed, timed out or been interrupted, and has said what it left behind.
    Stopped,
    /// It has not recorded its end, and is not running here.
    Killed,
    /// The release that ran it kept no record.
    #[default]
    #[serde(other)]
    Unknown,
}

impl RunRecord {
    pub(crate) fn is_of_same_cluster(&self, other: &Self) -> bool {
        let is_same_place = match (&self.environment, &other.environment) {
            (None, None) => self.server == other.server,
            (own, others) => own == others,
        };
        is_same_place && self.namespace == other.namespace
    }
}
