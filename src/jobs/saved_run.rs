//! What a run saves before its first statement: the dump, the script, and the script that undoes it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;

use super::message::{Message, Tell};
use crate::change::migrate::Script;
use crate::hive::dump::Dump;
use crate::project::workspace::{WriteError, write};
use crate::text::shell_word;

pub(super) struct SavedRun {
    pub dump: PathBuf,
    /// `None` if there is nothing to undo, or no script can.
    rollback: Option<PathBuf>,
}

impl SavedRun {
    pub(super) fn write(
        save_to: &Path,
        time: SystemTime,
        dump: &Dump,
        script: &Script,
        tell: Tell<'_>,
    ) -> Result<Self, WriteError> {
        let time = Timestamp::try_from(time).unwrap_or_default().strftime("%Y%m%dT%H%M%SZ");
        let run_id = script.strategy.supervised.unwrap_or_default();
        let folder = save_to.join(format!("{time}-{run_id:08x}"));
        let mut saved = Self { dump: folder.join("dump.tsv"), rollback: None };
        write(&folder.join(".gitignore"), "*\n")?;
        write(&saved.dump, dump.span.source.text())?;
        write(&folder.join("migration.sql"), &script.sql())?;
        let shown = folder.display();
        match script.rollback() {
            Ok(rollback) => {
                let path = folder.join("rollback.sql");
                write(&path, &rollback.rollback_sql())?;
                let line = format!("Saved dump.tsv, migration.sql and rollback.sql in {shown}");
                tell(Message::Line(&line));
                if !rollback.steps().is_empty() {
                    saved.rollback = Some(path);
                }
            }
            Err(cause) => {
                tell(Message::Line(&format!("Saved dump.tsv and migration.sql in {shown}")));
                tell(Message::Warning(&format!("no rollback script: {cause}")));
            }
        }
        Ok(saved)
    }

    pub(super) fn tell_how_to_undo(&self, script: &Script, tell: Tell<'_>) {
        let Some(path) = &self.rollback else { return };
        tell(Message::Line(&format!(
            "To undo it: beeline -u <jdbc-url> --force=false -f {}",
            shell_word(&path.to_string_lossy())
        )));
        if script.peak_ams().is_some() {
            tell(Message::Note(
                "that script does not drain; to go back with no query killed, apply the old files with --drain",
            ));
        }
    }
}
