//! `import --update`.

use hiveplan::{Disk, Dump, ErrorKind, Options, Source, Workspace};

use crate::random_pairs::{options, run};
use crate::support::cli::{Scratch, changes, shipped};
use crate::support::random::Random;

/// Makes `live.tsv` the state after the plans have been applied, and then `fix` changed by hand.
fn change_by_hand(scratch: &Scratch, selection: &str, plan: &str, edits: &str) {
    let created = changes(&scratch.run(&format!("compile {selection}")).ok()).join("\n");
    let sql = format!(
        "{created} CREATE RESOURCE PLAN fix LIKE {plan}; {edits}; ALTER RESOURCE PLAN fix ENABLE; REPLACE RESOURCE PLAN {plan} WITH fix;"
    );
    scratch.write("build.sql", sql).run("rehearse build.sql --dump-to live.tsv").ok();
}

#[test]
fn comments_descriptions_tests_and_allow_stay() {
    let scratch = Scratch::new();
    scratch.write("plans/daytime.yaml", shipped("plans/daytime.yaml").replace('\n', "\r\n"));
    scratch.edit("plans/daytime.yaml", "fraction: 0.7", "fraction: 70% # agreed in May").edit(
        "plans/daytime.yaml",
        "  etl:",
        "  # Loads.\r\n  etl:",
    );
    let edits = "ALTER POOL fix.bi SET ALLOC_FRACTION = 0.6, SCHEDULING_POLICY = 'fifo'; ALTER RESOURCE PLAN fix SET QUERY_PARALLELISM = 26;
        CREATE POOL fix.urgent WITH ALLOC_FRACTION = 0.1, QUERY_PARALLELISM = 2; CREATE USER MAPPING 'cfo' IN fix TO urgent;
        CREATE USER MAPPING 'ann' IN fix TO bi; ALTER TRIGGER fix.slow_bi WHEN ELAPSED_TIME > 120000 DO MOVE TO etl;
        ALTER POOL fix.bi ADD TRIGGER huge_scan; ALTER POOL fix.etl DROP TRIGGER huge_scan; CREATE RESOURCE PLAN spare";
    change_by_hand(&scratch, "plans", "daytime", edits);
    scratch.run("import live.tsv --out plans --update").ok();
    scratch.run("diff plans --live live.tsv --check").ok();
    let updated = scratch.read("plans/daytime.yaml");
    assert_eq!(updated.matches('\n').count(), updated.matches("\r\n").count());
    insta::assert_snapshot!(updated.replace('\r', ""));
    scratch.run("import live.tsv --out plans --update").exits(0).says("Updated 0 files");
}

#[test]
fn with_extends_it_writes_an_override_and_leaves_the_bases() {
    let scratch = Scratch::new();
    let edits = "ALTER POOL fix.teams.sales SET QUERY_PARALLELISM = 9; ALTER POOL fix.etl SET ALLOC_FRACTION = 0.3, SCHEDULING_POLICY = 'fair';
        ALTER POOL fix.teams SET ALLOC_FRACTION = 0.65; ALTER GROUP MAPPING 'risk' IN fix TO adhoc; DROP GROUP MAPPING 'oncall' IN fix;
        ALTER POOL fix.adhoc DROP TRIGGER runaway";
    change_by_hand(scratch.copy("examples/estate"), "--env prod", "day", edits);
    let others = || scratch.bash("cat plans/_* plans/prod/night.yaml").ok();
    let before = others();
    scratch.run("import live.tsv --env prod --update").ok();
    assert_eq!(scratch.run("diff --env prod --live live.tsv").ok(), "");
    assert_eq!(others(), before);
    insta::assert_snapshot!(scratch.read("plans/prod/day.yaml"));
}

#[test]
fn an_inherited_mapping_is_removed_by_an_override() {
    let scratch = Scratch::new();
    change_by_hand(
        scratch.copy("examples/estate"),
        "--env dev",
        "day",
        "DROP GROUP MAPPING 'risk' IN fix",
    );
    scratch.run("import live.tsv --env dev --update").exits(0).says("pool: null");
    assert_eq!(scratch.run("diff --env dev --live live.tsv").ok(), "");
}

#[test]
fn what_cannot_be_edited_safely_is_printed() {
    let (scratch, shared) = (
        Scratch::new(),
        "name: p\npools:\n  a: &half {fraction: 0.5, parallelism: 1}\n  b: *half\n",
    );
    for pool in ["a", "b"] {
        change_by_hand(
            scratch.write("plans/p.yaml", shared),
            "plans",
            "p",
            &format!("ALTER POOL fix.{pool} SET QUERY_PARALLELISM = 2"),
        );
        scratch
            .run("import live.tsv --out plans --update")
            .exits(1)
            .says("anchor")
            .says("+    parallelism: 2");
        assert_eq!(scratch.read("plans/p.yaml"), shared);
    }
}

#[test]
fn random_changes_are_adopted_in_every_style() {
    for seed in 0..40 {
        let (mut random, scratch) = (Random::new(seed), Scratch::new());
        let pairs = std::iter::repeat_with(|| random.pair("p", "ENABLED", "DISABLED"))
            .filter(|pair| pair.is_live_valid);
        let mut sql = String::new();
        for (index, mut pair) in pairs.take(10).enumerate() {
            (pair.live.name, pair.wanted.name) = (format!("p{index}"), format!("p{index}"));
            let plan: serde_json::Value = serde_yaml::from_str(&pair.live.yaml()).unwrap();
            let styles = [pair.live.yaml(), serde_json::to_string_pretty(&plan).unwrap()];
            scratch
                .write(&format!("plans/p{index}.yaml"), format!("# kept\n{}", styles[index % 2]));
            sql += &pair.wanted.sql(true);
        }
        // A third style is the one that `import` writes.
        if seed % 2 == 0 {
            scratch.bash("hiveplan compile plans | hiveplan import - --out plans --force; sed -i '1i# kept' plans/*").ok();
        }
        scratch
            .write("live.tsv", run(&sql, None, &options(1)))
            .run("import live.tsv --out plans --update")
            .ok();
        scratch.run("diff plans --live live.tsv --check").ok();
        assert_eq!(scratch.bash("cat plans/*").ok().matches("# kept").count(), 10);
    }
}

#[test]
fn a_file_that_another_plan_depends_on_is_left_alone() {
    for prod in [
        "echo 'extends: ../dev/day.yaml' > plans/prod/day.yaml",
        "ln -sf ../dev/day.yaml plans/prod/day.yaml",
    ] {
        let scratch = Scratch::new();
        scratch.copy("examples/estate").bash(prod).ok();
        change_by_hand(
            &scratch,
            "--env dev",
            "day",
            "ALTER POOL fix.adhoc SET QUERY_PARALLELISM = 1",
        );
        scratch
            .run("import live.tsv --env dev --update")
            .exits(1)
            .says("would change plans/prod/day.yaml too");
        assert_eq!(
            scratch.read("plans/dev/day.yaml"),
            shipped("examples/estate/plans/dev/day.yaml")
        );
    }
}

#[test]
fn an_entry_whose_names_move_together_keeps_its_description() {
    let scratch = Scratch::new();
    scratch.write("plans/p.yaml", "name: p\npools: {a: {fraction: 1, parallelism: 1}}\nmappings: [{users: [ann, bob, cy], pool: a, description: why}]");
    change_by_hand(
        &scratch,
        "plans",
        "p",
        "ALTER POOL fix.a SET PATH = b; DROP USER MAPPING 'bob' IN fix",
    );
    scratch.run("import live.tsv --out plans --update").ok();
    assert!(
        scratch.read("plans/p.yaml").contains("[{users: [ann, cy], pool: b, description: why}]")
    );

    // A rename that is not applied yet stays one.
    scratch
        .edit("plans/p.yaml", "name: p", "name: q\nrenamed_from: p")
        .bash("mv plans/p.yaml plans/q.yaml; hiveplan import live.tsv --out plans --update")
        .ok();
    assert_eq!(scratch.list("plans"), ["q.yaml"]);
}

#[test]
fn old_copies_are_imported_as_files_that_check_accepts_and_that_can_be_restored() {
    let scratch = Scratch::new();
    change_by_hand(
        scratch.write("day.yaml", shipped("plans/daytime.yaml")),
        "day.yaml",
        "daytime",
        "ALTER POOL fix.bi SET QUERY_PARALLELISM = 21",
    );
    scratch.run("import live.tsv --include-old --out plans").ok();
    assert_eq!(scratch.list("plans"), ["_daytime_old_2999_01_01_00_00_00.yaml", "daytime.yaml"]);
    scratch.bash("hiveplan check plans; hiveplan diff plans --live live.tsv --check").ok();
    scratch
        .bash("cp plans/_* plans/daytime.yaml; hiveplan diff plans --live live.tsv")
        .exits(0)
        .says("bi SET QUERY_PARALLELISM = 20");
}

#[test]
fn the_patch_of_tune_applies_to_a_file_saved_on_windows() {
    let (scratch, plan) = (
        Scratch::new(),
        format!("\u{feff}{}", shipped("plans/daytime.yaml").replace('\n', "\r\n")),
    );
    scratch.write("day.yaml", &plan).write("history.csv", shipped("examples/history.csv"));
    scratch.bash("hiveplan tune day.yaml --history history.csv --goal 'bi: p95 wait < 2s' | git apply -p0").ok();
    let tuned = scratch.read("day.yaml");
    assert!(
        tuned != plan
            && tuned.starts_with('\u{feff}')
            && tuned.matches('\n').count() == tuned.matches("\r\n").count()
    );
}

#[test]
fn a_key_that_gives_way_to_another_keeps_its_place_and_its_comments() {
    let edits = "ALTER POOL fix.a SET ALLOC_FRACTION = 0.5; ALTER POOL fix.b SET ALLOC_FRACTION = 0.5; ALTER USER MAPPING 'ann' IN fix UNMANAGED";
    let in_blocks = "name: p
pools:
  a:
    # For the CFO.
    weight: 3 # agreed in May
    parallelism: 1
  b: {weight: 1, parallelism: 1}
mappings:
  - users: [ann]
    pool: a # she asked
";
    let in_brackets = "name: p
pools:
  a: {Weight: 3, # agreed in May
      parallelism: 1}
  b: {weight: 1, parallelism: 1}
mappings: [{pool: a, # she asked
            users: [ann]}]
";
    let as_json = r#"{"name": "p", "mappings": [{"pool": "a", "users": ["ann"]}],
"pools": {"a": {"weight": 3, "parallelism": 1}, "b": {"weight": 1, "parallelism": 1}}}"#;
    for (plan, kept) in [
        (
            in_blocks,
            [
                "    # For the CFO.\n    fraction: 0.5 # agreed in May\n",
                "unmanaged: true # she asked",
            ],
        ),
        (in_brackets, ["{fraction: 0.5, # agreed in May", "{unmanaged: true, # she asked"]),
        (as_json, [r#"{"fraction": 0.5, "parallelism""#, r#"{"unmanaged": true, "users""#]),
    ] {
        let scratch = Scratch::new();
        change_by_hand(scratch.write("plans/p.yaml", plan), "plans", "p", edits);
        scratch.run("import live.tsv --out plans --update").ok();
        scratch.run("diff plans --live live.tsv --check").ok();
        let text = scratch.read("plans/p.yaml");
        assert!(kept.iter().all(|part| text.contains(part)), "{text}");
    }
}

/// Runs the first `stages` stages of the drain from live.tsv to the plans.
fn drain_part_way(scratch: &Scratch, stages: usize) {
    let report = scratch.run("diff plans --live live.tsv --drain --format json").exits(0).json();
    for stage in &report["stages"].as_array().unwrap()[..stages] {
        scratch.write("stage.sql", stage["sql"].as_str().unwrap());
        scratch.run("rehearse stage.sql --live live.tsv --dump-to live.tsv").ok();
    }
}

#[test]
fn nothing_is_imported_during_a_drain() {
    let plan = |name: &str, status: &str, etl: &str| {
        format!(
            "name: {name}\nstatus: {status}\ndefault_pool: bi\npools:\n  bi: {{weight: 1, parallelism: 4}}\n{etl}"
        )
    };
    let etl = |slots: u32| format!("  etl: {{weight: 1, parallelism: {slots}, users: [loader]}}\n");
    let lowered = vec![("day", plan("day", "active", &etl(2)))];
    let removed = vec![("day", plan("day", "active", ""))];
    let switched =
        vec![("day", plan("day", "enabled", &etl(4))), ("night", plan("night", "active", &etl(1)))];
    let name_taken = etl(2) + "  twin_of_etl: {weight: 1, parallelism: 1, users: [ann]}\n";
    let name_taken = vec![("day", plan("day", "active", &name_taken))];
    for (wanted, stages, sign) in [
        (&lowered, 1, "`twin_of_etl`"),
        (&lowered, 2, "`twin_of_etl`"),
        (&name_taken, 1, "`twin_of_etl_2`"),
        (&switched, 1, "`night_drain_stage_1`"),
        (&removed, 1, "kept until they are empty"),
    ] {
        let scratch = Scratch::new();
        scratch.write("plans/day.yaml", plan("day", "active", &etl(4)));
        scratch.bash("hiveplan compile plans | hiveplan rehearse - --dump-to live.tsv").ok();
        for (name, text) in wanted {
            scratch.write(&format!("plans/{name}.yaml"), text);
        }
        drain_part_way(&scratch, stages);
        let before = scratch.bash("cat plans/*").ok();
        for flag in ["--update", "--force"] {
            let command = format!("import live.tsv --out plans {flag}");
            scratch.run(&command).exits(4).says("a drain is not finished").says(sign);
        }
        assert_eq!(scratch.bash("cat plans/*").ok(), before);

        let dump = Dump::parse(&Source::new("live.tsv", &scratch.read("live.tsv"))).unwrap();
        let (workspace, defaults) = (Workspace::new(&Disk), Options::default());
        let scope = &workspace.scopes(&[scratch.path("plans")], None).unwrap()[0];
        assert_eq!(
            workspace.adopt(scope, &dump, &defaults).unwrap_err().kind(),
            ErrorKind::Refused
        );
        // Only the files tell a pool that is being removed from one that is meant to stay.
        if *wanted != removed {
            scratch.run("import live.tsv --out new").exits(4).says("a drain is not finished");
            assert!(scratch.list("new").is_empty());
            assert_eq!(hiveplan::import(&dump, &defaults).unwrap_err().kind(), ErrorKind::Refused);
        }
    }
}

#[test]
fn a_pool_that_is_only_named_like_a_twin_is_imported() {
    let scratch = Scratch::new();
    let plan =
        "name: p\nstatus: active\ndefault_pool: a\npool_defaults: {weight: 1, parallelism: 2}\n";
    let live = "hiveplan compile plans | hiveplan rehearse - --dump-to live.tsv";
    scratch.write("plans/p.yaml", format!("{plan}pools: {{a: {{}}, twin_of_a: {{users: [ann]}}}}"));
    scratch.bash(live).ok();
    scratch.run("import live.tsv --out new").ok();
    // With no traffic it could be a twin, but the file has it.
    scratch.edit("plans/p.yaml", "users: [ann]", "").bash(live).ok();
    scratch.run("import live.tsv --out plans --update").exits(0).says("Updated 0 files");
}

#[test]
fn the_change_to_make_by_hand_counts_from_the_edited_base() {
    let scratch = Scratch::new();
    scratch.write("plans/p.yaml", "name: p\npools:\n  a: {fraction: 0.5, parallelism: 1}\n  b: {fraction: 0.5, parallelism: 2}\n");
    scratch.write(
        "plans/q.yaml",
        "name: q\nextends: p.yaml\npools:\n  a: &same {policy: fifo}\n  b: *same\n",
    );
    let by_hand = "ALTER RESOURCE PLAN p DISABLE; ALTER POOL p.a SET QUERY_PARALLELISM = 5; ALTER RESOURCE PLAN p ENABLE;";
    scratch.write("live.sql", scratch.run("compile plans").ok() + by_hand);
    scratch
        .run("import live.sql --out plans --update")
        .exits(1)
        .says("q.yaml is left alone")
        .says("-    parallelism: 5\n+    parallelism: 1");
}
