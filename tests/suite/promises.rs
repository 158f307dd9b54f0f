//! What was written against a release keeps working, and its users' files keep their meaning.
//! tests/released has each release's schemas, flags and files, and what its own program made of them.

use serde_json::Value;

use crate::support::cli::{Scratch, repository, shipped};

#[path = "../released/ec1afef/caller.rs"]
mod first_caller;
#[path = "../released/b46dbf4/caller.rs"]
mod second_caller;
#[path = "../released/0.3.0/caller.rs"]
mod third_caller;

const FIRST: &str = "tests/released/ec1afef";
const SECOND: &str = "tests/released/b46dbf4";
const THIRD: &str = "tests/released/0.3.0";

fn released(name: &str) -> String {
    shipped(&format!("{FIRST}/{name}"))
}

#[test]
fn programs_written_against_the_releases_compile_and_run() {
    first_caller::run().unwrap();
    second_caller::run(&repository(SECOND).join("files")).unwrap();
    third_caller::run(&repository(THIRD).join("files")).unwrap();
}

#[test]
fn every_command_and_flag_of_the_releases_is_still_there() {
    for release in [FIRST, SECOND, THIRD] {
        for line in shipped(&format!("{release}/flags.txt")).lines() {
            let (command, flags) = line.split_once(' ').unwrap();
            let help = Scratch::new().run(&format!("{command} --help")).ok();
            assert!(
                flags.split(' ').all(|flag| help.split_whitespace().any(|word| word == flag)),
                "{line}\n{help}"
            );
        }
    }
}

/// Whether `new` has all that `old` has.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old.iter().all(|(key, old)| {
            ["notes", "not_checked"].contains(&key.as_str())
                || new.get(key).is_some_and(|new| holds(new, old))
        }),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn the_files_of_the_first_release_give_the_same_results() {
    let scratch = Scratch::new();
    scratch.copy(&format!("{FIRST}/files"));
    assert_eq!(scratch.run("compile plans").ok(), released("create.sql"));
    assert_eq!(
        scratch
            .bash("cd estate; for each in dev staging prod; do hiveplan compile --env $each; done")
            .ok(),
        released("estate.sql")
    );
    assert_eq!(scratch.run("diff plans --live dump.tsv").ok(), released("migration.sql"));
    scratch.run("diff plans --live model-dump.tsv --check").exits(0).says("No differences");
    for command in [
        "diff plans --live dump.tsv",
        "capacity plans/daytime.yaml --cluster cluster/cluster.yaml",
        "simulate plans/daytime.yaml --history history.csv",
    ] {
        let old =
            released(&format!("{}.json", command.split(' ').next().unwrap())).parse().unwrap();
        assert!(holds(&scratch.run(&format!("{command} --format json")).json(), &old), "{command}");
    }
}

/// One command of each finishes a drain that the release began.
#[test]
fn the_files_of_the_later_releases_give_the_same_results() {
    for release in [SECOND, THIRD] {
        let scratch = Scratch::new();
        scratch.copy(&format!("{release}/files"));
        for line in shipped(&format!("{release}/commands.txt")).lines() {
            let (file, command) = line.split_once(": ").unwrap();
            let (old, new) =
                (shipped(&format!("{release}/{file}")), scratch.bash(command).exits(0));
            match old.parse() {
                Ok(old) => assert!(holds(&new.json(), &old), "{command}\n{}", new.stdout),
                Err(_) => assert_eq!(new.stdout, old, "{command}"),
            }
        }
    }
}

/// Each key's path with each type that it may have, its listed values, and whether it is always there.
fn facts(root: &Value, schema: &Value, path: &str, found: &mut Vec<String>) {
    if path.len() > 60 {
        return;
    }
    if let Some(name) = schema["$ref"].as_str() {
        facts(root, root.pointer(&name[1..]).unwrap(), path, found);
    }
    let list = |key: &str| {
        schema[key]
            .as_array()
            .cloned()
            .unwrap_or_else(|| schema.get(key).cloned().into_iter().collect())
    };
    found.extend(list("type").iter().map(|kind| format!("{path} is {kind}")));
    found.extend(
        [list("enum"), list("const")].concat().iter().map(|value| format!("{path} may be {value}")),
    );
    found.extend(list("required").iter().map(|key| format!("{path} needs {key}")));
    for part in ["anyOf", "oneOf", "allOf"].into_iter().flat_map(list) {
        facts(root, &part, path, found);
    }
    let keys = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value));
    for (key, below) in
        keys.chain([("*", &schema["additionalProperties"]), ("[]", &schema["items"])])
    {
        if below.is_object() {
            facts(root, below, &format!("{path}/{key}"), found);
        }
    }
}

/// A file that users write may allow more, and need less. JSON that we print may only gain keys and values.
fn broken(name: &str, old: &Value, new: &Value) -> Vec<String> {
    let [old, new] = [old, new].map(|schema| {
        let mut found = Vec::new();
        facts(schema, schema, "", &mut found);
        found
    });
    let is_input = ["plan", "project", "cluster"].contains(&name);
    let was_there = |fact: &str, verb: &str| {
        fact.split_once(verb)
            .is_some_and(|(path, _)| old.iter().any(|old| old.starts_with(&format!("{path} is "))))
    };
    let lost =
        old.iter().filter(|fact| !(new.contains(fact) || is_input && fact.contains(" needs ")));
    let gained = new.iter().filter(|fact| !old.contains(fact));
    // A key that was a list may gain another shape, with needs of its own.
    let was_object = |fact: &str| {
        fact.split_once(" needs ")
            .is_some_and(|(path, _)| old.contains(&format!("{path} is \"object\"")))
    };
    let stricter =
        gained.filter(|fact| if is_input { was_object(fact) } else { was_there(fact, " is ") });
    lost.chain(stricter).cloned().collect()
}

#[test]
fn no_key_of_a_released_schema_is_removed_or_retyped() {
    let mut count = 0;
    for release in [FIRST, SECOND, THIRD] {
        for file in repository(&format!("{release}/schemas")).read_dir().unwrap() {
            let file = format!("schemas/{}", file.unwrap().file_name().display());
            let name = file["schemas/".len()..].split('.').next().unwrap();
            let old = shipped(&format!("{release}/{file}")).parse().unwrap();
            assert_eq!(broken(name, &old, &shipped(&file).parse().unwrap()), [""; 0], "{file}");
            count += 1;
        }
    }
    assert_eq!(count, 11 + 13 + 16);
}

#[test]
fn that_comparison_sees_a_removed_a_retyped_and_a_newly_needed_key() {
    let is_seen = |name: &str, from: &str, to: &str| {
        let old = released(&format!("schemas/{name}.schema.json"));
        !broken(name, &old.parse().unwrap(), &old.replace(from, to).parse().unwrap()).is_empty()
    };
    assert!(is_seen("diff", "\"if_active\"", "\"when_active\""));
    assert!(is_seen("diff", "\"type\": \"boolean\"", "\"type\": [\"boolean\", \"null\"]"));
    assert!(is_seen("plan", "\"renamed_from\"", "\"was\""));
    assert!(is_seen("project", "\"plans\"\n", "\"plans\", \"hive\"\n"));
}
