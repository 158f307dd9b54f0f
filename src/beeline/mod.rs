//! Talking to Hive through the user's own Beeline, which has their Kerberos, TLS and Knox set-up.

mod failure;
mod process;
mod secrets;

use std::path::PathBuf;
use std::time::Duration;

pub(crate) use failure::Failure;
use itertools::Itertools as _;
pub(crate) use secrets::has_secret;

use crate::dump::{Dump, probe_queries, read_dump, show_queries, sys_queries};
use crate::hive::names::{DEFAULT_NAMESPACE, NAMESPACE_SETTING, QUEUE_SETTING};
use crate::pipeline::POOL_SIZE_SETTING;
use crate::source::Source;

const STEP_COLUMN: &str = "hiveplan_step";

pub(crate) struct Beeline {
    pub program: PathBuf,
    pub url: String,
    pub user: Option<String>,
    pub password_file: Option<PathBuf>,
    pub arguments: Vec<String>,
    /// How long Beeline may go without a sign of life.
    pub timeout: Duration,
}

/// The queries of a whole dump, for a DBA to run.
pub(crate) fn dump_script() -> String {
    terminated(opening().into_iter().chain(sys_queries()))
}

fn opening() -> Vec<String> {
    probe_queries(&[QUEUE_SETTING, POOL_SIZE_SETTING])
}

fn terminated(statements: impl IntoIterator<Item = String>) -> String {
    statements.into_iter().map(|statement| statement + ";\n").join("")
}

impl Beeline {
    /// Reads the `sys` tables or, where they cannot be read, the JSON form of SHOW.
    pub(crate) fn dump(&self, namespace: Option<&str>) -> Result<Dump, Failure> {
        let output = self.execute(&dump_script(), false, &mut |_| {})?;
        let has_started =
            output.stdout.contains(QUEUE_SETTING) && output.stdout.contains(POOL_SIZE_SETTING);
        if !has_started {
            return Err(output.failure());
        }
        if output.succeeded {
            return read(&output.stdout);
        }
        if !output.lacks_sys() {
            return Err(output.failure());
        }
        let listed = self.show(namespace, &[])?;
        self.show(namespace, &listed.gaps.unshown.iter().collect_vec())
    }

    /// SHOW crashes on a plan with no pools, so Beeline must go on after an error.
    fn show(&self, namespace: Option<&str>, plans: &[&String]) -> Result<Dump, Failure> {
        let enter = namespace
            .filter(|name| *name != DEFAULT_NAMESPACE)
            .map(|name| format!("SET {NAMESPACE_SETTING}={name}"));
        let script = terminated(
            enter.into_iter().chain(opening()).chain(show_queries(plans.iter().copied())),
        );
        let output = self.execute(&script, true, &mut |_| {})?;
        match read(&output.stdout) {
            Ok(dump)
                if !dump.gaps.is_unlisted
                    && namespace.is_none_or(|name| name == dump.home_namespace()) =>
            {
                Ok(dump)
            }
            _ => Err(output.failure()),
        }
    }

    /// Beeline exits 0 when it never connected, and does not say which statement failed. So a query
    /// after each statement reports it, and only the last report counts as success.
    pub(crate) fn run(
        &self,
        preamble: &[String],
        statements: &[String],
        done: &mut dyn FnMut(),
    ) -> Result<(), Failure> {
        let report = |index: usize| format!("done-{index}");
        let reported = statements.iter().enumerate().flat_map(|(index, statement)| {
            [statement.clone(), format!("SELECT '{}' AS {STEP_COLUMN}", report(index))]
        });
        let mut count = 0;
        let output = self.execute(
            &terminated(preamble.iter().cloned().chain(reported)),
            false,
            &mut |line| {
                if line.trim() == report(count) {
                    count += 1;
                    done();
                }
            },
        )?;
        if count == statements.len() { Ok(()) } else { Err(output.failure()) }
    }
}

fn read(text: &str) -> Result<Dump, Failure> {
    read_dump(&Source::new("<Beeline's output>", text), &[]).map_err(Failure::Unreadable)
}
