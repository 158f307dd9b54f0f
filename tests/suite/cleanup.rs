//! Which plans and copies a migration drops, and what it says of those that it leaves.

use crate::diff::{declare, outline, server, stored};
use crate::support::cli::changes;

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
    scratch.run("diff plans --live live.tsv").says("is in none of these files");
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
fn keep_old_counts_the_copy_that_the_script_will_make() {
    let [older, newer] = ["p_old_2024_01_01_00_00_00", "p_old_2025_01_01_00_00_00"];
    let scratch = server(
        &[stored("p", 2, "ENABLE"), stored(older, 1, "DISABLE"), stored(newer, 1, "DISABLE")]
            .concat(),
    );
    declare(&scratch, "p", "");
    let drops =
        |keep: u8| outline(&scratch, &format!("--keep-old {keep}")).matches("DROP p_old").count();
    assert_eq!([0, 1, 2, 3].map(drops), [2, 2, 1, 0]);
}

#[test]
fn each_plan_that_is_left_alone_has_its_reason() {
    let copy = "x_old_2025_01_01_00_00_00";
    let cases = [
        ("x", "ENABLE ACTIVATE", "", "", "plan `x` (ACTIVE) is in none of these files"),
        ("x", "ENABLE ACTIVATE", "", "--prune", "it is ACTIVE and has no successor"),
        ("x", "ENABLE ACTIVATE", "status: active", "", "it stops being ACTIVE"),
        ("x", "ENABLE", "renamed_from: x", "", "`p` is renamed from it, but both exist"),
        ("x", "ENABLE", "renamed_from: y", "", "plan `x` (ENABLED) is in none of these files"),
        ("x", "ENABLE", "", "--prune", ""),
        (copy, "ENABLE ACTIVATE", "", "", "(ACTIVE) is in none of these files"),
        (copy, "DISABLE", "", "", ""),
    ];
    for (name, status, keys, flags, reason) in cases {
        let scratch = server(&(stored("p", 1, "ENABLE") + &stored(name, 1, status)));
        declare(&scratch, "p", keys);
        let said = scratch
            .run(&format!("diff plans --live live.tsv {flags}"))
            .exits(0)
            .says(reason)
            .stderr;
        assert_eq!(said.matches("note: plan `").count(), usize::from(!reason.is_empty()), "{said}");
    }
}
