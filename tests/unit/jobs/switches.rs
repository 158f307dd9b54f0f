//! Scheduled switches: those that fall due while another run has the lock, and what a check makes of one that drains.

use std::time::{Duration, SystemTime};

use super::{Job, SCHEDULED, World, deployment, plan, with_drain};
use crate::{Deployment, ErrorKind, Options};

fn day_and_night(day_slots: u32, night_slots: u32, options: &Options) -> Deployment {
    deployment(SCHEDULED, &[plan("day", day_slots, ""), plan("night", night_slots, "")], options)
}

/// `day` has 8 slots and is active, `night` has these, and it is a second before 19:00.
fn before_seven(night_slots: u32) -> World {
    let plans = day_and_night(8, night_slots, &Options::default());
    let world = World::holding(&plans);
    world.since_midnight.set(Duration::from_secs(19 * 3600 - 1));
    world.scheduled.set(Some(plans));
    world
}

#[test]
fn a_drain_makes_the_switch_that_has_fallen_due_meanwhile() {
    let world = before_seven(2);
    let plans = day_and_night(4, 2, &with_drain());
    world.change(&plans, &[], Job::Apply).unwrap();
    assert_eq!(world.active(), "night");
    let results = world.results.take();
    assert!(results[0].starts_with("Another run is switching"), "{results:?}");
    assert_eq!(results[1], "`night` is now active.");
    assert!(results.len() == 3 && results[2].ends_with("the server now matches the plans."));
}

#[test]
fn a_plain_apply_makes_a_harmless_switch() {
    let world = before_seven(20);
    world.change(&day_and_night(9, 20, &Options::default()), &[], Job::Apply).unwrap();
    assert_eq!(world.active(), "night");
}

#[test]
fn a_switch_that_would_kill_is_not_covered_by_the_approvals_of_the_change() {
    let world = before_seven(2);
    let plans = day_and_night(4, 2, &Options::default());
    let error = world.change(&plans, &["kills-queries"], Job::Apply).unwrap_err();
    assert_eq!((error.kind(), world.active().as_str()), (ErrorKind::Refused, "day"));
    assert!(error.to_string().contains("`night` has become due meanwhile"));
    assert!(!world.results.take().concat().contains("matches"));
}

#[test]
fn a_scheduled_run_that_outlasts_its_plan_switches_again() {
    let world = before_seven(2);
    let plans = day_and_night(8, 2, &with_drain());
    world.scheduled.take();
    world.since_midnight.set(Duration::from_secs((24 + 7) * 3600 - 1));
    world.change(&plans, &[], Job::ActivateDue).unwrap();
    assert_eq!(world.results.take(), ["`night` is now active.", "`day` is now active."]);
}

/// The switch to `night` waits at its first stage, as a query never ends.
fn in_scheduled_drain() -> World {
    let mut world = before_seven(2);
    world.scheduled.take();
    world.since_midnight.set(Duration::from_hours(19));
    world.drain_wait = None;
    world.metrics =
        Some(|idle| idle.into_iter().map(|(path, _, slots)| (path, slots, slots)).collect());
    world.change(&day_and_night(8, 2, &with_drain()), &[], Job::ActivateDue).unwrap_err();
    assert_eq!(world.active(), "night_drain_stage_1");
    world
}

/// What `diff --check` decides, so many minutes after 19:00.
fn differs(world: &World, minutes: u64) -> bool {
    let at = Some(SystemTime::UNIX_EPOCH + Duration::from_mins(19 * 60 + minutes));
    let files = day_and_night(8, 2, &Options { at, ..Options::default() });
    files.printed_script(Some(&world.dump())).unwrap().differs()
}

#[test]
fn a_scheduled_drain_is_no_difference_for_seventy_minutes() {
    let world = in_scheduled_drain();
    assert_eq!([11, 69, 71].map(|minutes| differs(&world, minutes)), [false, false, true]);
    // Only the last stage is left to drop.
    world.by_hand("ALTER RESOURCE PLAN night ACTIVATE");
    assert_eq!([69, 71].map(|minutes| differs(&world, minutes)), [false, true]);
}

#[test]
fn a_scheduled_drain_hides_no_other_difference() {
    let edit = |plan: &str| {
        format!(
            "ALTER RESOURCE PLAN {plan} DISABLE; ALTER POOL {plan}.a SET QUERY_PARALLELISM = 5; ALTER RESOURCE PLAN {plan} ENABLE"
        )
    };
    for by_hand in [
        edit("day"),
        edit("night"),
        "ALTER RESOURCE PLAN night DISABLE".to_owned(),
        "DROP RESOURCE PLAN night".to_owned(),
        "ALTER RESOURCE PLAN day ACTIVATE".to_owned(),
        "DISABLE WORKLOAD MANAGEMENT".to_owned(),
        // This has a stage's name, and leads nowhere.
        "CREATE RESOURCE PLAN night_drain_stage_7; ALTER RESOURCE PLAN night_drain_stage_7 ENABLE ACTIVATE".to_owned(),
    ] {
        let world = in_scheduled_drain();
        world.by_hand(&by_hand);
        assert!(differs(&world, 30), "{by_hand}");
    }
}
