//! The pages whose examples need a server.

use crate::server::Hive;
use crate::support::cli::shipped;
use crate::support::manual::run_page;

/// The runbook starts from a plan that was typed in by hand. `beeline` is on the PATH.
fn run(version: u8, page: &str) {
    let mut hive = Hive::take(version);
    // The pages show a server that needs no role.
    hive.scratch.env = vec![
        ("HIVEPLAN_URL".into(), hive.url_with_role()),
        ("HIVEPLAN_BEELINE".into(), crate::server::lab("warm-beeline")),
    ];
    if page == "docs/runbook.md" {
        hive.sql(shipped("tests/data/dumps/built-by.sql").split("\n\n").next().unwrap());
    }
    hive.scratch
        .write_program("bin/beeline", &format!("exec '{}' \"$@\"", crate::server::lab("beeline")));
    assert!(run_page(page, &hive.scratch) >= 5);
}

#[test]
fn the_tutorial_runs_on_hive_3() {
    run(3, "docs/tutorial.md");
}

#[test]
fn the_runbook_runs_on_hive_4() {
    run(4, "docs/runbook.md");
}

#[test]
fn the_tutorial_runs_on_hive_4() {
    run(4, "docs/tutorial.md");
}
