//! What `apply` and `activate` share: their flags, and running a script with its progress shown.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::connection::Connection;
use super::diff::tell_notes;
use super::exit::{CliResult, Stop};
use super::files::WORKSPACE;
use super::terminal;
use super::watch::{MetricsFlags, Watcher};
use crate::change::apply::{Blocked, Gate, Patience, Peer, Servers, can_wait, execute};
use crate::change::hazard::Pattern;
use crate::change::migrate::Script;
use crate::change::options::Options;
use crate::connect::beeline::{Depth, Remote, Session, interrupt};
use crate::hive::dump::Dump;
use crate::hive::stored::active_plan;
use crate::hive::trigger::CounterKind;
use crate::plan::Plan;
use crate::plan::units::amount;
use crate::project::workspace::{Scope, write};
use crate::report;
use crate::text::shell_word;

#[derive(Args)]
pub(super) struct RunFlags {
    /// Go ahead despite kills-queries or drops-plan, for one pool or plan or for all (repeatable)
    #[arg(long, value_name = "HAZARD[:NAME]", value_delimiter = ',')]
    allow: Vec<Pattern>,
    /// Let running queries finish before a pool is removed, renamed or lowered
    #[arg(long)]
    pub drain: bool,
    /// Stop, with nothing killed, if a wait of the drain takes longer [default: 30min]
    #[arg(long, value_name = "TIME", requires = "drain", value_parser = time)]
    drain_timeout: Option<Duration>,
    /// No query runs longer than this, so a pool counts as drained by then, whatever its metrics say
    #[arg(long, value_name = "TIME", requires = "drain", value_parser = time)]
    drain_wait: Option<Duration>,
    /// Where to save the dump, the script and the rollback script before the first statement
    #[arg(long, value_name = "DIR", default_value = ".hiveplan")]
    save_to: PathBuf,
    #[command(flatten)]
    metrics: MetricsFlags,
    #[command(flatten)]
    connection: Connection,
}

/// A bare number would be milliseconds to Hive and seconds to `--timeout`, so it needs its unit.
fn time(text: &str) -> Result<Duration, &'static str> {
    let has_unit = text.trim().ends_with(char::is_alphabetic);
    let ms = amount(text, CounterKind::Time).ok().filter(|_| has_unit);
    ms.map(|ms| Duration::from_millis(ms.unsigned_abs()))
        .ok_or("write a time with its unit, such as 90s, 30min or 2h")
}

pub(super) struct Connected {
    session: Session,
    peers: Vec<(String, Session)>,
    watch: Watcher,
}

impl Connected {
    pub(super) fn has_peers(&self) -> bool {
        !self.peers.is_empty()
    }
}

impl RunFlags {
    /// Keeps a second run from this folder out of a drain. The lock ends with the process, however that ends.
    pub(super) fn lock(&self, scope: &Scope) -> CliResult<File> {
        let name = scope.environment().unwrap_or("plans");
        let folder = self.save_to.join("locks");
        let path = folder.join(name.replace(|letter: char| !letter.is_alphanumeric(), "_"));
        write(&folder.join(".gitignore"), "*\n")?;
        // It is empty, and reading is enough for a lock, so several accounts can share it.
        let file = File::open(&path)
            .or_else(|_| File::create(&path))
            .map_err(|cause| Stop::Lock(path.clone(), cause))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(Stop::Busy),
            Err(TryLockError::Error(cause)) => Err(Stop::Lock(path, cause)),
        }
    }

    pub(super) fn connect(&self, scope: &Scope, options: &Options) -> CliResult<(Connected, Dump)> {
        let mut session = self.connection.open(scope, options, "")?;
        let (peers, watch) = (self.connection.peers(scope, options)?, self.metrics.watch(scope)?);
        let dump = session.dump(options.namespace.as_deref(), Depth::MayCopy)?;
        Ok((Connected { session, peers, watch }, dump))
    }

    pub(super) fn approve(
        &self,
        script: &Script,
        plans: &[Plan],
        scope: &Scope,
        base: Option<&Dump>,
    ) -> CliResult {
        tell_notes(script, scope)?;
        let example = scope.files().find(|path| WORKSPACE.is_untouched_example(path));
        Ok(Gate { allow: &self.allow, base, example }.check(script, plans).map_err(with_details)?)
    }

    pub(super) fn carry_out(
        &self,
        connected: Connected,
        dump: &Dump,
        script: &Script,
    ) -> CliResult {
        let (Connected { session, peers, mut watch }, options) = (connected, &script.options);
        for line in report::hazards::lines(script.hazards()) {
            terminal::note(&line);
        }
        for line in report::diff::stages(script) {
            terminal::say(&line);
        }
        let patience = Patience { timeout: self.drain_timeout, longest_query: self.drain_wait };
        can_wait(script, &mut watch, patience, &self.allow)?;

        let (time, digits) =
            (jiff::Timestamp::now(), script.options.supervised.unwrap_or_default());
        let folder = self.save_to.join(format!("{}-{digits:08x}", time.strftime("%Y%m%dT%H%M%SZ")));
        let rollback = save(&folder, dump, script)?;
        let remote = |session| Remote { session, namespace: options.namespace.clone() };
        let peers =
            peers.into_iter().map(|(name, session)| Peer { name, link: Box::new(remote(session)) });
        let (link, watch) = (&mut remote(session), &mut watch);
        let mut servers = Servers { link, peers: peers.collect(), watch, patience };
        interrupt::defer();
        execute(&mut servers, script, &mut |progress| terminal::say(&progress.to_string()))
            .map_err(|stopped| {
                let active = active_plan(&script.migration.before).map(str::to_owned);
                Stop::StoppedApply { error: stopped.into(), dump: folder.join("dump.tsv"), active }
            })?;
        if let Some(path) = rollback {
            terminal::say(&format!(
                "To undo it: beeline -u <jdbc-url> --force=false -f {}",
                shell_word(&path.to_string_lossy())
            ));
            if script.peak_ams().is_some() {
                terminal::note(
                    "that script does not drain; to go back with no query killed, apply the old files with --drain",
                );
            }
        }
        Ok(())
    }
}

/// Prints what helps to understand a refusal.
fn with_details(blocked: Blocked) -> Blocked {
    match &blocked {
        Blocked::Drift(drifts) => {
            for drift in drifts {
                let diff = report::diff::plans(
                    &drift.name,
                    ("base", drift.base.as_ref()),
                    ("live", drift.live.as_ref()),
                );
                // The refusal matters more than a closed stdout.
                drop(terminal::print_styled(&diff));
            }
        }
        Blocked::Hazards { unused, .. } => {
            for pattern in unused {
                terminal::note(&format!("--allow {pattern} matches no hazard of this change"));
            }
        }
        _ => {}
    }
    blocked
}

/// Returns the rollback script, if there is one.
fn save(folder: &Path, dump: &Dump, script: &Script) -> CliResult<Option<PathBuf>> {
    write(&folder.join(".gitignore"), "*\n")?;
    write(&folder.join("dump.tsv"), dump.span.source.text())?;
    write(&folder.join("migration.sql"), &script.sql())?;
    match script.rollback() {
        Ok(rollback) => {
            let path = folder.join("rollback.sql");
            write(&path, &rollback.rollback_sql())?;
            terminal::say(&format!(
                "Saved dump.tsv, migration.sql and rollback.sql in {}",
                folder.display()
            ));
            Ok((!rollback.steps().is_empty()).then_some(path))
        }
        Err(cause) => {
            terminal::say(&format!("Saved dump.tsv and migration.sql in {}", folder.display()));
            terminal::warning(&format!("no rollback script: {cause}"));
            Ok(None)
        }
    }
}
