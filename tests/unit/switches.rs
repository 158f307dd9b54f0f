//! A switch that falls due while another run has the lock, on a clock of the test's own.

use std::cell::{Cell, RefCell};
use std::time::{Duration, SystemTime};

use crate::connect::clock::{Clock, Interrupted};
use crate::hive::dump::write_dump;
use crate::hive::metastore::{Metastore, ServerTraits};
use crate::hive::stored::{Plans, active_plan};
use crate::hive::version::{Target, Version};
use crate::jobs::{Change, Message};
use crate::{
    Approvals, Deployment, Dump, Error, ErrorKind, Instances, Memory, Options, Server, ServerError,
    Source, Workspace,
};

const PROJECT: &str = "environments: {prod: {plans: plans, schedule: \
    {timezone: UTC, default: night, rules: [{plan: day, hours: '07:00-19:00'}]}}}";

fn deployment(day_slots: u32, night_slots: u32, options: &Options) -> Deployment {
    let plan = |name: &str, slots: u32| {
        let text = format!(
            "name: {name}\ndefault_pool: a\npools: {{a: {{fraction: 1, parallelism: {slots}}}}}"
        );
        Source::new(format!("plans/{name}.yaml"), &text)
    };
    let all =
        [Source::new("hiveplan.yaml", PROJECT), plan("day", day_slots), plan("night", night_slots)];
    let files: Memory = all.into_iter().collect();
    let workspace = Workspace::new(&files);
    workspace.deployment(&workspace.one_scope(&[], None).unwrap(), options).unwrap()
}

#[derive(Clone, Copy)]
enum Job {
    Apply,
    ActivateDue,
}

/// A server on which each statement takes a second, and its clock.
struct World {
    metastore: RefCell<Metastore>,
    since_midnight: Cell<Duration>,
    results: RefCell<Vec<String>>,
    folder: tempfile::TempDir,
    /// What cron does at 19:00.
    scheduled: Cell<Option<Deployment>>,
}

impl Server for &World {
    fn dump(&mut self, _: Option<&str>) -> Result<Dump, ServerError> {
        let text = write_dump(
            &[("default".to_owned(), self.metastore.borrow().plans().clone())].into(),
            Target::Only(Version::Hive3),
        );
        Ok(Dump::parse(&Source::new("dump", &text)).unwrap())
    }

    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError> {
        for sql in statements {
            let statement = crate::hive::hiveql::parse(sql, Target::Both).unwrap();
            self.metastore.borrow_mut().apply(&statement).unwrap();
            self.pass(Duration::from_secs(1));
            done();
        }
        Ok(())
    }
}

impl Clock for World {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.elapsed()
    }

    fn elapsed(&self) -> Duration {
        self.since_midnight.get()
    }

    fn sleep(&self, time: Duration) -> Result<(), Interrupted> {
        self.pass(time);
        Ok(())
    }
}

impl World {
    /// `day` has 8 slots and is active, `night` has these, and it is a second before 19:00.
    fn new(night_slots: u32) -> Self {
        let server = ServerTraits {
            target: Target::Only(Version::Hive3),
            implicit_pool: true,
            has_backports: false,
        };
        let world = Self {
            metastore: RefCell::new(Metastore::new(Plans::new(), server)),
            since_midnight: Cell::new(Duration::from_hours(12)),
            results: RefCell::default(),
            folder: tempfile::tempdir().unwrap(),
            scheduled: Cell::new(None),
        };
        let plans = deployment(8, night_slots, &Options::default());
        world.change(&plans, &[], Job::Apply).unwrap();
        world.results.take();
        world.since_midnight.set(Duration::from_secs(19 * 3600 - 1));
        world.scheduled.set(Some(plans));
        world
    }

    fn pass(&self, time: Duration) {
        self.since_midnight.set(self.elapsed() + time);
        if self.elapsed() >= Duration::from_hours(19)
            && let Some(plans) = self.scheduled.take()
        {
            self.change(&plans, &[], Job::ActivateDue).unwrap();
        }
    }

    fn change(&self, deployment: &Deployment, allow: &[&str], job: Job) -> Result<(), Error> {
        let approvals = &Approvals {
            allow: allow.iter().map(|pattern| pattern.parse().unwrap()).collect(),
            drain_wait: Some(Duration::from_mins(1)),
            save_to: Some(self.folder.path().to_owned()),
            ..Approvals::default()
        };
        let tell = &|message: Message<'_>| {
            if let Message::Result(line) = message {
                self.results.borrow_mut().push(line.to_owned());
            }
        };
        let instances = &mut Instances::new(self);
        let mut change = Change { deployment, instances, approvals, clock: self, tell };
        match job {
            Job::Apply => change.apply().map(drop),
            Job::ActivateDue => change.activate_due(),
        }
    }

    fn active(&self) -> String {
        active_plan(self.metastore.borrow().plans()).unwrap().to_owned()
    }
}

#[test]
fn a_drain_makes_the_switch_that_has_fallen_due_meanwhile() {
    let world = World::new(2);
    let plans = deployment(4, 2, &Options { drain: true, ..Options::default() });
    world.change(&plans, &[], Job::Apply).unwrap();
    assert_eq!(world.active(), "night");
    let results = world.results.take();
    assert!(results[0].starts_with("Another run is switching"), "{results:?}");
    assert_eq!(results[1], "`night` is now active.");
    assert!(results.len() == 3 && results[2].ends_with("the server now matches the plans."));
}

#[test]
fn a_plain_apply_makes_a_harmless_switch() {
    let world = World::new(20);
    world.change(&deployment(9, 20, &Options::default()), &[], Job::Apply).unwrap();
    assert_eq!(world.active(), "night");
}

#[test]
fn a_switch_that_would_kill_is_not_covered_by_the_approvals_of_the_change() {
    let world = World::new(2);
    let plans = deployment(4, 2, &Options::default());
    let error = world.change(&plans, &["kills-queries"], Job::Apply).unwrap_err();
    assert_eq!((error.kind(), world.active().as_str()), (ErrorKind::Refused, "day"));
    assert!(error.to_string().contains("`night` has become due meanwhile"));
    assert!(!world.results.take().concat().contains("matches"));
}

#[test]
fn a_scheduled_run_that_outlasts_its_plan_switches_again() {
    let world = World::new(2);
    let plans = deployment(8, 2, &Options { drain: true, ..Options::default() });
    world.scheduled.take();
    world.since_midnight.set(Duration::from_secs((24 + 7) * 3600 - 1));
    world.change(&plans, &[], Job::ActivateDue).unwrap();
    assert_eq!(world.results.take(), ["`night` is now active.", "`day` is now active."]);
}
