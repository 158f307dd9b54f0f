//! `hiveplan dump`

use clap::Args;

use super::connection::Connection;
use super::exit::CliResult;
use super::terminal;
use crate::change::options::Options;
use crate::connect::beeline::Depth;
use crate::hive::dump::queries;
use crate::hive::hiveql::{WITHOUT_JOBS, set_role, terminated};
use crate::hive::names::{is_copy, normalize};

const HOW_TO_RUN: &str = "-- Run with: beeline -u <jdbc-url> --silent=true --outputformat=tsv2 -f <this file> > dump.tsv\n";

/// Print the live state of a server
#[derive(Args)]
#[command(
    after_help = "Examples:\n  hiveplan dump --url jdbc:hive2://hs2:10000 > dump.tsv\n  hiveplan dump --print-sql > dump.sql"
)]
pub(super) struct Dump {
    /// Print the queries for a DBA to run, and connect to nothing
    #[arg(long)]
    print_sql: bool,
    /// With --print-sql, also SHOW this plan, as a MySQL metastore needs for each with triggers (repeatable)
    #[arg(long, value_name = "NAME", requires = "print_sql")]
    plan: Vec<String>,
    /// The namespace to SHOW plans in; the `sys` tables hold them all
    #[arg(long, value_name = "NAME", value_parser = super::flags::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    role: super::flags::RoleFlag,
    #[command(flatten)]
    env: super::plans::EnvFlag,
    #[command(flatten)]
    connection: Connection,
}

impl Dump {
    pub(super) fn run(self) -> CliResult {
        let scope = self.env.scope()?;
        let options = scope.complete(Options {
            namespace: self.namespace,
            role: self.role.role,
            ..Options::default()
        });
        let namespace = options.namespace.as_deref();
        if self.print_sql {
            let opening = options
                .role
                .as_deref()
                .map(set_role)
                .into_iter()
                .chain(WITHOUT_JOBS.map(str::to_owned));
            let shows: Vec<String> =
                self.plan.iter().filter_map(|plan| queries::show(&normalize(plan))).collect();
            let completion = (!shows.is_empty()).then(|| queries::completion(namespace, shows));
            let script = terminated(
                opening.chain(queries::from_sys()).chain(completion.into_iter().flatten()),
            );
            return terminal::print(&format!("{HOW_TO_RUN}{script}"));
        }
        let dump = self
            .connection
            .open(&scope, &options, ", or use --print-sql")?
            .dump(namespace, Depth::WithOldCopies)?;
        if dump.gaps.is_from_show {
            terminal::warning(
                "the `sys` tables cannot be read, so this is the output of SHOW, which lacks the order of mappings",
            );
        }
        for name in dump.unseen_plans(namespace).iter().filter(|name| !is_copy(name)) {
            terminal::warning(&format!(
                "the dump lacks some of plan `{name}`, as Hive's SHOW crashes on a plan with no pools"
            ));
        }
        terminal::print(dump.span.source.text())
    }
}
