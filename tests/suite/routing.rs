//! `route` against Hive's recorded answers, and `show`.

use serde_json::{Value, json};

use crate::support::cli::{Run, Scratch, shipped};

fn plan(case: &Value) -> Value {
    let mut plan = json!({"name": "p", "default_pool": case["default_pool"], "mappings": []});
    for path in case["pools"].as_array().unwrap() {
        let pool = path
            .as_str()
            .unwrap()
            .split('.')
            .fold(&mut plan, |above, name| &mut above["pools"][name]);
        (pool["fraction"], pool["parallelism"]) = (json!("rest"), json!(1));
    }
    for mapping in case["mappings"].as_array().unwrap() {
        let list = format!("{}s", mapping["type"].as_str().unwrap());
        let entry = json!({list: [mapping["name"]], "pool": mapping["pool"], "unmanaged": mapping["pool"].is_null(), "order": mapping["order"]});
        plan["mappings"].as_array_mut().unwrap().push(entry);
    }
    plan
}

#[test]
fn route_agrees_with_hive_on_every_recorded_case() {
    let (cases, scratch) = (shipped("tests/data/routing-cases.jsonl"), Scratch::new());
    assert_eq!(cases.lines().count(), 400);
    for case in cases.lines().map(|line| line.parse::<Value>().unwrap()) {
        let mut command = scratch.write("p.yaml", plan(&case).to_string()).command("hiveplan");
        command
            .args(["route", "p.yaml", "--format", "json"])
            .args((case["allow_any_pool"] == true).then_some("--allow-any-pool"));
        let groups =
            case["groups"].as_array().into_iter().flatten().map(|group| ("--group", group));
        for (flag, value) in groups.chain([
            ("--user", &case["user"]),
            ("--application", &case["application"]),
            ("--requested-pool", &case["wm_pool"]),
        ]) {
            command.args(value.as_str().into_iter().flat_map(|value| [flag, value]));
        }
        let pool = &Run::of(&mut command).exits(0).json()["pool"];
        assert_eq!((pool, pool), (&case["hive3"], &case["hive4"]), "{case}");
    }
}

#[test]
fn route_says_why() {
    let scratch = Scratch::new();
    scratch.copy("plans");
    let queries = [
        "--user ann --group sales --group finance --group risk",
        "--user Airflow",
        "--user airflow --requested-pool adhoc",
        "--user airflow --group risk --requested-pool data.risk",
    ];
    insta::assert_snapshot!(
        queries
            .map(|query| format!(
                "=== {query}\n{}",
                scratch.run(&format!("route teams.yaml {query}")).ok()
            ))
            .concat()
    );
}

#[test]
fn show_draws_the_tree() {
    let scratch = Scratch::new();
    scratch.copy("plans");
    insta::assert_snapshot!(
        ["teams.yaml", "guardrails.yaml", "daytime.yaml --format mermaid"]
            .map(|what| scratch.run(&format!("show {what}")).ok())
            .join("===\n")
    );
}

#[test]
fn shares_multiply_down_the_tree_and_a_parent_keeps_the_rest() {
    let pools = "{a: {fraction: 0.8, parallelism: 4, pools: {x: {fraction: 0.5, parallelism: 2, policy: fifo}}}, b: {fraction: 0.2, parallelism: 1}}";
    let report = Scratch::new()
        .write("p.yaml", format!("name: p\npools: {pools}"))
        .run("show p.yaml --format json")
        .json();
    let figures = |pool: &Value| {
        ["share", "kept_share", "share_per_query"].map(|key| pool[key].as_f64().unwrap())
    };
    assert_eq!(
        (figures(&report["pools"][0]), figures(&report["pools"][1]), &report["tez_ams"]),
        ([0.8, 0.4, 0.1], [0.4, 0.4, 0.4], &json!(7))
    );
}

#[test]
fn route_says_when_the_plan_maps_groups_and_none_is_given() {
    let scratch = Scratch::new();
    scratch.write("p.yaml", "name: p\npools: {a: {fraction: 1, parallelism: 1, groups: [sales]}}");
    for format in ["text", "json"] {
        let run = scratch.run(&format!("route p.yaml --user ann --format {format}")).exits(0);
        assert!(run.stderr.contains("the plan maps groups: `sales`"), "{run:?}");
    }
    assert_eq!(scratch.run("route p.yaml --user ann --group hr").stderr, "");
    assert_eq!(scratch.edit("p.yaml", "groups", "users").run("route p.yaml --user ann").stderr, "");
}
