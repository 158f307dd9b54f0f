//! `hiveplan dump`

use clap::Args;

use super::connection::Connection;
use super::exit::Outcome;
use super::terminal;
use crate::beeline::dump_script;
use crate::pipeline::Request;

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
    /// The namespace to dump on a server with no `sys` database; the `sys` tables hold them all
    #[arg(long, value_name = "NAME", value_parser = super::flags::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    env: super::plans::EnvFlag,
    #[command(flatten)]
    connection: Connection,
}

impl Dump {
    pub(super) fn run(self) -> Outcome {
        if self.print_sql {
            return terminal::print(&format!("{HOW_TO_RUN}{}", dump_script()));
        }
        let scope = self.env.scope()?;
        let request = scope.complete(Request { namespace: self.namespace, ..Request::default() });
        let dump = self
            .connection
            .open(&scope, ", or use --print-sql")?
            .dump(request.namespace.as_deref())?;
        if dump.gaps.is_from_show {
            terminal::warning(
                "the `sys` tables cannot be read, so this is the output of SHOW, which lacks the order of mappings",
            );
        }
        for name in dump.gaps.unshown.iter().filter(|name| !crate::hive::names::is_copy(name)) {
            terminal::warning(&format!(
                "Hive could not show plan `{name}`; its SHOW crashes on a plan with no pools"
            ));
        }
        terminal::print(dump.span.source.text())
    }
}
