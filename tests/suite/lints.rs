//! The warnings. Each rule's page holds a plan that it fires on and a near miss, and these run them.

use serde_json::json;

use crate::check::{ONE_POOL, rules};
use crate::support::cli::{Scratch, assert_current, repository, shipped};

fn warnings() -> Vec<String> {
    let index = Scratch::new().run("explain").ok();
    index
        .lines()
        .skip(1)
        .take_while(|line| !line.is_empty())
        .map(|line| line.split_whitespace().next().unwrap().to_owned())
        .collect()
}

fn page(rule: &str) -> String {
    Scratch::new()
        .run(&format!("explain {rule}"))
        .ok()
        .strip_prefix(&format!("{rule}: "))
        .unwrap()
        .to_owned()
}

/// An environment with the plans of one block of a page. A block that is no plan and no base is its cluster.
fn example(page: &str, index: usize, addition: &str) -> Scratch {
    let block = page.split("```yaml\n").nth(index + 1).unwrap().split("```").next().unwrap();
    let (scratch, mut keys) = (Scratch::new(), String::new());
    let (bases, files): (Vec<_>, Vec<_>) =
        block.split("---\n").partition(|file| file.starts_with("# _base.yaml"));
    for base in bases {
        scratch.write("plans/_base.yaml", base);
    }
    for (number, file) in files.into_iter().enumerate() {
        if file.starts_with("name: ") {
            scratch.write(&format!("plans/{number}.yaml"), format!("{file}{addition}"));
            keys += if number == 1 { ", schedule: [day, night]" } else { "" };
        } else {
            scratch.write("cluster.yaml", file);
            keys += ", cluster: cluster.yaml";
        }
    }
    scratch.write("hiveplan.yaml", format!("environments: {{prod: {{plans: plans{keys}}}}}"));
    scratch
}

#[test]
fn each_rule_fires_on_its_example_and_not_on_its_fix() {
    assert!(warnings().len() >= 16);
    let outputs = warnings().into_iter().map(|rule| {
        let page = page(&rule);
        assert_eq!(rules(&example(&page, 0, ""), ""), [rule.as_str()]);
        assert_eq!(rules(&example(&page, 1, ""), ""), [""; 0], "{rule}");
        assert_eq!(rules(&example(&page, 0, &format!("allow: [{rule}]")), ""), [""; 0], "{rule}");
        example(&page, 0, "").run("check --deny warnings").exits(1);
        example(&page, 0, "").run("check").ok()
    });
    insta::assert_snapshot!(outputs.collect::<Vec<_>>().concat());
}

#[test]
fn the_reference_is_generated_from_the_pages() {
    let opening = "# Warnings\n\n<!-- Generated from src/project/lint/rules/*.md by `UPDATE=1 cargo test`. -->\n\n\
        `check` warns of what Hive accepts and a DBA regrets. Warnings fail CI only with `--deny warnings`.\n\
        To accept one, put `allow: [name]` on a pool, trigger or mapping that it is about, or on the plan,\n\
        and give the reason in `description`. `hiveplan explain NAME` prints a section of this page.\n";
    let sections = warnings().into_iter().map(|rule| format!("\n## {rule}\n\n{}", page(&rule)));
    assert_current("docs/rules.md", &(opening.to_owned() + &sections.collect::<String>()));
}

#[test]
fn every_name_that_a_finding_can_have_is_explained() {
    // A finding or a hazard can only be made from a code of the registry, which `explain` lists.
    let index = Scratch::new().run("explain").ok();
    let listed: Vec<&str> =
        index.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    for name in &listed {
        assert!(page(name).contains(".\n\n"), "{name}");
    }
    let manuals = shipped("docs/errors.md") + &shipped("docs/hazards.md");
    let mut documented: Vec<String> =
        manuals.lines().filter_map(|line| Some(line.strip_prefix("### ")?.to_owned())).collect();
    let rules = repository("src/project/lint/rules")
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    documented
        .splice(..0, rules.filter_map(|file| Some(file.strip_suffix(".md")?.replace('_', "-"))));
    assert_eq!(listed.len(), documented.len());
    let schema: serde_json::Value = shipped("schemas/diff.schema.json").parse().unwrap();
    let hazards = schema["definitions"]["HazardKind"]["enum"]
        .as_array()
        .unwrap()
        .iter()
        .map(|name| name.as_str().unwrap());
    assert!(
        documented.iter().map(String::as_str).chain(hazards).all(|name| listed.contains(&name))
    );
    Scratch::new().run("explain move-may-kil").exits(2).says("did you mean `move-may-kill`?");
}

#[test]
fn the_shipped_plans_are_sound() {
    let scratch = Scratch::new();
    scratch.copy("plans").run("check . --deny warnings").exits(0).says("Checked 6 plans");
    assert_eq!(
        rules(scratch.edit("daytime.yaml", "allow: [move-may-kill]", ""), "."),
        ["move-may-kill"]
    );
}

#[test]
fn trigger_never_fires_agrees_with_every_recorded_counter() {
    let (cases, scratch) = (shipped("tests/data/trigger-cases.tsv"), Scratch::new());
    let mut never = 0;
    for row in cases
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect::<Vec<_>>())
        .filter(|row| row[1] != "rejected")
    {
        scratch.write(
            "p.yaml",
            format!("name: p\n{ONE_POOL}\ntriggers: {{t: {{when: {}, do: kill}}}}", json!(row[0])),
        );
        assert_eq!(
            rules(&scratch, "p.yaml").contains(&"trigger-never-fires".to_owned()),
            row[4] == "never",
            "{row:?}"
        );
        never += usize::from(row[4] == "never");
    }
    assert!(never > 10);
}

#[test]
fn a_counter_that_never_fires_gets_the_one_that_does() {
    let scratch = Scratch::new();
    let cases = [
        ("ELAPSED_TIM", "ELAPSED_TIME?"),
        ("HDSF_BYTES_READ", "HDFS_BYTES_READ?"),
        ("created_files", "write CREATED_FILES;"),
        ("DAG_SHUFFLE_BYTES", "write SHUFFLE_BYTES;"),
    ];
    for (written, advice) in cases {
        scratch
            .write(
                "p.yaml",
                format!("name: p\n{ONE_POOL}\ntriggers: {{t: {{when: {written} > 1, do: kill}}}}"),
            )
            .run("check p.yaml")
            .says(advice);
    }
}

#[test]
fn allow_counts_only_where_the_warning_is() {
    let pool = |keys: &str| format!("{{fraction: rest, parallelism: 1{keys}}}");
    let plan = format!(
        "name: p\ndefault_pool: a\npools: {{a: {0}, b: {0}, c: {1}}}",
        pool(", allow: [unreachable-pool]"),
        pool("")
    );
    let run =
        Scratch::new().write("p.yaml", plan).run("check p.yaml").says("no query can get pool `c`");
    assert!(!run.stdout.contains("`b`"));
}

#[test]
fn a_switch_that_tightens_a_kill_is_warned_of_as_diff_reports_it() {
    let plan = |name: &str, limit: &str| {
        format!(
            "name: {name}\ndefault_pool: a\npools: {{a: {{fraction: 1, parallelism: 1, triggers: [t]}}}}\ntriggers: {{t: {{when: ELAPSED_TIME > {limit}, do: kill}}}}\n"
        )
    };
    let scratch =
        example(&format!("```yaml\n{}---\n{}```", plan("day", "1h"), plan("night", "6h")), 0, "");
    assert_eq!(rules(&scratch, ""), ["switch-kills"]);
    scratch.run("check").says("from `night` to `day`, trigger `t` now reaches running queries in `a` at ELAPSED_TIME > 1h");
    assert_eq!(
        rules(scratch.edit("plans/0.yaml", "do: kill", "do: kill, allow: [switch-kills]"), ""),
        [""; 0]
    );
}

#[test]
fn capacity_fails_a_plan_that_does_not_fit_whatever_it_allows() {
    example(&page("does-not-fit"), 0, "allow: [does-not-fit]")
        .run("capacity plans/0.yaml")
        .exits(1)
        .says("does-not-fit");
}

#[test]
fn a_pattern_is_told_from_a_real_name_with_odd_characters() {
    let patterns = [
        "*", "etl_*", "svc?", "ann|bob", "^etl", "etl%", "%user", "etl[0-9]", r"etl\d+", "ann, bob",
    ];
    let names = [
        "host$",
        r"corp\dan",
        "corp+ann",
        "domain^users",
        "tableau [prod]",
        "c++",
        "cn=a,dc=b",
        "a.b@c",
    ];
    let scratch = Scratch::new();
    for (name, key) in
        patterns.iter().chain(&names).zip(["users", "groups", "applications"].iter().cycle())
    {
        let pool = json!({"fraction": 1, "parallelism": 1, *key: [name]});
        scratch.write("p.yaml", format!("name: p\ndefault_pool: a\npools: {{a: {pool}}}"));
        let expected = if patterns.contains(name) { &["mapping-pattern"][..] } else { &[] };
        assert_eq!(rules(&scratch, "p.yaml"), expected, "{name}");
    }
}

#[test]
fn a_misspelt_override_is_told_from_a_new_pool() {
    let scratch = Scratch::new();
    let base = "pool_defaults: {weight: 1, parallelism: 1}\n\
        pools: {adhoc: {}, etl: {}, bi: {}, team1: {}, sales_eu: {}, dashboards: {}, risk: {include: _risk.yaml}}";
    scratch.write("_base.yaml", base).write("_risk.yaml", "pools: {models: {}}");
    for (pools, meant) in [
        ("adhok: {users: [a]}", Some("adhoc")),
        ("ad_hoc: {users: [a]}", Some("adhoc")),
        ("ELT: {users: [a]}", Some("etl")),
        ("dashbord: {parallelism: 9}", Some("dashboards")),
        ("taem1: {parallelism: 9}", Some("team1")),
        ("risk: {pools: {model: {users: [a]}}}", Some("models")),
        ("adhoc: {parallelism: 9}", None),
        ("adhoc: null, ad_hoc: {users: [a]}", None),
        ("team2: {}, ci: {users: [a]}, sales_us: {users: [b]}", None),
        ("model: {users: [a]}, north: {users: [b]}, forth: {users: [c]}", None),
    ] {
        scratch.write("p.yaml", format!("name: p\nextends: _base.yaml\npools: {{{pools}}}"));
        let report = scratch.run("check p.yaml --format json").exits(0).json();
        let mut findings = report["findings"].as_array().unwrap().iter();
        let help = findings
            .find(|finding| finding["rule"] == "misspelt-override")
            .map(|finding| &finding["help"]);
        assert_eq!(
            help,
            meant.map(|meant| json!(format!("did you mean `{meant}`?"))).as_ref(),
            "{pools}"
        );
    }
}
