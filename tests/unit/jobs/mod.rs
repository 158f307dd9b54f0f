//! The jobs that change a cluster, from start to end, on a model of a cluster and a clock of the test's own.

mod activate;
mod apply;
mod commits;
mod decisions;
mod drain;
mod lock;
mod orders;
mod overrides;
mod preconditions;
mod record;
mod rollback;
mod stored;
mod switches;
mod views;

use std::cell::{Cell, RefCell};
use std::time::{Duration, SystemTime};

use views::Views;

use crate::connect::clock::{Clock, Interrupted};
use crate::connect::server::Trouble;
use crate::hive::dump::write_dump;
use crate::hive::metastore::{Metastore, ServerTraits};
use crate::hive::stored::{Plans, active_plan};
use crate::hive::version::{Target, Version};
use crate::jobs::Runner;
use crate::{
    Approvals, Deployment, Dump, Error, Event, Instances, Memory, Options, OverrideEnd, Request,
    Server, ServerError, Source, Workspace,
};

const UNSCHEDULED: &str = "environments: {prod: {plans: plans}}";
const SCHEDULED: &str = "environments: {prod: {plans: plans, schedule: \
    {timezone: UTC, default: night, rules: [{plan: day, hours: '07:00-19:00'}]}}}";

/// A plan with one pool, `a`.
fn plan(name: &str, slots: u32, more_keys: &str) -> Source {
    let text = format!(
        "name: {name}\ndefault_pool: a\npools: {{a: {{fraction: 1, parallelism: {slots}}}}}\n{more_keys}"
    );
    Source::new(format!("plans/{name}.yaml"), &text)
}

fn deployment(project: &str, plans: &[Source], options: &Options) -> Deployment {
    let project = Source::new("hiveplan.yaml", project);
    let files: Memory = plans.iter().cloned().chain([project]).collect();
    let workspace = Workspace::new(&files);
    workspace.deployment(&workspace.one_scope(&[], None).unwrap(), options).unwrap()
}

fn files(plans: &[Source]) -> Deployment {
    deployment(UNSCHEDULED, plans, &Options::default())
}

fn with_drain() -> Options {
    Options { drain: true, ..Options::default() }
}

fn empty_metastore() -> Metastore {
    let target = Target::Only(Version::Hive3);
    Metastore::new(Plans::new(), ServerTraits { target, implicit_pool: true, has_backports: false })
}

fn dump_text(plans: Plans) -> String {
    write_dump(&[("default".to_owned(), plans)].into(), Target::Only(Version::Hive3))
}

fn dump_of(plans: Plans) -> Dump {
    Dump::parse(&Source::new("dump", &dump_text(plans))).unwrap()
}

#[derive(Clone, Copy)]
enum Job {
    Apply,
    Activate(&'static str),
    ActivateDue,
    /// For two hours, with each as `--set` or `--map` takes it.
    Override(&'static [&'static str]),
    EndOverride,
    RollbackOf(&'static str),
    Ask(fn() -> Request),
    /// Of the newest `apply`, with this hiveplan.yaml and no plan file.
    Rollback {
        project: &'static str,
        drain: bool,
    },
}

/// The pools of one instance: path, running queries and slots.
type Counts = Vec<(String, i32, i32)>;

/// A cluster on which each statement takes a second, and its clock.
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
struct World {
    metastore: RefCell<Metastore>,
    views: RefCell<Views>,
    since_midnight: Cell<Duration>,
    saves_runs: bool,
    is_dry: bool,
    reason: Option<&'static str>,
    /// As a program's own `Server` does not.
    keeps_record: bool,
    /// Its URL leads to several servers.
    is_balanced: bool,
    /// Another run takes the lock during the next dump.
    has_rival: Cell<bool>,
    /// No statement gets an answer in time.
    times_out: Cell<bool>,
    /// How often a run has said that it had nothing to do.
    idle_runs: Cell<usize>,
    folder: tempfile::TempDir,
    /// The first runs the change.
    instances: Vec<&'static str>,
    /// This instance does not answer.
    down: Cell<Option<&'static str>>,
    /// What `/jmx` says, given the pools of the active plan with no query in them.
    metrics: Option<fn(Counts) -> Counts>,
    drain_wait: Option<Duration>,
    /// The answers to `SET key`.
    settings: Vec<(&'static str, &'static str)>,
    /// No instance answers once so many statements have run.
    statements_left: Cell<Option<usize>>,
    /// After a statement with the first text, somebody else runs the second.
    meddler: Cell<Option<(&'static str, &'static str)>>,
    /// What cron does at 19:00.
    scheduled: Cell<Option<Deployment>>,
    /// Each dump and statement, as `instance: what`.
    asked: RefCell<Vec<String>>,
    results: RefCell<Vec<String>>,
    /// All but the results.
    told: RefCell<Vec<String>>,
}

struct Session<'a>(&'a World, &'static str);

impl Session<'_> {
    fn reach(&self) -> Result<(), ServerError> {
        let Self(world, name) = *self;
        if world.down.get() == Some(name) || world.statements_left.get() == Some(0) {
            return Err(ServerError::lost("no route to host"));
        }
        Ok(())
    }

    fn ask(&self, what: &str) -> Result<(), ServerError> {
        let Self(world, name) = *self;
        self.reach()?;
        world.asked.borrow_mut().push(format!("{name}: {what}"));
        Ok(())
    }
}

impl Server for Session<'_> {
    fn dump(&mut self, _: Option<&str>) -> Result<Dump, ServerError> {
        self.ask("dump")?;
        if self.0.has_rival.take() {
            let views = &mut self.0.views.borrow_mut().all;
            views.insert(format!("run_{:06}", views.len() + 1), views["run_000001"].clone());
        }
        Ok(self.0.dump())
    }

    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError> {
        let world = self.0;
        if world.times_out.get() {
            return Err(ServerError { trouble: Trouble::TimedOut, cause: "no answer".into() });
        }
        for sql in statements {
            self.ask(sql)?;
            world.by_hand(sql);
            world.statements_left.set(world.statements_left.get().map(|left| left - 1));
            if let Some((after, own)) = world.meddler.get()
                && sql.contains(after)
            {
                world.meddler.take();
                world.by_hand(own);
            }
            world.pass(Duration::from_secs(1));
            done();
        }
        Ok(())
    }

    fn on_record(&mut self, statements: &[String]) -> Option<Result<String, ServerError>> {
        let answer = |sql: &String| match sql.as_str() {
            "SHOW RESOURCE PLANS" => {
                Ok(self.0.plans().into_keys().map(|name| name + "\tENABLED\n").collect())
            }
            _ => self.0.views.borrow_mut().answer(sql, self.0.elapsed().as_secs()),
        };
        self.0
            .keeps_record
            .then(|| self.reach().and_then(|()| statements.iter().map(answer).collect()))
    }

    fn leads_to_several(&mut self) -> Result<bool, ServerError> {
        Ok(self.0.is_balanced)
    }

    fn metrics(&mut self) -> Option<Result<String, ServerError>> {
        let plans = self.0.plans();
        let pools = active_plan(&plans).into_iter().flat_map(|name| &plans[name].pools);
        let idle = pools.map(|(path, pool)| (path.clone(), 0, pool.parallelism)).collect();
        let mut beans = Vec::new();
        for (path, running, slots) in self.0.metrics?(idle) {
            for (gauge, value) in [("numRunningQueries", running), ("numParallelQueries", slots)] {
                let name = format!("metrics:name=WM_{path}_{gauge}");
                beans.push(serde_json::json!({"name": name, "Value": value}));
            }
        }
        Some(Ok(serde_json::json!({"beans": beans}).to_string()))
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
    /// One instance with no metrics and no record, at noon.
    fn holding(deployment: &Deployment) -> Self {
        let mut world = Self {
            metastore: RefCell::new(empty_metastore()),
            views: RefCell::default(),
            saves_runs: true,
            is_dry: false,
            reason: None,
            keeps_record: true,
            is_balanced: false,
            has_rival: Cell::new(false),
            times_out: Cell::new(false),
            idle_runs: Cell::new(0),
            since_midnight: Cell::new(Duration::from_hours(12)),
            folder: tempfile::tempdir().unwrap(),
            instances: vec!["first"],
            down: Cell::new(None),
            metrics: None,
            drain_wait: Some(Duration::from_mins(1)),
            settings: Vec::new(),
            statements_left: Cell::new(None),
            meddler: Cell::new(None),
            scheduled: Cell::new(None),
            asked: RefCell::default(),
            results: RefCell::default(),
            told: RefCell::default(),
        };
        world.change(deployment, &[], Job::Apply).unwrap();
        world.folder = tempfile::tempdir().unwrap();
        world.views.take();
        world.forget();
        world
    }

    fn with_second_instance(self) -> Self {
        Self { instances: vec!["first", "second"], ..self }
    }

    fn forget(&self) {
        for lines in [&self.asked, &self.results, &self.told] {
            lines.take();
        }
    }

    fn by_hand(&self, script: &str) {
        for sql in script.split("; ") {
            let statement = crate::hive::hiveql::parse(sql, Target::Both).unwrap();
            self.metastore.borrow_mut().apply(&statement).unwrap();
        }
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
            drain_wait: self.drain_wait,
            save_to: self.saves_runs.then(|| self.folder.path().to_owned()),
            dry_run: self.is_dry,
            reason: self.reason.map(str::to_owned),
            ..Approvals::default()
        };
        let tell = &|event: Event<'_>| match event {
            Event::Result(line) | Event::Idle(line) => {
                self.results.borrow_mut().push(line.to_owned());
                self.idle_runs.update(|runs| runs + usize::from(matches!(event, Event::Idle(_))));
            }
            Event::Note(line) => self.told.borrow_mut().push(format!("note: {line}")),
            Event::Warning(line) => self.told.borrow_mut().push(format!("warning: {line}")),
            Event::Findings(_) | Event::Diff(_) | Event::WillChange => {}
            _ => self.told.borrow_mut().push(event.to_string()),
        };
        let mut instances = Instances::new(Session(self, self.instances[0]));
        for name in &self.instances[1..] {
            instances = instances.with(name, Session(self, name));
        }
        let without_plans = |project: &str, drain: bool| {
            let files: Memory = [Source::new("hiveplan.yaml", project)].into_iter().collect();
            let scope = Workspace::new(&files).environment_alone(None).unwrap();
            Deployment::without_plans(scope, &Options { drain, ..Options::default() })
        };
        let (request, own) = match job {
            Job::Apply => (Request::Apply, None),
            Job::Activate(name) => (Request::Activate(name.to_owned()), None),
            Job::ActivateDue => (Request::Due, None),
            Job::Override(texts) => {
                let changes = texts.iter().map(|text| text.parse().unwrap()).collect();
                (
                    Request::Override { changes, end: OverrideEnd::After(Duration::from_hours(2)) },
                    None,
                )
            }
            Job::EndOverride => (Request::EndOverride, None),
            Job::Ask(request) => (request(), None),
            Job::Rollback { project, drain } => {
                (Request::Rollback(None), Some(without_plans(project, drain)))
            }
            Job::RollbackOf(run) => {
                (Request::Rollback(Some(run.to_owned())), Some(without_plans(UNSCHEDULED, true)))
            }
        };
        let runner =
            Runner::new(own.as_ref().unwrap_or(deployment), &mut instances, approvals, tell);
        Runner { clock: self, ..runner }.run(&request).map(drop)
    }

    /// Runs the job, and loses the connection after so many statements. False if it has fewer.
    fn is_cut_off(&self, after: usize, deployment: &Deployment, allow: &[&str], job: Job) -> bool {
        self.statements_left.set(Some(after));
        let result = self.change(deployment, allow, job);
        let is_cut_off = self.statements_left.take() == Some(0);
        assert!(is_cut_off || result.is_ok(), "{result:?}");
        is_cut_off
    }

    /// Without Hive's `_old_` copies.
    fn declared(&self) -> Plans {
        self.plans().into_iter().filter(|(name, _)| !name.contains("_old_")).collect()
    }

    /// The message of a job that must fail with no statement run.
    #[track_caller]
    fn refusal(&self, deployment: &Deployment, allow: &[&str], job: Job) -> String {
        self.forget();
        let error = self.change(deployment, allow, job).unwrap_err();
        assert_eq!(self.statements(), [""; 0]);
        error.to_string()
    }

    fn plans(&self) -> Plans {
        self.metastore.borrow().plans().clone()
    }

    fn dump(&self) -> Dump {
        let mut dump = dump_of(self.plans());
        for (key, value) in &self.settings {
            dump.settings.insert((*key).to_owned(), Some((*value).to_owned()));
        }
        dump
    }

    fn active(&self) -> String {
        active_plan(&self.plans()).unwrap().to_owned()
    }

    fn statements(&self) -> Vec<String> {
        self.asked.borrow().iter().filter(|line| !line.ends_with(": dump")).cloned().collect()
    }

    fn lines_with(&self, text: &str) -> Vec<String> {
        self.told.borrow().iter().filter(|line| line.contains(text)).cloned().collect()
    }
}
