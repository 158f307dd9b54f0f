//! The cluster's record on real servers, from machines that share only the URL.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::apply::active;
use crate::names::NAMES;
use crate::proxy::{self, Fate, has};
use crate::server::{Hive, lab};
use crate::support::cli::{Run, Scratch, shipped};
use crate::support::schema::breaches;

crate::on_both_servers!(
    ci_cron_and_the_dba_share_one_history,
    text_stays_text_and_a_large_record_stays_whole_through_both_connections,
    of_runs_that_start_at_once_no_change_is_lost,
    a_database_of_another_owner_and_a_damaged_or_newer_record_change_nothing,
);

pub(crate) const PROJECT: &str = "environments:\n  prod:\n    plans: plans\n    url_variable: HIVEPLAN_URL\n    \
    schedule: {timezone: Europe/Berlin, default: night, rules: [{plan: day, hours: '07:00-19:00'}]}\n    \
    policies: [{name: small, max_parallelism: 50}]\n";

/// An empty folder.
pub(crate) fn machine(hive: &Hive, user: &str) -> Scratch {
    let mut scratch = Scratch::new();
    scratch.env.clone_from(&hive.scratch.env);
    scratch.env.push(("GITHUB_ACTOR".into(), user.into()));
    scratch
}

pub(crate) fn write_plan(scratch: &Scratch, name: &str, slots: u64) {
    let text = format!(
        "name: {name}\ndefault_pool: a\npools: {{a: {{fraction: 1, parallelism: {slots}}}}}\n"
    );
    scratch.write(&format!("plans/{name}.yaml"), text);
}

pub(crate) fn commit(scratch: &Scratch, message: &str) {
    let git = "git -c user.name=t -c user.email=t@example.invalid";
    scratch
        .bash(&format!("git init -q; git add -A; {git} commit -q --allow-empty -m $'{message}'"))
        .ok();
}

fn with_repository(hive: &Hive) -> Scratch {
    let ci = machine(hive, "ci");
    ci.write("hiveplan.yaml", PROJECT);
    for name in ["day", "night"] {
        write_plan(&ci, name, 4);
    }
    commit(&ci, "Start");
    ci.run("apply --at 2040-01-02T12:00").exits(0).says("Created the database `hiveplan`");
    ci
}

fn runs(scratch: &Scratch) -> Vec<Value> {
    scratch.run("runs --format json").exits(0).json()["runs"].as_array().unwrap().clone()
}

fn ci_cron_and_the_dba_share_one_history(hive: &Hive) {
    let (ci, cron, dba) = (with_repository(hive), machine(hive, "cron"), machine(hive, "dora"));
    let slots = |count: u8| active(&hive.state()).contains(&format!("pool a 1 {count} false"));
    let refused = |scratch: &Scratch, cause: &str| {
        let run = scratch.run("apply --at 2040-01-02T20:00 --format json").exits(4);
        assert_eq!(run.says(&format!("--allow {cause}")).json()["refusal"], cause);
    };

    // Cron's checkout is stale, and its switch is in the recorded zone.
    cron.bash(&format!("git clone -q '{}' .", ci.path("").display())).ok();
    write_plan(&ci, "night", 8);
    commit(&ci, "More at night");
    ci.run("apply --at 2040-01-02T12:00").ok();
    assert_eq!(dba.run("activate --due --quiet --at 2040-01-02T18:59").exits(0).all(), "");
    cron.run("activate --due --quiet --at 2040-01-02T19:00").exits(0).says("`night` is now active");
    assert!(slots(8));
    cron.bash("git fetch -q").ok();
    refused(&cron, "older-commit");

    // The DBA has nothing but the URL.
    dba.run("override --set a.parallelism=51 --for 1h").exits(1).says("policy `small`");
    dba.run("override --set a.parallelism=9 --until 2040-01-02T21:00 --at 2040-01-02T20:00 --reason 'month end'").ok();
    cron.run("status")
        .says("Overridden by dora (month end): a.parallelism=9")
        .says("Last applied by ci");
    dba.run("rollback").exits(4).says("`hiveplan rollback 2` or `hiveplan rollback 4`");
    dba.run("rollback 2 --dry-run").exits(0).says("QUERY_PARALLELISM = 4");
    dba.run("rollback 2").exits(0).says("Undoing run 2, `apply` by ci");
    cron.run("activate --due --at 2040-01-02T21:00 --drain --drain-wait 1ms")
        .exits(0)
        .says("this ends the override");
    assert!(slots(4));
    refused(&ci, "rolled-back");

    // An approval counts for one change.
    commit(&ci, "Again\\n\\nHiveplan-Allow: rolled-back");
    ci.run("apply --at 2040-01-02T20:00").exits(0).says("a commit's message allows rolled-back");
    dba.run("rollback --allow kills-queries").ok();
    refused(&ci, "rolled-back");
    write_plan(&ci, "night", 5);
    hive.sql("CREATE RESOURCE PLAN x LIKE night; ALTER POOL x.a SET QUERY_PARALLELISM = 3; REPLACE RESOURCE PLAN night WITH x;");
    refused(&ci, "drift");

    let who = |run: &Value| {
        format!("{} {} {}", run["number"], run["user"], run["command"]).replace('"', "")
    };
    assert_eq!(
        runs(&machine(hive, "new")).iter().map(who).collect::<Vec<_>>().join(", "),
        "1 ci apply, 2 ci apply, 3 cron activate, 4 dora override, 5 dora rollback, 6 cron activate, 7 ci apply, 8 dora rollback"
    );
    assert!(hive.sql("SELECT who, why FROM hiveplan.run_000004;").contains("dora\tmonth end"));
}

fn text_stays_text_and_a_large_record_stays_whole_through_both_connections(hive: &Hive) {
    let reason =
        NAMES.join(" ") + " ${hiveconf:x} -- \"; DROP DATABASE hiveplan; '\n!quit\n\t\\u0041 李 😀";
    let pools =
        (0..120).map(|at| format!("p{at}_{}: {{weight: 1, parallelism: 1}}", "x".repeat(150)));
    let large = format!("name: large\npools: {{{}}}", pools.collect::<Vec<_>>().join(", "));
    hive.scratch.write("large.yaml", large).run("apply large.yaml --connect direct").ok();
    let connections = [
        "--connect direct".to_owned(),
        format!("--connect beeline --beeline {}", lab("warm-beeline")),
    ];
    for (writer, reader) in [(0, 1), (1, 0)] {
        write_plan(&hive.scratch, "day", 4);
        let mut apply = hive.scratch.command("hiveplan");
        Run::of(
            apply
                .args(["apply", "plans", "--reason", &reason])
                .args(connections[writer].split(' ')),
        )
        .ok();
        let (other, flags) = (machine(hive, "other"), &connections[reader]);
        let listed = other.run(&format!("runs --format json {flags}")).exits(0).json();
        assert_eq!(listed["runs"].as_array().unwrap().last().unwrap()["reason"], reason);
        other.run(&format!("rollback --allow drops-plan {flags}")).ok();
        assert!(!hive.state().contains_key("day"));
        commit(&hive.scratch, "Hiveplan-Allow: rolled-back");
    }

    let shown = hive.sql("SHOW TBLPROPERTIES hiveplan.run_000005;");
    let property =
        |key: &str| shown.lines().find_map(|line| line.strip_prefix(&format!("hiveplan.{key}\t")));
    assert!(shown.is_ascii() && property("body.3").is_some());
    let body: String = (1..).map_while(|at| property(&format!("body.{at}"))).collect();
    let entry = format!(r#"{{"summary": {}, "body": {body}}}"#, property("run").unwrap());
    let schema = shipped("schemas/record.schema.json");
    assert_eq!(breaches(&schema, &entry.parse().unwrap()), [""; 0]);
}

/// Each creates a plan of its own, on a cluster that has no record yet and then on one that has.
fn of_runs_that_start_at_once_no_change_is_lost(hive: &Hive) {
    let mut refusals = 0;
    for round in 0..3 {
        let machines = [0, 1, 2].map(|index| {
            let (scratch, name) = (machine(hive, "ci"), format!("p{round}{index}"));
            write_plan(&scratch, &name, 1);
            let mut command = scratch.command("hiveplan");
            let run = command
                .args(["apply", "plans"])
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            (scratch, name, run)
        });
        let ends = machines.map(|(_scratch, name, run)| (name, run.wait_with_output().unwrap()));
        let state = hive.state();
        for (name, output) in ends {
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success() || said.contains("another run is changing"), "{said}");
            assert_eq!(state.contains_key(&name), output.status.success(), "{said}");
            refusals += usize::from(!output.status.success());
        }
    }
    assert!(refusals > 0 && runs(&hive.scratch).len() == 9 - refusals);
}

fn a_database_of_another_owner_and_a_damaged_or_newer_record_change_nothing(hive: &Hive) {
    let scratch = &hive.scratch;
    write_plan(scratch, "day", 4);
    if hive.has("authorization") {
        let url = hive.url.replace("user=dba", "user=ann");
        scratch.write("first.sql", "CREATE DATABASE hiveplan;\n");
        scratch.bash(&format!("{} -u '{url}' -f $PWD/first.sql", lab("warm-beeline"))).ok();
        scratch.run("apply plans").exits(4).says("belongs to the user ann");
        hive.sql("DROP DATABASE hiveplan CASCADE;");
    }
    for command in ["runs", "status plans", "diff plans", "apply plans --dry-run", "activate --due"]
    {
        scratch.run(command).ok();
    }
    assert!(!hive.sql("SHOW DATABASES;").contains("hiveplan") && hive.state().is_empty());

    scratch.run("apply plans").ok();
    write_plan(scratch, "day", 5);
    let before = hive.state();
    for (value, words) in [(r#"{"version":2}"#, "a newer hiveplan"), ("cut", "is damaged")] {
        hive.sql(&format!("CREATE VIEW hiveplan.run_000002 TBLPROPERTIES ('hiveplan.run'='{value}') AS SELECT * FROM (SELECT 1 AS run) own;"));
        for command in ["apply plans", "rollback", "activate --due"] {
            scratch.run(command).exits(2).says("hiveplan.run_000002").says(words);
        }
        scratch.run("status plans --check").exits(2).says(words);
        assert_eq!(hive.state(), before);
        hive.sql("DROP VIEW hiveplan.run_000002;");
    }
    scratch.run("apply plans").ok();
}

/// It takes a minute, in which the server is idle.
#[test]
#[ignore = "tests/hive/matrix runs it"]
fn long_a_run_that_is_paused_past_its_lease_makes_no_swap() {
    for hive in [3, 4].map(Hive::take) {
        let (ci, dba) = (with_repository(&hive), machine(&hive, "dora"));
        let (paused, is_paused) = std::sync::mpsc::channel();
        let (resume, is_resumed) = std::sync::mpsc::channel();
        let url = proxy::start(&hive.url, move |call| {
            if has(call, "CREATE RESOURCE PLAN")
                && !has(call, "CREATE VIEW")
                && paused.send(()).is_ok()
            {
                is_resumed.recv().unwrap_or(());
            }
            Fate::Passes
        });
        std::thread::scope(|scope| {
            let command =
                format!("override --set a.parallelism=9 --for 1h --connect direct --url '{url}'");
            let slow = scope.spawn(move || dba.run(&command));
            is_paused.recv().unwrap();
            let start = Instant::now();
            write_plan(&ci, "day", 20);
            ci.run("apply --at 2040-01-02T12:00")
                .exits(0)
                .says("Waiting for run 2, `override` by dora");
            assert!((Duration::from_secs(45)..Duration::from_secs(70)).contains(&start.elapsed()));
            drop(resume);
            slow.join().unwrap().exits(4).says("run 3 has taken over");
        });
        assert!(active(&hive.state()).contains("pool a 1 20 false"));
    }
}
