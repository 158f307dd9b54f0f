//! `import`: files that mean what the server holds.

use crate::diff::server;
use crate::support::cli::{Scratch, shipped};
use crate::support::random::Random;

#[test]
fn random_plans_import_and_diff_to_nothing() {
    let mut random = Random::new(1);
    let scratch = server(
        &(0..300)
            .map(|index| random.plan(&format!("p{index}"), "ENABLED").sql(true))
            .collect::<String>(),
    );
    scratch.run("import live.tsv --out plans").ok();
    assert_eq!(scratch.list("plans").len(), 300);
    assert_eq!(scratch.run("diff plans --live live.tsv --check").ok(), "");
}

#[test]
fn awkward_names_mean_the_same_to_a_second_yaml_reader() {
    let names = [
        "no",
        "null",
        "~",
        "007",
        "1e3",
        "1:30",
        "a: b",
        "a #b",
        "[a]",
        "{a}",
        "*a",
        "&a",
        "!a",
        "- a",
        "a,b",
        "o'neil",
        "say \"x\"",
        "a\\b",
        "%a",
        "@a",
        "é",
        "2001-01-01",
        "<<",
        "a?",
        "|",
    ];
    let mappings = names.map(|name| {
        format!(
            "CREATE USER MAPPING {0}{name}{0} IN p TO default;",
            if name.contains('\'') { '"' } else { '\'' }
        )
    });
    let scratch = server(&format!(
        "CREATE RESOURCE PLAN p; CREATE USER MAPPING 'n' IN p UNMANAGED; {}",
        mappings.join("\n")
    ));
    scratch.run("import live.tsv --out plans").ok();
    let plan: serde_json::Value = serde_yaml::from_str(&scratch.read("plans/p.yaml")).unwrap();
    let mut sorted = names.to_vec();
    sorted.sort_unstable();
    assert_eq!(
        (&plan["mappings"][0]["users"], &plan["mappings"][1]["users"]),
        (&serde_json::json!(sorted), &serde_json::json!(["n"]))
    );
    scratch.run("diff plans --live live.tsv --check").exits(0);
}

#[test]
fn active_is_written_only_where_no_scheduler_can_be_switching() {
    for (other, is_written) in [("DISABLE", true), ("ENABLE", false)] {
        let scratch = server(&format!(
            "CREATE RESOURCE PLAN a; ALTER RESOURCE PLAN a ENABLE ACTIVATE; CREATE RESOURCE PLAN b; ALTER RESOURCE PLAN b {other};"
        ));
        scratch.run("import live.tsv --out plans").ok();
        assert_eq!(scratch.read("plans/a.yaml").contains("status: active"), is_written);
        scratch.run("diff plans --live live.tsv --check").exits(0);
    }
}

#[test]
fn old_copies_and_existing_files_need_asking_for() {
    let scratch = server(
        "CREATE RESOURCE PLAN a; CREATE RESOURCE PLAN b; REPLACE RESOURCE PLAN a WITH b; CREATE RESOURCE PLAN `../_c`;",
    );
    scratch
        .write("plans/a.yaml", "mine")
        .run("import live.tsv --out plans")
        .exits(2)
        .says("--force");
    assert_eq!((scratch.read("plans/a.yaml").as_str(), scratch.list("plans").len()), ("mine", 1));
    scratch.run("import live.tsv --out plans --force").ok();
    assert_eq!(scratch.list("plans"), ["a.yaml", "plan-____c.yaml"]);
    scratch.run("import live.tsv --out all --include-old");
    assert_eq!(scratch.list("all").len(), 3);
}

#[test]
fn the_version_is_stated_only_where_the_plan_needs_it() {
    let scratch = Scratch::new();
    scratch.write("s.sql", "CREATE RESOURCE PLAN p; CREATE POOL p.default.all_of_it WITH ALLOC_FRACTION = 1, QUERY_PARALLELISM = 1;");
    scratch.run("import s.sql --out plans").ok();
    assert!(scratch.read("plans/p.yaml").contains("hive: 4\n"));
}

#[test]
fn a_plan_that_a_file_cannot_mean_exactly_is_warned_of() {
    let scratch = server(
        "CREATE RESOURCE PLAN p; CREATE TRIGGER p.t WHEN X > 1 DO MOVE TO Default; CREATE POOL p.BI WITH ALLOC_FRACTION = 0, QUERY_PARALLELISM = 1;",
    );
    scratch
        .run("import live.tsv --out plans")
        .exits(0)
        .says("`BI` with capitals")
        .says("the server's `t`");
}

#[test]
fn a_script_that_fails_writes_nothing() {
    let scratch = Scratch::new();
    scratch
        .write("s.sql", shipped("tests/data/scripts/modeller-export.sql"))
        .run("import s.sql --out plans")
        .exits(1)
        .says("s.sql:3:1")
        .says("'fifo'");
    assert!(scratch.list("plans").is_empty());
}

#[test]
fn the_longest_pool_name_that_hive_stores_is_imported() {
    let name = "9".repeat(1024);
    let scratch = crate::diff::server(&format!(
        "CREATE RESOURCE PLAN p; ALTER POOL p.default SET PATH = `{name}`"
    ));
    scratch.run("import live.tsv --out plans").exits(0);
    assert_eq!(scratch.run("diff plans --live live.tsv --check").ok(), "");
}

#[test]
fn a_plan_through_a_pipe_is_a_plan_however_it_is_laid_out() {
    let scratch = Scratch::new();
    scratch.write("plans/p.yaml", "name: p\npools:\n  a: {fraction: 1, parallelism: 2}\n");
    for plan in [
        "{name: p, pools: {a: {fraction: 1, parallelism: 2}}}",
        "{\n  \"name\": \"p\",\n  \"pools\": {\"a\": {\"fraction\": 1, \"parallelism\": 2}}\n}",
        "# create it first\n---\n  Name: p\n  pools: {a: {fraction: 1, parallelism: 2}}",
        "'name': p\r\npools: {a: {fraction: 1, parallelism: 2}}\r\n",
        "extends: plans/p.yaml",
    ] {
        scratch.write("piped", plan).bash("hiveplan diff plans --live - --check < piped").exits(0);
    }
}
