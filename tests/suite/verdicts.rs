//! `status --check` and `diff --check` have one verdict.

use crate::support::cli::Scratch;

/// `day` is due from 07:00 to 19:00, and is active. `night` has fewer slots.
fn in_the_afternoon() -> Scratch {
    let scratch = Scratch::new();
    let plan = |name: &str, slots: u32| {
        format!(
            "name: {name}\ndefault_pool: a\npools: {{a: {{fraction: 1, parallelism: {slots}}}}}\n"
        )
    };
    scratch.write("plans/day.yaml", plan("day", 8)).write("plans/night.yaml", plan("night", 2));
    scratch.write(
        "hiveplan.yaml",
        "environments: {prod: {plans: plans, schedule: {timezone: UTC, default: night, rules: [{plan: day, hours: 7:00-19:00}]}}}",
    );
    scratch.write("all.sql", scratch.run("compile").ok() + "ALTER RESOURCE PLAN day ACTIVATE;");
    scratch.run("rehearse all.sql --dump-to live.tsv").ok();
    scratch
}

fn change(scratch: &Scratch, sql: &str) {
    scratch
        .write("change.sql", sql)
        .run("rehearse change.sql --live live.tsv --dump-to live.tsv")
        .ok();
}

#[track_caller]
fn verdict(scratch: &Scratch, time: &str) -> i32 {
    let run = |command: &str| {
        scratch.run(&format!("{command} --check --live live.tsv --at 2027-01-04T{time}"))
    };
    let (diff, status) = (run("diff"), run("status --format json"));
    assert_eq!(diff.code, status.code, "{diff:?}\n{status:?}");
    assert_eq!(status.json()["differs"], diff.code == 3);
    diff.code
}

const NIGHT_BY_HAND: &str = "ALTER RESOURCE PLAN night DISABLE; ALTER POOL night.a SET QUERY_PARALLELISM = 3; \
    ALTER RESOURCE PLAN night ENABLE;";

#[test]
fn a_plan_that_is_changed_by_hand_fails_though_it_is_not_active() {
    for sql in [NIGHT_BY_HAND, "ALTER RESOURCE PLAN night DISABLE;", "DROP RESOURCE PLAN night;"] {
        let scratch = in_the_afternoon();
        assert_eq!(verdict(&scratch, "12:00"), 0);
        change(&scratch, sql);
        assert_eq!(verdict(&scratch, "12:00"), 3, "{sql}");
    }
}

/// After each statement of the evening's drain.
#[test]
fn a_scheduled_drain_passes_for_seventy_minutes() {
    let scratch = in_the_afternoon();
    let drain =
        scratch.run("diff --live live.tsv --drain --at 2027-01-04T19:30 --format json").json();
    let stages = drain["stages"].as_array().unwrap();
    let mut statements: Vec<_> =
        stages.iter().flat_map(|stage| stage["statements"].as_array().unwrap()).collect();
    let (last, mut is_draining) = (statements.pop().unwrap(), false);
    for statement in statements {
        let sql = statement.as_str().unwrap();
        change(&scratch, sql);
        is_draining |= sql.ends_with("ACTIVATE");
        assert_eq!(verdict(&scratch, "19:09"), 0, "{sql}");
        assert_eq!(verdict(&scratch, "20:09"), if is_draining { 0 } else { 3 }, "{sql}");
        assert_eq!(verdict(&scratch, "20:11"), 3, "{sql}");
    }
    change(&scratch, last.as_str().unwrap());
    assert_eq!((is_draining, verdict(&scratch, "20:11")), (true, 0));
}

#[test]
fn a_scheduled_drain_hides_no_other_difference() {
    let other_plan = "ALTER RESOURCE PLAN day DISABLE;";
    let other_stage = "CREATE RESOURCE PLAN night_drain_stage_7 LIKE day; ALTER RESOURCE PLAN night_drain_stage_7 ENABLE ACTIVATE;";
    for sql in [NIGHT_BY_HAND, "ALTER RESOURCE PLAN night DISABLE;", other_plan, other_stage] {
        let scratch = in_the_afternoon();
        let drain =
            scratch.run("diff --live live.tsv --drain --at 2027-01-04T19:30 --format json").json();
        change(&scratch, drain["stages"][0]["sql"].as_str().unwrap());
        assert_eq!((verdict(&scratch, "19:30"), verdict(&scratch, "18:30")), (0, 3));
        change(&scratch, sql);
        assert_eq!(verdict(&scratch, "19:30"), 3, "{sql}");
    }
}
