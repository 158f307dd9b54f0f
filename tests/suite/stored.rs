//! What users have stored with a release opens, and means what it did. tests/unit/jobs/stored.rs resumes and undoes its runs.

use crate::support::cli::Scratch;

fn stored(folder: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/data/stored/{folder}"));
    scratch
}

#[test]
fn plans_mean_what_their_release_compiled_from_them() {
    for (folder, plans) in [
        ("1", "plans"),
        ("1/estate", "--env prod"),
        ("2/company", "--env prod"),
        ("2/timetable", "--env prod --at 2027-01-04T08:00"),
        ("3", "--env prod"),
        ("4", "--env prod --at 2027-01-04T08:00"),
    ] {
        let scratch = stored(folder);
        scratch.run("check").ok();
        if ["1/estate", "2/timetable", "4"].contains(&folder) {
            let switch = "ALTER RESOURCE PLAN day ACTIVATE;\n";
            scratch.write("create.sql", scratch.read("create.sql") + switch);
        }
        scratch.run("rehearse create.sql --dump-to built.tsv").ok();
        scratch
            .run(&format!("diff {plans} --live built.tsv --check"))
            .exits(0)
            .says("No differences");
    }
}

#[test]
fn dumps_cluster_files_and_histories_open() {
    let first = stored("1");
    first.run("diff plans --live model-dump.tsv --check").exits(0).says("No differences");
    let replay = first.run("simulate plans/daytime.yaml --history history.csv --format json");
    let rows = first.read("history.csv").lines().count() - 1;
    assert_eq!(replay.exits(0).json()["queries"], rows);
    for (scratch, plan) in [(first, "plans/daytime.yaml"), (stored("2"), "daytime.yaml")] {
        let report =
            scratch.run(&format!("capacity {plan} --cluster cluster/cluster.yaml --format json"));
        assert_eq!(report.json()["plan"], "daytime");
    }
}

#[test]
fn an_override_is_known_and_saved_runs_are_listed() {
    let status = stored("3")
        .run("status --live override.tsv --env prod --at 2026-12-29T15:00Z --format json");
    assert_eq!(status.json()["override"]["plan"], "day");
    for (folder, outcomes) in [
        ("1", &["unknown"][..]),
        ("2", &["unknown"]),
        ("3", &["applied", "applied", "applied", "stopped"]),
        ("4", &["applied", "applied", "applied", "applied", "stopped"]),
    ] {
        let listed = stored(folder).run("runs --save-to runs --format json").exits(0).json();
        let runs = listed["runs"].as_array().unwrap();
        assert_eq!(runs.iter().map(|run| &run["outcome"]).collect::<Vec<_>>(), outcomes);
        assert!(runs.iter().all(|run| run["changed"][0].is_string()), "{listed}");
    }
}
