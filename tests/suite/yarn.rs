//! `capacity` against what YARN's own `ResourceManager` did with random clusters. tests/hive/yarn/run asks it anew.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use hiveplan::{Memory, Options, Plan, Source, Workspace};
use serde::Deserialize;
use serde_json::Value;

use crate::support::cli::shipped;

/// No more were submitted.
const MOST_AMS: u32 = 64;

#[derive(Deserialize)]
struct Cluster {
    seed: u32,
    nodes: u32,
    other_nodes: u32,
    plan_ams: u32,
    settings: BTreeMap<String, String>,
    /// By Hadoop's version. `None` if the `ResourceManager` refused the files.
    started: BTreeMap<String, Option<u32>>,
}

fn plan_with(ams: u32) -> Plan {
    let text =
        format!("name: p\ndefault_pool: a\npools: {{a: {{fraction: 1, parallelism: {ams}}}}}");
    let files: Memory = [Source::new("p.yaml", &text)].into_iter().collect();
    let workspace = Workspace::new(&files);
    let scopes = workspace.scopes(&["p.yaml".into()], None).unwrap();
    workspace.plans(&scopes[0], &Options::default()).unwrap().remove(0)
}

static PLANS: LazyLock<Vec<Plan>> = LazyLock::new(|| (1..=MOST_AMS).map(plan_with).collect());

impl Cluster {
    fn files(&self, more_keys: &str) -> Memory {
        let mut files = BTreeMap::<&str, String>::new();
        for (key, value) in &self.settings {
            let name = match key.split('.').collect::<Vec<_>>()[..] {
                ["yarn", "scheduler", "capacity", ..] => "capacity-scheduler.xml",
                ["yarn", ..] => "yarn-site.xml",
                ["tez", ..] => "tez-site.xml",
                _ => "hive-site.xml",
            };
            *files.entry(name).or_default() +=
                &format!("<property><name>{key}</name><value>{value}</value></property>\n");
        }
        let cluster = format!(
            "nodes: {}\nother_nodes: {}\nconf_dir: .\n{more_keys}",
            self.nodes, self.other_nodes
        );
        let sites = files.iter().map(|(name, text)| {
            Source::new(*name, &format!("<configuration>{text}</configuration>"))
        });
        sites.chain([Source::new("cluster.yaml", &cluster)]).collect()
    }
}

fn report(files: &Memory, ams: u32) -> Value {
    let report = Workspace::new(files).capacity(
        &PLANS[ams as usize - 1],
        Path::new("cluster.yaml"),
        &Options::default(),
    );
    report.unwrap().json().parse().unwrap()
}

#[derive(Debug, Default)]
struct Tally {
    fits: usize,
    does_not_fit: usize,
    not_known: usize,
    /// The plan fits on one version and not on the other, so that "not known" is the only right verdict.
    versions_differ: usize,
    wrong: Vec<String>,
}

impl Tally {
    /// Each of `started` is a count that YARN gave. A verdict only gets worse with more AMs, so the two plans at
    /// that count stand for all others.
    fn add(&mut self, cluster: &Cluster, more_keys: &str, started: &[u32]) {
        let files = cluster.files(more_keys);
        let (least, most) = (*started.iter().min().unwrap(), *started.iter().max().unwrap());
        let mut refute = |ams: u32, verdict: bool| {
            let report = report(&files, ams);
            if report["fits"] == verdict {
                self.wrong.push(format!(
                    "seed {}: fits is {verdict} for {ams}, and YARN starts {started:?}",
                    cluster.seed
                ));
            }
        };
        if least < MOST_AMS {
            refute(least + 1, true);
        }
        if most > 0 {
            refute(most, false);
        }
        let report = report(&files, cluster.plan_ams);
        let has_finding = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|finding| finding["rule"] == "does-not-fit");
        assert_eq!(has_finding, report["fits"] == false, "seed {}: {report}", cluster.seed);
        match report["fits"].as_bool() {
            Some(true) => self.fits += 1,
            Some(false) => self.does_not_fit += 1,
            None if (least + 1..=most).contains(&cluster.plan_ams) => self.versions_differ += 1,
            None => self.not_known += 1,
        }
    }

    fn assert_right(&self, title: &str) {
        println!("{title}: {self:#?}");
        assert!(self.wrong.is_empty());
        let all = self.fits + self.does_not_fit + self.not_known + self.versions_differ;
        assert!(self.not_known * 10 <= all, "more than a tenth is not known");
        assert!(self.fits * 5 >= all && self.does_not_fit * 5 >= all, "the clusters are one-sided");
    }
}

/// `YARN_ANSWERS` names a file of new answers.
fn clusters() -> Vec<Cluster> {
    let path = std::env::var("YARN_ANSWERS").unwrap_or("tests/data/yarn/answers.jsonl".to_owned());
    shipped(&path).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn agrees_with(version: &str) {
    let mut tally = Tally::default();
    let keys = format!("hadoop_version: {version}\nuser: hive");
    for cluster in clusters() {
        tally.add(&cluster, &keys, &[cluster.started[version].unwrap_or(0)]);
    }
    tally.assert_right(version);
}

#[test]
fn verdicts_are_those_of_hadoop_3_1_0() {
    agrees_with("3.1.0");
}

#[test]
fn verdicts_are_those_of_hadoop_3_4_1() {
    agrees_with("3.4.1");
}

#[test]
fn with_no_version_given_verdicts_hold_for_each_version_that_starts() {
    let mut tally = Tally::default();
    for cluster in clusters() {
        let started: Vec<u32> = cluster.started.values().flatten().copied().collect();
        tally.add(&cluster, "", if started.is_empty() { &[0] } else { &started });
    }
    tally.assert_right("either");
}

/// Two clusters whose AM limit has a larger share of the cores than of the memory.
#[test]
fn the_am_limit_holds_for_memory_and_for_cores_on_hadoop_3_4() {
    let mut tally = Tally::default();
    for line in shipped("tests/data/yarn/cores-and-memory.jsonl").lines() {
        let cluster: Cluster = serde_json::from_str(line).unwrap();
        for (version, started) in &cluster.started {
            tally.add(&cluster, &format!("hadoop_version: {version}"), &[started.unwrap()]);
        }
    }
    assert_eq!(tally.wrong, [""; 0]);
}
