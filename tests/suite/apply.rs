//! `apply` and `dump` with a Beeline that misbehaves. tests/hive has the real one.

use crate::support::cli::{Scratch, shipped};

/// A Beeline that answers a dump with a recorded one, and runs `otherwise` for all else.
fn with_beeline(otherwise: &str) -> Scratch {
    let settings = "set\nhive.server2.tez.interactive.queue=llap\nset\nhive.metastore.wm.default.pool.size=4\n";
    let mut scratch = Scratch::new();
    scratch.env.push(("HIVEPLAN_URL".into(), "jdbc:hive2://127.0.0.1:1".into()));
    scratch.write(
        "live.tsv",
        format!(
            "hiveplan_dump\nbegin\n{settings}{}hiveplan_dump\nend\n",
            shipped("tests/data/dumps/hive4-sys.tsv")
        ),
    );
    scratch.write_program("bin/beeline", &format!("echo \"$@\" > arguments\nif grep -q sys.wm_pools \"${{@: -1}}\"; then cat live.tsv; else {otherwise}; fi"));
    scratch.write("plans/daytime.yaml", shipped("plans/daytime.yaml")).edit(
        "plans/daytime.yaml",
        "parallelism: 20",
        "parallelism: 25",
    );
    scratch
}

#[test]
fn an_exit_code_of_0_alone_is_not_success() {
    let scratch = with_beeline("exit 0");
    scratch
        .run("apply plans")
        .exits(1)
        .says("statement 1 of 4 failed")
        .says("the active plan is `daytime`, and it is unchanged");
    assert_eq!(
        scratch.list(&format!(".hiveplan/{}", scratch.list(".hiveplan")[0])),
        [".gitignore", "dump.tsv", "migration.sql", "rollback.sql"]
    );
}

#[test]
fn reports_of_success_are_checked_against_the_server() {
    let scratch = with_beeline("grep -o 'done-[0-9]*' \"${@: -1}\"");
    scratch.run("apply plans").exits(4).says("stopped after 3 of 4 statements");
}

#[test]
fn a_failed_statement_is_named() {
    let scratch =
        with_beeline("echo done-0; echo 'Error: no such luck (state=08S01,code=1)' >&2; exit 2");
    scratch
        .run("apply plans")
        .exits(1)
        .says("statement 2 of 4 failed: ALTER POOL daytime_next_")
        .says("no such luck")
        .says("Next: ");
}

#[test]
fn a_silent_beeline_is_ended_with_all_that_it_started() {
    let scratch = with_beeline("sleep 60 & echo $! > sleeper; wait");
    scratch.run("apply plans --timeout 1").exits(1).says("raise --timeout");
    scratch.bash("for _ in {1..100}; do [[ $(ps -o stat= -p $(cat sleeper)) == [!Z]* ]] || exit 0; sleep 0.1; done; exit 1").ok();
}

#[test]
fn a_missing_beeline_or_url_says_how_to_name_one() {
    Scratch::new()
        .run("dump --url jdbc:hive2://127.0.0.1:1 --beeline ./absent")
        .exits(2)
        .says("HIVEPLAN_BEELINE");
    Scratch::new().run("dump").exits(2).says("HIVEPLAN_URL");
}

#[test]
fn a_password_reaches_no_command_line_and_no_message() {
    let scratch = with_beeline("echo \"Error: cannot use $BEELINE_URL_HIVEPLAN\" >&2");
    let run = scratch
        .run("apply plans --url 'jdbc:hive2://127.0.0.1:1/;trustStorePassword=s3cret'")
        .says("trustStorePassword=***");
    assert!(
        !(run.all() + &scratch.read("arguments") + &scratch.bash("cat .hiveplan/*/*").ok())
            .contains("s3cret")
    );
    let on_stdout = with_beeline("echo \"Error: cannot use $BEELINE_URL_HIVEPLAN\"");
    on_stdout
        .run("apply plans --url 'jdbc:hive2://127.0.0.1:1/;password=s3cret'")
        .says("password=***");
    assert!(
        !scratch
            .run("dump --beeline-arg -ps3cret")
            .exits(2)
            .says("--password-file")
            .all()
            .contains("s3cret")
    );
    scratch
        .write("secret", "s3cret")
        .run("dump --user ann --password-file secret --beeline-arg --force=true")
        .ok();
    assert!(
        scratch.read("arguments").contains("-n ann -w secret --force=true ")
            && scratch.read("arguments").contains("--force=false -f ")
    );
}

#[test]
fn base_ignores_active_against_enabled_but_not_contents() {
    let scratch = with_beeline("exit 0");
    scratch.write("base/daytime.yaml", shipped("plans/daytime.yaml")).edit(
        "base/daytime.yaml",
        "status: active",
        "",
    );
    scratch.run("apply plans --base base").exits(1).says("statement 1 of 4");
    scratch
        .edit("base/daytime.yaml", "> 30s", "> 40s")
        .run("apply plans --base base")
        .exits(4)
        .says("+    when: ELAPSED_TIME > 30s");
}

#[test]
fn base_knows_a_plan_that_a_cut_off_run_has_half_built() {
    let scratch = with_beeline("exit 0");
    scratch
        .write("base/daytime.yaml", shipped("plans/daytime.yaml"))
        .write("plans/teams.yaml", shipped("plans/teams.yaml"));
    let (whole, sql) = (scratch.read("live.tsv"), scratch.run("compile plans/teams.yaml").ok());
    for (addition, code) in [("", 1), ("ALTER POOL teams.adhoc SET QUERY_PARALLELISM = 9;", 4)] {
        scratch
            .write("cut.sql", crate::support::cli::changes(&sql)[..3].concat() + addition)
            .write("before.tsv", &whole);
        scratch.bash("hiveplan rehearse cut.sql --live before.tsv --dump-to cut.tsv; (head -n 6 before.tsv; tail -n +3 cut.tsv) > live.tsv").ok();
        scratch.run("apply plans --base base").exits(code);
    }
}

#[test]
fn reload_needs_the_active_plan_among_the_files() {
    with_beeline("exit 0")
        .write("night.yaml", shipped("plans/night.yaml"))
        .run("apply night.yaml --reload")
        .exits(2)
        .says("none of these plans is active");
}
