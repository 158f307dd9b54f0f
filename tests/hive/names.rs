//! Users' text stays text, all the way through a real Beeline.

use serde_json::json;

use crate::server::Hive;
use crate::support::cli::Run;

crate::on_both_servers!(
    a_name_is_stored_exactly_or_refused,
    a_description_stays_a_comment,
    a_beeline_that_would_garble_names_is_stopped
);

pub(crate) const NAMES: [&str; 34] = [
    "o'neil",
    "say \"hi\"",
    "\"a, b\"",
    "both ' and \"",
    "corp\\bob",
    "ends\\",
    "a\\'b",
    "a\\\"b;--c",
    "a\\\\b",
    "a\\nb",
    "a;b",
    "a\\;b",
    "a--b",
    "a';b--c",
    "a/*b*/c",
    "${system:user.name}",
    "$x {y}",
    "josé",
    "日本語",
    "οδος",
    "😀",
    "a\tb",
    "a\nb",
    "a\rb",
    "a\u{8}b",
    "a\u{85}b",
    " a",
    "a`b",
    "a|b<c%d::e",
    "!quit",
    "#a",
    "a  b",
    "null",
    "1e5",
];

fn a_name_is_stored_exactly_or_refused(hive: &Hive) {
    let mut expected = Vec::new();
    for (index, name) in NAMES.iter().enumerate() {
        let pool = json!({"fraction": 1, "parallelism": 1});
        let mapped = json!({"name": format!("m{index}"), "pools": {"a": pool}, "mappings": [{"users": [name], "pool": "a"}]});
        let named = json!({"name": name, "pools": {*name: pool}, "triggers": {*name: {"when": "X > 1", "do": "kill"}}});
        let facts = [
            (mapped, format!("m{index}"), vec![format!("mapping USER {name} a 0")]),
            (
                named,
                (*name).to_owned(),
                vec![format!("pool {name} 1 1 false"), format!("trigger {name} X > 1 KILL")],
            ),
        ];
        for (kind, (plan, plan_name, facts)) in facts.into_iter().enumerate() {
            let yaml = serde_yaml::to_string(&plan).unwrap();
            let run = hive.scratch.write("plan.yaml", &yaml).run("check plan.yaml");
            // production.rs has the names that MySQL's tables cannot store.
            if hive.has("mysql") && name.contains(|letter| letter > '\u{ff}') && run.code == 0 {
                continue;
            }
            if run.code == 0 {
                hive.scratch.write(&format!("plans/{index}-{kind}.yaml"), yaml);
                expected.push((plan_name, facts));
            } else {
                run.exits(1).says("error[invalid-name]: this name cannot be used: ");
            }
        }
    }
    assert!(expected.len() > 26);
    hive.sql(&hive.scratch.run("compile plans").ok());
    let state = hive.state();
    for (plan, facts) in expected {
        assert!(
            facts.iter().all(|fact| state[&plan].contains(fact)),
            "{facts:?} in {:?}",
            state[&plan]
        );
    }
    assert_eq!(hive.scratch.run("diff plans --check").ok(), "");

    // A guard has to match all these names too, and SELECT quotes differently.
    hive.scratch.bash("hiveplan dump > ours.tsv; mkdir guarded; for file in plans/{0,4,9,11,13,16,17,18}-0.yaml; do [[ ! -f $file ]] || sed 's/parallelism: 1/parallelism: 2/' $file > guarded/${file#*/}; done").ok();
    hive.sql(&hive.scratch.run("diff guarded --live ours.tsv --guard").ok());
}

fn a_description_stays_a_comment(hive: &Hive) {
    let attack = "CREATE RESOURCE PLAN escaped;";
    let breaks = [
        "\n",
        "\r",
        "\r\n",
        "\u{15}",
        "\u{85}",
        "\u{2028}",
        "\u{1000d}",
        "\u{1000a}",
        "\u{1b}[H",
        "\u{1}",
        "; ",
        "'; ",
        "\\\n",
        "\n!",
        &"\u{8}".repeat(9),
        &"\u{7f}".repeat(9),
    ];
    let description = breaks.map(|sequence| format!("x{sequence}{attack}\n")).concat()
        + "it's ${system:user.name} \\";
    for (index, terminal) in ["jline.UnsupportedTerminal", "auto"].into_iter().enumerate() {
        let plan = json!({"name": format!("p{index}"), "description": description, "pools": {"a": {"fraction": 1, "parallelism": 1, "description": description}}});
        let sql = hive
            .scratch
            .write("plan.yaml", serde_yaml::to_string(&plan).unwrap())
            .run("compile plan.yaml")
            .ok();
        Run::of(
            hive.beeline("beeline", &sql, &["--force=false"]).env("HIVE_LAB_TERMINAL", terminal),
        )
        .exits(0);
    }
    let state = hive.state();
    assert_eq!(state.keys().collect::<Vec<_>>(), ["p0", "p1"]);
    assert!(state.values().all(|facts| facts.contains("status ENABLED")));
}

fn a_beeline_that_would_garble_names_is_stopped(hive: &Hive) {
    hive.scratch.write(
        "plan.yaml",
        "name: p\npools: {a: {fraction: 1, parallelism: 1}}\nmappings: [{users: [josé], pool: a}]",
    );
    let sql = hive.scratch.run("compile plan.yaml").ok();
    Run::of(hive.beeline("beeline", &sql, &[]).env("LC_ALL", "C")).exits(2);
    assert!(hive.state().is_empty());

    hive.scratch
        .bash(&format!(
            "LC_ALL=C hiveplan apply plan.yaml --beeline '{}'",
            crate::server::lab("beeline")
        ))
        .ok();
    assert!(hive.state()["p"].contains("mapping USER josé a 0"));
}
