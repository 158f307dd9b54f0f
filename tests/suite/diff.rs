//! `compile` and `diff`: statuses, renames, clean-up and formats.

use crate::check::ONE_POOL;
use crate::support::cli::{Scratch, changes, shipped};

/// A folder whose `live.tsv` is what `sql` leaves.
pub(crate) fn server(sql: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("build.sql", sql).run("rehearse build.sql --dump-to live.tsv").ok();
    scratch
}

/// A plan that is like `ONE_POOL`, but for its slots.
fn stored(name: &str, slots: u32, status: &str) -> String {
    format!(
        "CREATE RESOURCE PLAN {name}; ALTER POOL {name}.default SET PATH = a, QUERY_PARALLELISM = {slots};
         ALTER RESOURCE PLAN {name} UNSET DEFAULT POOL; ALTER RESOURCE PLAN {name} {status};"
    )
}

fn declare(scratch: &Scratch, name: &str, keys: &str) {
    scratch.write(&format!("plans/{name}.yaml"), format!("name: {name}\n{keys}\n{ONE_POOL}"));
}

/// The changes in short: without `RESOURCE PLAN` and the digits of copies.
fn outline(scratch: &Scratch, flags: &str) -> String {
    let sql = scratch.run(&format!("diff plans --live live.tsv {flags}")).ok();
    let short =
        changes(&sql).join(" ").replace(" RESOURCE PLAN", "").replace("QUERY_PARALLELISM", "SLOTS");
    let mut parts = short.split("_next_");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |text, part| text + "_next" + &part[8..])
}

#[test]
fn one_changed_number_for_every_pair_of_statuses() {
    let swap = "CREATE p_next LIKE p; ALTER POOL p_next.a SET SLOTS = 1; ALTER p_next ENABLE; REPLACE p WITH p_next;";
    let edit = "ALTER POOL p.a SET SLOTS = 1;";
    let cases = [
        ("ENABLE ACTIVATE", "active", swap.to_owned()),
        ("ENABLE ACTIVATE", "enabled", swap.to_owned()),
        (
            "ENABLE ACTIVATE",
            "disabled",
            format!("DISABLE WORKLOAD MANAGEMENT; ALTER p DISABLE; {edit}"),
        ),
        ("ENABLE", "active", format!("{swap} ALTER p ACTIVATE;")),
        ("ENABLE", "enabled", swap.to_owned()),
        ("ENABLE", "disabled", format!("ALTER p DISABLE; {edit}")),
        ("DISABLE", "active", format!("{edit} ALTER p ENABLE ACTIVATE;")),
        ("DISABLE", "enabled", format!("{edit} ALTER p ENABLE;")),
        ("DISABLE", "disabled", edit.to_owned()),
    ];
    for (live, wanted, expected) in cases {
        let scratch = server(&stored("p", 2, live));
        declare(&scratch, "p", &format!("status: {wanted}"));
        assert_eq!(outline(&scratch, ""), expected, "{live} to {wanted}");
    }
}

#[test]
fn the_active_plan_gives_way_only_to_a_ready_successor() {
    let scratch = server(&(stored("a", 2, "ENABLE ACTIVATE") + &stored("b", 2, "DISABLE")));
    declare(&scratch, "a", "status: disabled");
    declare(&scratch, "b", "status: active");
    assert_eq!(
        outline(&scratch, ""),
        "ALTER POOL b.a SET SLOTS = 1; ALTER b ENABLE ACTIVATE; ALTER a DISABLE; ALTER POOL a.a SET SLOTS = 1;"
    );
}

#[test]
fn a_renamed_plan_takes_over_once() {
    let scratch = server(&stored("day", 1, "ENABLE ACTIVATE"));
    declare(&scratch, "office", "renamed_from: Day");
    assert_eq!(
        outline(&scratch, ""),
        "CREATE office LIKE day; ALTER office ENABLE ACTIVATE; DROP day;"
    );

    let both = server(&(stored("day", 1, "ENABLE ACTIVATE") + &stored("office", 1, "ENABLE")));
    declare(&both, "office", "renamed_from: day");
    both.run("diff plans --live live.tsv --check").exits(0).says("but both exist");
}

#[test]
fn a_renamed_pool_carries_all_that_hangs_on_it() {
    let scratch = server(
        "CREATE RESOURCE PLAN p; CREATE POOL p.default.x WITH ALLOC_FRACTION = 0.5, QUERY_PARALLELISM = 1;
         CREATE POOL p.default.y WITH ALLOC_FRACTION = 0.1, QUERY_PARALLELISM = 1;
         CREATE USER MAPPING 'ann' IN p TO default.x; CREATE TRIGGER p.t WHEN X > 1 DO MOVE TO default.x;",
    );
    let children =
        "{x: {fraction: 0.5, parallelism: 1}, z: {renamed_from: y, fraction: 0.1, parallelism: 1}}";
    let rest =
        "mappings: [{users: [ann], pool: a.x}]\ntriggers: {t: {when: X > 1, do: move to a.x}}";
    scratch.write("plans/p.yaml", format!("name: p\nstatus: disabled\ndefault_pool: a\npools: {{a: {{renamed_from: default, fraction: 1, parallelism: 5, pools: {children}}}}}\n{rest}"));
    assert_eq!(
        outline(&scratch, ""),
        "ALTER POOL p.default SET PATH = a, SLOTS = 5; ALTER POOL p.a.y SET PATH = a.z; ALTER TRIGGER p.t WHEN X > 1 DO MOVE TO a.x;"
    );
}

#[test]
fn a_copy_left_by_an_interrupted_run_is_dropped_and_its_name_not_reused() {
    let scratch = server(&stored("p", 2, "ENABLE ACTIVATE"));
    declare(&scratch, "p", "");
    let first = scratch.run("diff plans --live live.tsv").ok();
    assert_eq!(first, scratch.run("diff plans --live live.tsv").ok());
    let copy = changes(&first)[0].split(' ').nth(3).unwrap();
    scratch
        .write("cut.sql", changes(&first)[0])
        .run("rehearse cut.sql --live live.tsv --dump-to live.tsv")
        .ok();
    let second = scratch.run("diff plans --live live.tsv").ok();
    assert_eq!(
        (changes(&second)[0], second.matches(copy).count()),
        (format!("DROP RESOURCE PLAN {copy};").as_str(), 1)
    );
}

#[test]
fn prune_spares_an_active_plan_with_no_successor() {
    let scratch = server(
        &[
            stored("p", 1, "ENABLE"),
            stored("running", 1, "ENABLE ACTIVATE"),
            stored("stray", 1, "ENABLE"),
        ]
        .concat(),
    );
    declare(&scratch, "p", "");
    scratch
        .run("diff plans --live live.tsv --check")
        .exits(0)
        .says("plan `stray` (ENABLED) is in none of these files");
    assert_eq!(outline(&scratch, "--prune"), "DROP stray;");
    scratch.run("diff plans/p.yaml --live live.tsv --prune").exits(2);
    declare(&scratch, "p", "status: active");
    assert_eq!(outline(&scratch, "--prune"), "ALTER p ACTIVATE; DROP running; DROP stray;");
}

#[test]
fn a_plan_that_no_statement_can_name_is_left_alone() {
    let scratch = server(&stored("odd", 1, "ENABLE ACTIVATE"));
    scratch.write("live.tsv", scratch.read("live.tsv").replace("odd", "it's"));
    declare(&scratch, "p", "status: active");
    assert!(!outline(&scratch, "--prune").contains("it's"));
    scratch.run("diff plans --live live.tsv --reverse").exits(1).says("no statement can name");
    scratch
        .edit("live.tsv", "ACTIVE", "ENABLED")
        .run("diff plans --live live.tsv --prune")
        .exits(0)
        .says("is not pruned: no statement can name it");
    declare(&scratch, "p", "renamed_from: it's");
    scratch.run("diff plans --live live.tsv").exits(1).says("error[invalid-name]");
}

#[test]
fn old_copies_are_no_difference_and_the_newest_are_kept() {
    let copies = [
        "p_old_2025_01_01_00_00_00_10",
        "p_old_2025_01_01_00_00_00_9",
        "p_old_2024_01_01_00_00_00",
        "other_old_2020_01_01_00_00_00",
    ];
    let scratch = server(
        &(stored("p", 1, "ENABLE") + &copies.map(|name| stored(name, 1, "DISABLE")).concat()),
    );
    declare(&scratch, "p", "");
    assert_eq!(outline(&scratch, "--prune --check"), "");
    assert_eq!(
        outline(&scratch, "--keep-old 1 --check"),
        format!("DROP {}; DROP {};", copies[1], copies[2])
    );
}

#[test]
fn spelling_is_no_difference() {
    let scratch = Scratch::new();
    scratch.write("daytime.yaml", shipped("plans/daytime.yaml"));
    let dump = shipped("tests/data/dumps/hive3-sys.tsv")
        .replace("ELAPSED_TIME > 30000", "elapsed_time > \"30 SEC\"")
        .replace("20\tfair", "20\tNULL");
    scratch.write("live.tsv", dump.replace("0.3\t4\tNULL", "3.0E-1\t4\tDefault"));
    assert_eq!(scratch.bash("hiveplan diff daytime.yaml --live - --check < live.tsv").ok(), "");
}

#[test]
fn the_formats_of_one_change() {
    let scratch = Scratch::new();
    scratch
        .write("live.tsv", shipped("tests/data/dumps/hive4-sys.tsv"))
        .write("daytime.yaml", shipped("plans/daytime.yaml"));
    scratch.edit("daytime.yaml", "parallelism: 4", "parallelism: 2");
    let outputs = ["sql", "text", "json", "sql --guard", "sql --reverse"].map(|format| {
        format!(
            "=== {format}\n{}",
            scratch
                .run(&format!("diff daytime.yaml --live live.tsv --check --format {format}"))
                .exits(3)
                .stdout
        )
    });
    insta::assert_snapshot!(outputs.concat());
    let coloured = scratch
        .bash("CLICOLOR_FORCE=1 hiveplan diff daytime.yaml --live live.tsv --format text")
        .ok();
    assert!(coloured.contains("\u{1b}[32m+    parallelism: 2"), "{coloured:?}");
}

#[test]
fn reverse_refuses_an_invalid_dumped_plan() {
    let scratch = Scratch::new();
    scratch.write("live.tsv", shipped("tests/data/dumps/hive3-sys.tsv"));
    declare(&scratch, "draft", "");
    scratch.run("diff plans --live live.tsv").exits(0).says("no statement can reach `BI`");
    assert_eq!(
        scratch
            .run("diff plans --live live.tsv --reverse")
            .exits(1)
            .says("no way back to the dumped plan `draft`")
            .stdout,
        ""
    );
}

#[test]
fn namespaces_are_chosen_and_checked() {
    let scratch = Scratch::new();
    scratch.write(
        "live.tsv",
        shipped("tests/data/dumps/hive4-sys.tsv").replace("daytime\tdefault", "daytime\tblue"),
    );
    scratch
        .write("daytime.yaml", shipped("plans/daytime.yaml"))
        .run("diff daytime.yaml --live live.tsv --namespace blue --check")
        .exits(0);
    scratch
        .run("diff daytime.yaml --live live.tsv")
        .says("also has plans in blue")
        .says("SET hive.server2.wm.namespace=default;\n");
    scratch.run("compile daytime.yaml --namespace Blue").exits(2).says("never activate or drop");
    scratch.run("compile daytime.yaml --namespace 'a;b'").exits(2);
    scratch
        .run("compile daytime.yaml --namespace blue --hive 3")
        .exits(2)
        .says("Hive 3 has no namespaces");
}
