//! `activate` makes a plan active only as its file has it, and changes nothing else.

use super::{Job, UNSCHEDULED, World, deployment, files, plan, with_drain};
use crate::Deployment;

fn day_and_night(day_slots: u32, night_slots: u32) -> Deployment {
    files(&[plan("day", day_slots, "status: active"), plan("night", night_slots, "")])
}

#[test]
fn a_switch_is_one_statement_whatever_else_differs() {
    let world = World::holding(&day_and_night(4, 4));
    world.by_hand("CREATE RESOURCE PLAN other");
    let plans = [plan("day", 9, "status: active"), plan("night", 4, "")];
    let options = crate::Options { prune: true, reload: true, ..crate::Options::default() };
    world.change(&deployment(UNSCHEDULED, &plans, &options), &[], Job::Activate("Night")).unwrap();
    let asked = ["first: dump", "first: ALTER RESOURCE PLAN night ACTIVATE", "first: dump"];
    assert_eq!(world.asked.take(), asked);
    assert_eq!(world.results.take(), ["`night` is now active."]);
}

#[test]
fn the_active_plan_is_left_as_it_is_with_a_warning_if_it_differs() {
    let world = World::holding(&day_and_night(4, 4)).with_second_instance();
    for (slots, warnings) in [(4, 0), (5, 1)] {
        world.forget();
        world.change(&day_and_night(slots, 4), &[], Job::Activate("day")).unwrap();
        assert_eq!(world.statements(), [""; 0]);
        assert_eq!(world.results.take(), ["`day` is active already; nothing was changed."]);
        assert_eq!(world.lines_with("`day` is not as its file has it").len(), warnings);
    }
}

#[test]
fn a_plan_that_is_missing_disabled_or_not_as_its_file_has_it_is_refused() {
    let world = World::holding(&day_and_night(4, 4));
    let refusal = |plans: &Deployment, name| world.refusal(plans, &[], Job::Activate(name));
    assert!(refusal(&day_and_night(4, 4), "noon").ends_with("they have day, night"));
    assert!(refusal(&files(&[plan("noon", 4, "")]), "noon").contains("is not on the server"));
    let disabled = files(&[plan("night", 4, "status: disabled")]);
    assert!(refusal(&disabled, "night").contains("is `disabled` in its file"));
    assert!(refusal(&day_and_night(4, 5), "night").contains("is not as its file has it"));
    world.by_hand("ALTER RESOURCE PLAN night DISABLE");
    assert!(refusal(&day_and_night(4, 4), "night").contains("is not as its file has it"));
}

#[test]
fn a_plan_whose_drain_has_not_finished_stays_active() {
    let mut world = World::holding(&day_and_night(4, 4));
    world.drain_wait = None;
    world.metrics =
        Some(|idle| idle.into_iter().map(|(path, _, slots)| (path, slots, slots)).collect());
    let lowered = [plan("day", 2, "status: active"), plan("night", 4, "")];
    world.change(&deployment(UNSCHEDULED, &lowered, &with_drain()), &[], Job::Apply).unwrap_err();
    let refusal = world.refusal(&files(&lowered), &["kills-queries"], Job::Activate("night"));
    assert!(refusal.contains("a drain of the active plan `day` has not finished"), "{refusal}");
}

#[test]
fn a_second_switch_reaches_the_instance_that_the_first_did_not() {
    let plans = day_and_night(4, 4);
    let mut world = World::holding(&plans).with_second_instance();
    world.down.set(Some("second"));
    world.change(&plans, &[], Job::Activate("night")).unwrap_err();
    world.down.set(None);

    // With one instance, a working copy may be that of an `apply` under way.
    world.instances.pop();
    world.forget();
    world.change(&plans, &[], Job::Activate("night")).unwrap();
    assert_eq!(world.statements(), [""; 0]);

    let world = world.with_second_instance();
    world.change(&plans, &[], Job::Activate("night")).unwrap();
    assert_eq!(world.lines_with("has loaded"), ["second has loaded the change"]);
    assert_eq!(world.plans().keys().collect::<Vec<_>>(), ["day", "night"]);
}
