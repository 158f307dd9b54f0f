//! The manager against Hive's own, in the language of tests/hive/lab/WorkloadOracle.java.

use std::collections::BTreeMap;
use std::process::Command;

use itertools::Itertools as _;
use serde_json::{Value, json};

use super::manager::{Cause, Event, Manager, PoolTrigger, Rules};
use crate::hive::routing::{Query, route};
use crate::hive::stored::{Entity, EntityType, Mapping, StoredPlan, StoredPool};
use crate::hive::trigger::{Action, Condition};
use crate::hive::version::{Target, Version};

struct Scenario {
    rules: Rules,
    manager: Manager,
    active: StoredPlan,
    draft: (StoredPlan, BTreeMap<String, Vec<PoolTrigger>>),
    queries: Vec<(String, Query, BTreeMap<String, i64>)>,
}

fn options<'a>(words: &[&'a str]) -> BTreeMap<&'a str, &'a str> {
    words.iter().filter_map(|word| word.split_once('=')).collect()
}

impl Scenario {
    fn new(version: Version, settings: &[&str]) -> Self {
        let is_on = |key: &str| options(settings).get(key) == Some(&"true");
        let rules = Rules {
            executors: None,
            version,
            delayed_move: is_on("hive.server2.wm.delayed.move"),
            allow_any_pool: is_on("hive.server2.wm.allow.any.pool.via.jdbc"),
        };
        Self {
            rules,
            manager: Manager::new(rules),
            active: StoredPlan::default(),
            draft: Default::default(),
            queries: Vec::new(),
        }
    }

    /// Whether the line only adds to the next plan.
    fn declare(&mut self, words: &[&str]) -> bool {
        let (plan, triggers) = &mut self.draft;
        match *words {
            ["pool", path, fraction, slots, ref policy @ ..] => {
                let (fraction, parallelism, policy) = (
                    fraction.parse().unwrap(),
                    slots.parse().unwrap(),
                    policy.first().map(ToString::to_string),
                );
                plan.pools.insert(
                    path.to_owned(),
                    StoredPool { fraction, parallelism, policy, ..StoredPool::default() },
                );
            }
            ["default", path] => plan.default_pool = Some(path.to_owned()),
            ["limit", slots] => plan.parallelism = slots.parse().ok(),
            ["map", kind, name, path, ref order @ ..] => {
                let mapping = Mapping {
                    pool: (path != "-").then(|| path.to_owned()),
                    order: order.first().map(|order| order.parse().unwrap()),
                };
                plan.mappings.insert(
                    Entity { kind: EntityType::parse(kind).unwrap(), name: name.to_owned() },
                    mapping,
                );
            }
            ["trigger", name, pool, counter, limit, target] => {
                let action =
                    if target == "kill" { Action::Kill } else { Action::MoveTo(target.to_owned()) };
                let condition =
                    Condition::read(&format!("{counter} > {limit}"), Target::Both).unwrap();
                triggers.entry(pool.to_owned()).or_default().push(PoolTrigger {
                    name: name.to_owned(),
                    condition,
                    action,
                });
            }
            _ => return false,
        }
        true
    }

    fn play(&mut self, words: &[&str]) {
        let (manager, any_pool) = (&mut self.manager, self.rules.allow_any_pool.into());
        let id = self.queries.iter().position(|(name, ..)| words.get(1) == Some(&name.as_str()));
        let running = id.and_then(|id| {
            Some((id, manager.pools.values().position(|pool| pool.session(id).is_some())?))
        });
        match (words[0], running) {
            ("apply" | "disable", _) => {
                let (plan, triggers) = if words[0] == "apply" {
                    std::mem::take(&mut self.draft)
                } else {
                    Default::default()
                };
                manager.activate(
                    &plan,
                    |path| triggers.get(path).cloned().unwrap_or_default(),
                    |id| route(&plan, &self.queries[id].1, any_pool).pool,
                );
                self.active = plan;
            }
            ("arrive", _) => {
                let get = |key| options(words).get(key).map(ToString::to_string);
                let groups = get("groups")
                    .iter()
                    .flat_map(|names| names.split(','))
                    .map(str::to_owned)
                    .collect();
                let query = Query {
                    user: words[2].to_owned(),
                    groups,
                    application: get("app"),
                    requested_pool: get("wmpool"),
                };
                manager.arrive(
                    self.queries.len(),
                    route(&self.active, &query, any_pool)
                        .pool
                        .and_then(|path| manager.pool_id(path)),
                );
                self.queries.push((words[1].to_owned(), query, BTreeMap::new()));
            }
            ("finish", Some((id, pool))) => manager.finish(id, pool),
            ("move", Some((id, pool))) => manager.request_move(id, pool, manager.pool_id(words[2])),
            ("counters", Some((id, pool))) => {
                self.queries[id].2.retain(|name, _| name == "ELAPSED_TIME");
                self.queries[id].2.extend(
                    options(words)
                        .into_iter()
                        .map(|(name, value)| (name.to_owned(), value.parse().unwrap())),
                );
                let conditions = manager.pools[pool]
                    .triggers
                    .iter()
                    .map(|trigger| trigger.condition.clone())
                    .collect_vec();
                for id in
                    manager.pools[pool].running.iter().map(|session| session.query).collect_vec()
                {
                    let values = &self.queries[id].2;
                    manager.check(id, pool, |at| {
                        values
                            .get(&conditions[at].counter.name)
                            .is_some_and(|&value| value > conditions[at].limit)
                    });
                }
            }
            _ => {}
        }
    }

    fn state(&mut self) -> Value {
        let name = |id: usize| self.queries[id].0.as_str();
        let mut state = json!({"running": {}, "queued": {}, "ended": {}, "ams": self.active.total_parallelism()});
        for (path, pool) in &self.manager.pools {
            for session in &pool.running {
                state["running"][path][name(session.query)] =
                    json!((pool.share_of(session.query) * 1e9).round() / 1e9);
            }
            if !pool.queue.is_empty() {
                state["queued"][path] = pool.queue.iter().map(|&id| name(id)).collect();
            }
        }
        for event in self.manager.events.drain(..) {
            let (id, end) = match event {
                Event::Unmanaged(id) => (id, "unmanaged".to_owned()),
                Event::Killed(id, _, Cause::NewPlan) => (id, "killed:plan".to_owned()),
                Event::Killed(id, _, Cause::TargetFull) => (id, "killed:full".to_owned()),
                Event::Killed(id, pool, Cause::Trigger(at)) => {
                    (id, format!("killed:trigger {}", self.manager.pools[pool].triggers[at].name))
                }
                Event::Started(..) | Event::Moved { .. } => continue,
            };
            state["ended"][name(id)] = json!(end);
        }
        state
    }
}

/// Returns how many scenarios there were.
fn assert_agrees(script: &str, answers: &str, version: Version) -> usize {
    let (mut answers, mut scenario, mut played) =
        (answers.lines(), Scenario::new(version, &[]), Vec::new());
    for words in script
        .lines()
        .map(|line| line.split('#').next().unwrap().split_whitespace().collect_vec())
        .filter(|words| !words.is_empty())
    {
        if words[0] == "scenario" {
            (scenario, played) = (Scenario::new(version, &words), Vec::new());
        }
        played.push(words.join(" "));
        if words[0] != "scenario" && !scenario.declare(&words) {
            scenario.play(&words);
            let mut answer: Value = answers.next().unwrap().parse().unwrap();
            answer.as_object_mut().unwrap().retain(|key, _| key != "scenario" && key != "event");
            let state = scenario.state();
            assert!(
                state == answer,
                "{version}:\n{}\nours:   {state}\nHive's: {answer}",
                played.join("\n")
            );
        }
    }
    assert_eq!(answers.next(), None);
    script.lines().filter(|line| line.starts_with("scenario ")).count()
}

#[test]
fn every_event_of_the_recorded_scenarios_has_hives_answer() {
    let script = include_str!("../../tests/data/workload-scenarios.txt");
    assert_eq!(
        assert_agrees(
            script,
            include_str!("../../tests/data/workload-hive3.jsonl"),
            Version::Hive3
        ),
        54
    );
    assert_eq!(
        assert_agrees(
            script,
            include_str!("../../tests/data/workload-hive4.jsonl"),
            Version::Hive4
        ),
        54
    );
}

fn random_scenario(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let mut lines =
        vec![format!("scenario s{seed} hive.server2.wm.delayed.move={}", pick(&["true", "false"]))];
    let mut arrived = 0;
    for step in 0..24 {
        let query = format!("q{}", pick(&["0", "1", "2", "3", "4", "5"]));
        match if step == 0 {
            "plan"
        } else {
            pick(&[
                "arrive", "arrive", "arrive", "arrive", "finish", "finish", "counters", "counters",
                "counters", "plan",
            ])
        } {
            "plan" if step == 0 || pick(&["yes", "no", "no"]) == "yes" => {
                let pools = pick(&["a:0.5 b:0.25 c:0.25", "a:0.75 a.x:0.5 b:0.25", "a:0.5 b:0.5"])
                    .split(' ')
                    .map(|pool| pool.split_once(':').unwrap());
                for (index, (path, fraction)) in pools.enumerate() {
                    lines.push(format!(
                        "pool {path} {fraction} {} {}",
                        pick(&["1", "1", "2", "3"]),
                        pick(&["fair", "fifo"])
                    ));
                    lines.push(format!("map user u{index} {path}"));
                    for number in 0..2 {
                        let action = pick(&["kill", "a", "b", "b", "c"]);
                        lines.push(format!(
                            "trigger t{index}{number} {path} {} {} {action}",
                            pick(&["ELAPSED_TIME", "CREATED_FILES"]),
                            pick(&["10", "20"])
                        ));
                    }
                }
                lines.extend([pick(&["default a", "default b", ""]), "apply"].map(str::to_owned));
            }
            "arrive" => {
                lines.push(format!("arrive q{arrived} {}", pick(&["u0", "u0", "u1", "u2"])));
                arrived += 1;
            }
            // Hive acts on two violations of one check in no fixed order, so counters go back to 0.
            "counters" => {
                lines.push(format!(
                    "counters {query} ELAPSED_TIME={} CREATED_FILES={}",
                    pick(&["0", "15", "25"]),
                    pick(&["10", "15", "25"])
                ));
                lines.push(format!("counters {query} ELAPSED_TIME=0 CREATED_FILES=0"));
            }
            _ => lines.push(format!("finish {query}")),
        }
    }
    lines.join("\n") + "\n"
}

#[test]
#[ignore = "needs Hive's jars; tests/hive/run runs it"]
fn random_scenarios_have_the_answers_of_hives_own_manager() {
    let script = (0..200).map(random_scenario).join("");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &script).unwrap();
    std::thread::scope(|scope| {
        for version in Target::Both.versions() {
            let (script, input) = (&script, file.reopen().unwrap());
            scope.spawn(move || {
                let lab = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hive/lab/hive-lab");
                let output = Command::new(lab)
                    .args(["oracle", &version.major().to_string()])
                    .stdin(input)
                    .output()
                    .unwrap();
                assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
                assert_eq!(
                    assert_agrees(script, &String::from_utf8_lossy(&output.stdout), version),
                    200
                );
            });
        }
    });
}
