//! What the releases have left on servers and in saved runs is finished, ended and undone.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::record::url_only;
use super::{Job, UNSCHEDULED, World, deployment, files, plan, with_drain};
use crate::hive::metastore::Metastore;
use crate::hive::stored::Plans;
use crate::hive::version::Target;
use crate::hive::views::properties;
use crate::jobs::runs::RunFolder;
use crate::plan::yaml::write_plan;
use crate::{Deployment, Disk, Dump, Options, Source, Workspace};

fn stored(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/stored").join(path)
}

fn plans_in(dump: &Path) -> Plans {
    Dump::parse(&Workspace::new(&Disk).read(dump).unwrap()).unwrap().plans(None)
}

fn drained(file: &str) -> Deployment {
    let text = std::fs::read_to_string(stored(file)).unwrap();
    deployment(UNSCHEDULED, &[Source::new("plans/plan.yaml", &text)], &with_drain())
}

fn server_with(plans: Plans) -> World {
    let world = World::holding(&files(&[plan("other", 1, "")]));
    world.metastore.replace(Metastore::new(plans, Options::default().server(None, Target::Both)));
    world
}

#[track_caller]
fn assert_holds(world: &World, expected: &Plans) {
    let live = world.declared();
    assert!(live.keys().eq(expected.keys().filter(|name| !name.contains("_old_"))), "{live:?}");
    for (name, plan) in &live {
        assert!(
            plan.means_the_same(&expected[name]) && plan.status == expected[name].status,
            "{name}"
        );
    }
}

#[test]
fn a_drain_is_finished() {
    for (dump, file) in
        [("2/mid-drain.tsv", "2/lowered.yaml"), ("3/mid-drain.tsv", "3/plans/day.yaml")]
    {
        let (world, wanted) = (server_with(plans_in(&stored(dump))), drained(file));
        world.change(&wanted, &[], Job::Apply).unwrap();
        let plan = &wanted.plans()[0];
        assert_holds(&world, &[(plan.name.value.clone(), plan.lower())].into());
    }
}

#[test]
fn an_override_is_ended() {
    let before = plans_in(&stored("3/runs/20261229T135435Z-a5c82d4a/dump.tsv"));
    let file = Source::new("plans/day.yaml", &write_plan("day", &before["day"], None));
    let world = server_with(plans_in(&stored("3/override.tsv")));
    world.change(&deployment(UNSCHEDULED, &[file], &with_drain()), &[], Job::EndOverride).unwrap();
    assert_holds(&world, &before);
}

#[test]
fn saved_runs_are_rolled_back_from_their_end_and_from_the_middle_of_a_drain() {
    for (run, stopped_at) in [
        ("1/runs/20261201T090000Z-00000001", None),
        ("2/runs/20261215T090000Z-00000002", None),
        ("2/runs/20261215T090000Z-00000002", Some("2/mid-drain.tsv")),
        ("3/runs/20261229T135446Z-8652f150", None),
        ("3/runs/20261229T135446Z-8652f150", Some("3/mid-drain.tsv")),
        ("4/runs/20261231T090924Z-86027eca", Some("4/mid-drain.tsv")),
    ] {
        let past = RunFolder::read(stored(run)).past_run(&Options::default()).unwrap();
        let world = server_with(match stopped_at {
            Some(dump) => plans_in(&stored(dump)),
            None => past.after,
        });
        let folder = stored(run).display().to_string().leak();
        world
            .change(
                &drained("3/plans/day.yaml"),
                &["drops-plan", "kills-queries"],
                Job::RollbackOf(folder),
            )
            .unwrap();
        assert_holds(&world, &plans_in(&stored(run).join("dump.tsv")));
    }
}

/// The cluster of format 4 after so many runs, at a time of that day in UTC.
fn recorded_server(runs: u32, dump: &str, time: &str) -> World {
    let world = server_with(plans_in(&stored(dump)));
    let mut views = world.views.borrow_mut();
    views.exists = true;
    for name in (1..=runs).map(|number| format!("run_{number:06}")) {
        let shown = std::fs::read_to_string(stored(&format!("4/record/{name}.tsv"))).unwrap();
        let pairs = properties(&shown).into_iter();
        views.all.insert(name, pairs.map(|(key, value)| (key.into(), value.into())).collect());
    }
    drop(views);
    let now: jiff::Timestamp = format!("2026-12-31T{time}Z").parse().unwrap();
    world.since_midnight.set(Duration::from_secs(now.as_second().cast_unsigned()));
    world
}

#[test]
fn a_records_override_policy_and_schedule_hold_with_only_the_url() {
    let world = recorded_server(3, "4/override.tsv", "11:00:00");
    let too_large = Job::Override(&["bi.parallelism=51"]);
    assert!(world.refusal(&url_only(), &[], too_large).contains("small"));
    for (minutes, active) in
        [(0, "day_override_until_20261231t110914z"), (10, "day"), (420, "night")]
    {
        world.pass(Duration::from_mins(minutes));
        world.change(&url_only(), &[], Job::ActivateDue).unwrap();
        assert_eq!(world.active(), active);
    }
}

#[test]
fn a_records_drain_is_finished_or_rolled_back_and_so_is_an_earlier_run() {
    let world = recorded_server(5, "4/mid-drain.tsv", "10:00:00");
    let text = |file: &str| std::fs::read_to_string(stored(&format!("4/{file}"))).unwrap();
    let plans = ["plans/day.yaml", "plans/night.yaml"].map(|file| Source::new(file, &text(file)));
    let wanted = deployment(&text("hiveplan.yaml"), &plans, &Options::default());
    world.change(&wanted, &[], Job::Apply).unwrap();
    let day = &world.plans()["day"].pools;
    assert_eq!((day.len(), day["etl"].parallelism), (2, 1));

    let world = recorded_server(5, "4/mid-drain.tsv", "10:00:00");
    for (run, folder) in [("5", "20261231T090924Z-86027eca"), ("2", "20261231T090913Z-349c7855")] {
        world.change(&url_only(), &[], Job::RollbackOf(run)).unwrap();
        assert_holds(&world, &plans_in(&stored(&format!("4/runs/{folder}/dump.tsv"))));
    }
}
