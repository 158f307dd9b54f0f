//! Runs from several machines, in every order of their steps. A step is one statement or dump.
//!
//! A run that waits for another sleeps past a lease, so that the other is paused there. Time may also pass with
//! nobody asleep. A run that is killed just takes no further step, so a later run must get through from each state.

mod cluster;
mod model;

use std::time::Duration;

use cluster::{Cluster, Fault, Step, digest};
use indexmap::IndexSet;
use itertools::Itertools as _;
use model::{Known, Model, Process};

use super::{SCHEDULED, deployment, plan, with_drain};
use crate::hive::stored::{Plans, active_plan};
use crate::{Deployment, OverrideEnd, Request};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Run {
    /// With so many slots for `day`, which has six.
    Apply(u32),
    Override,
    EndOverride,
    /// `night` has three slots, and the others six.
    Activate(&'static str),
    Rollback,
}

impl Run {
    fn request(self) -> Request {
        match self {
            Self::Apply(_) => Request::Apply,
            Self::Override => Request::Override {
                changes: vec!["user:ann=a".parse().unwrap()],
                end: OverrideEnd::After(Duration::from_hours(2)),
            },
            Self::EndOverride => Request::EndOverride,
            Self::Activate(name) => Request::Activate(name.to_owned()),
            Self::Rollback => Request::Rollback(None),
        }
    }

    fn files(self) -> Deployment {
        let slots = if let Self::Apply(slots) = self { slots } else { 1 };
        let plans = [("day", slots), ("night", 3), ("spare", 6), ("weekend", 6)];
        deployment(SCHEDULED, &plans.map(|(name, slots)| plan(name, slots, "")), &with_drain())
    }

    fn is_done(self, plans: &Plans) -> bool {
        let (Some(active), Some(day)) = (active_plan(plans), plans.get("day")) else {
            return false;
        };
        let day = day.pools.values().map(|pool| pool.parallelism).collect_vec();
        match self {
            Self::Apply(slots) => day == [slots.cast_signed()],
            Self::Override => !active.contains("stage") && plans[active].mappings.len() == 1,
            Self::EndOverride => !active.contains("override"),
            Self::Activate(name) => active == name,
            Self::Rollback => day == [4] || day == [6],
        }
    }
}

#[derive(Clone, Copy, Debug, Hash)]
struct Budget {
    /// How often time may pass with nobody asleep.
    pauses: u32,
    /// How often a run may give way while it could go on. `None` is every order.
    breaks: Option<u32>,
}

const EVERY_ORDER: Budget = Budget { pauses: 0, breaks: None };

#[derive(Clone)]
struct State {
    cluster: Known<Cluster>,
    processes: Vec<Process>,
    left: Budget,
    /// The run that goes on unless there is a break.
    turn: Option<usize>,
}

impl State {
    /// `None` if that takes a break, and there is none left.
    fn after_step(&self, model: &mut Model, index: usize) -> Result<Option<Self>, Fault> {
        let is_break = self.turn.is_some_and(|turn| turn != index);
        if is_break && self.left.breaks == Some(0) {
            return Ok(None);
        }
        let mut next = self.clone();
        next.left.breaks = self.left.breaks.map(|breaks| breaks - u32::from(is_break));
        model.go_on(&mut next.cluster, &mut next.processes[index])?;
        let has_slept = next.cluster.value.seconds > self.cluster.value.seconds;
        let can_go_on = !has_slept && next.processes[index].has_succeeded.is_none();
        next.turn = (can_go_on && self.left.breaks.is_some()).then_some(index);
        Ok(Some(next))
    }
}

struct Search {
    model: Model,
    seen: IndexSet<u64>,
    /// The clusters from which a later run has got through.
    passed: IndexSet<u64>,
    /// What it has read of them.
    read: IndexSet<u64>,
    /// The end of an override, and an `apply`.
    later: [Process; 2],
    /// The runs that have taken a step, in order. `None` is a pause.
    order: Vec<Option<usize>>,
    has_succeeded: Vec<bool>,
}

impl Search {
    /// An `apply` refuses a plan that is not as the record has it.
    fn check_later_run(&mut self, mut cluster: Known<Cluster>) -> Result<(), Fault> {
        if !self.passed.insert(cluster.digest)
            || !self.read.insert(cluster.value.digest_for_apply())
        {
            return Ok(());
        }
        let (mut model, [end_override, apply]) = (self.model.afresh(), self.later.clone());
        if !Run::EndOverride.is_done(cluster.value.metastore.plans()) {
            model.alone(&mut cluster, end_override)?;
        }
        if model.alone(&mut cluster, apply)? { Ok(()) } else { Err("a later run fails".to_owned()) }
    }

    /// Orders that have led to the same state go on alike, and only the first of them is followed.
    fn follow(&mut self, state: &State) -> Result<(), Fault> {
        let processes = state.processes.iter().map(Process::state).collect_vec();
        if !self.seen.insert(digest((state.cluster.digest, &processes, state.left, state.turn))) {
            return Ok(());
        }
        self.check_later_run(state.cluster.clone())?;
        for index in processes.iter().positions(Option::is_some) {
            self.order.push(Some(index));
            if let Some(next) = state.after_step(&mut self.model, index)? {
                self.has_succeeded[index] |= next.processes[index].has_succeeded == Some(true);
                self.follow(&next)?;
            }
            self.order.pop();
        }
        if state.left.pauses > 0 && processes.iter().any(Option::is_some) {
            let mut later = state.cluster.value.clone();
            later.take(&Step::Sleep, 0)?;
            let cluster = self.model.known(later);
            self.order.push(None);
            let left = Budget { pauses: state.left.pauses - 1, ..state.left };
            self.follow(&State { cluster, left, turn: None, ..state.clone() })?;
            self.order.pop();
        }
        Ok(())
    }
}

/// At noon, `day` has gone from four slots to six. Each of the runs must succeed in some order.
fn explore(runs: &[Run], budget: Budget) {
    let mut model = Model::default();
    let mut cluster = model.known(Cluster::empty_at_noon());
    for slots in [4, 6] {
        let apply = model.add(Run::Apply(slots));
        assert_eq!(model.alone(&mut cluster, apply), Ok(true));
    }
    let processes = runs.iter().map(|run| model.add(*run)).collect();
    let mut search = Search {
        later: [Run::EndOverride, Run::Apply(30)].map(|run| model.add(run)),
        model,
        seen: IndexSet::new(),
        passed: IndexSet::new(),
        read: IndexSet::new(),
        order: Vec::new(),
        has_succeeded: vec![false; runs.len()],
    };
    let result = search.follow(&State { cluster, processes, left: budget, turn: None });
    assert_eq!(result, Ok(()), "{runs:?} in the order {:?}", search.order);
    assert!(!search.has_succeeded.contains(&false), "{runs:?}");
    println!("{runs:?}, {budget:?}: {} states", search.seen.len());
}

const SWITCHES: [Run; 3] = [Run::Activate("spare"), Run::Activate("weekend"), Run::Activate("day")];

#[test]
fn every_order_of_two_switches() {
    explore(&SWITCHES[..2], EVERY_ORDER);
}

#[test]
fn every_order_of_an_override_and_an_apply() {
    explore(&[Run::Override, Run::Apply(20)], EVERY_ORDER);
}

#[test]
#[ignore = "tests/hive/matrix runs it"]
fn long_every_order_of_two_runs() {
    let drains = [
        [Run::Apply(20), Run::Activate("night")],
        [Run::Apply(2), Run::Rollback],
        [Run::Activate("night"), Run::Override],
        [Run::Rollback, Run::Override],
    ];
    for runs in drains {
        explore(&runs, EVERY_ORDER);
        explore(&runs, Budget { pauses: 1, breaks: Some(1) });
    }
    for runs in [[Run::Override, Run::Apply(20)], [Run::Apply(20), Run::Apply(9)]] {
        explore(&runs, Budget { pauses: 1, ..EVERY_ORDER });
    }
    explore(&SWITCHES[..2], Budget { pauses: 2, ..EVERY_ORDER });
}

#[test]
#[ignore = "tests/hive/matrix runs it"]
fn long_every_order_of_three_switches() {
    explore(&SWITCHES, EVERY_ORDER);
}

/// All their orders are too many.
#[test]
#[ignore = "tests/hive/matrix runs it"]
fn long_three_runs_that_drain_with_a_break_or_a_pause_anywhere() {
    let all = [Run::Apply(20), Run::Override, Run::Activate("night"), Run::Rollback];
    for runs in all.into_iter().combinations(3) {
        explore(&runs, Budget { pauses: 0, breaks: Some(1) });
        explore(&runs, Budget { pauses: 1, breaks: Some(0) });
    }
}
