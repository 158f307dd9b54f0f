//! The product's own runs, one step at a time.
//!
//! A run is a function of what it has been told. So its next step is found by telling it all that again, and is
//! remembered for each other order in which it is told the same.

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use indexmap::IndexMap;

use super::Run;
use super::cluster::{Answer, Cluster, Fault, Step, digest};
use crate::connect::clock::{Clock, Interrupted};
use crate::jobs::Runner;
use crate::{Approvals, Deployment, Dump, Instances, Server, ServerError, Source};

pub(super) struct Digested<T> {
    pub digest: u64,
    pub value: T,
}

pub(super) type Known<T> = Rc<Digested<T>>;

type Outcome = (Known<Cluster>, Known<Answer>);

/// Equal values share their memory.
fn intern<T: Hash>(all: &mut IndexMap<u64, Known<T>>, value: T) -> Known<T> {
    let key = digest(&value);
    all.entry(key).or_insert_with(|| Rc::new(Digested { digest: key, value })).clone()
}

/// One step that a run has taken, after all of `earlier`.
struct Taken {
    earlier: Option<Rc<Taken>>,
    /// The time just before it.
    seconds: u64,
    step: Known<Step>,
    answer: Known<Answer>,
}

#[derive(Clone, Default)]
pub(super) struct Process {
    /// Which of the model's runs it is.
    run: usize,
    last: Option<Rc<Taken>>,
    /// A digest of each answer and each time that it has been told.
    told: u64,
    /// That of the view which it has created.
    number: usize,
    /// The plans are what it is to make of them, as it has last seen or left them.
    is_done: bool,
    /// Once it has ended.
    pub has_succeeded: Option<bool>,
}

impl Process {
    /// All that its further steps depend on.
    pub(super) fn state(&self) -> Option<(u64, usize, bool)> {
        self.has_succeeded.is_none().then_some((self.told, self.number, self.is_done))
    }
}

#[derive(Default)]
pub(super) struct Model {
    runs: Vec<(Run, Rc<Deployment>)>,
    /// By what a run has been told, and by the time if it looks at its clock first.
    next_steps: IndexMap<(u64, Option<u64>), Known<Step>>,
    /// By the cluster, the step and the run's number.
    outcomes: IndexMap<(u64, u64, usize), Outcome>,
    clusters: IndexMap<u64, Known<Cluster>>,
    steps: IndexMap<u64, Known<Step>>,
    answers: IndexMap<u64, Known<Answer>>,
}

impl Model {
    pub(super) fn add(&mut self, run: Run) -> Process {
        let index = self.runs.len();
        self.runs.push((run, Rc::new(run.files())));
        Process { run: index, told: digest(index), ..Process::default() }
    }

    /// The same runs, with nothing remembered.
    pub(super) fn afresh(&self) -> Self {
        Self { runs: self.runs.clone(), ..Self::default() }
    }

    pub(super) fn known(&mut self, cluster: Cluster) -> Known<Cluster> {
        intern(&mut self.clusters, cluster)
    }

    /// The run looks at its clock if it wants to, and the server does its next step. It has yet to read the answer.
    pub(super) fn go_on(
        &mut self,
        cluster: &mut Known<Cluster>,
        process: &mut Process,
    ) -> Result<(), Fault> {
        let remembered = [None, Some(cluster.value.seconds)]
            .into_iter()
            .find_map(|time| Some((self.next_steps.get(&(process.told, time))?.clone(), time)));
        let Some((step, time)) = remembered else {
            self.learn(cluster.clone(), process.clone());
            return self.go_on(cluster, process);
        };
        self.take(cluster, process, step, time);
        if process.has_succeeded == Some(true) && !process.is_done {
            return Err(format!("{:?} is reported done, and is not", self.runs[process.run].0));
        }
        cluster.value.fault.clone().map_or(Ok(()), Err)
    }

    /// Whether it reports success.
    pub(super) fn alone(
        &mut self,
        cluster: &mut Known<Cluster>,
        mut process: Process,
    ) -> Result<bool, Fault> {
        while process.has_succeeded.is_none() {
            self.go_on(cluster, &mut process)?;
        }
        Ok(process.has_succeeded == Some(true))
    }

    fn take(
        &mut self,
        cluster: &mut Known<Cluster>,
        process: &mut Process,
        step: Known<Step>,
        time: Option<u64>,
    ) {
        let seconds = cluster.value.seconds;
        let outcome = self
            .outcomes
            .entry((cluster.digest, step.digest, process.number))
            .or_insert_with(|| {
                let mut after = cluster.value.clone();
                let answer = after.take(&step.value, process.number);
                (intern(&mut self.clusters, after), intern(&mut self.answers, answer))
            });
        let answer = outcome.1.clone();
        *cluster = outcome.0.clone();
        match &step.value {
            Step::OnRecord(sql) if sql.starts_with("CREATE VIEW") && answer.value.is_ok() => {
                process.number = cluster.value.views.all.len();
            }
            Step::Dump | Step::Change(_) if answer.value.is_ok() => {
                process.is_done = self.runs[process.run].0.is_done(cluster.value.metastore.plans());
            }
            Step::End { has_succeeded } => process.has_succeeded = Some(*has_succeeded),
            _ => {}
        }
        process.told = digest((process.told, time, answer.digest));
        process.last = Some(Rc::new(Taken { earlier: process.last.take(), seconds, step, answer }));
    }

    /// Starts the run again, and then lets it go on alone to its end.
    fn learn(&mut self, cluster: Known<Cluster>, process: Process) {
        let (run, files) = self.runs[process.run].clone();
        // The names of its working copies.
        fastrand::seed(digest((process.run, format!("{run:?}"))));
        let past = std::iter::successors(process.last.clone(), |taken| taken.earlier.clone());
        let past = past.collect();
        let replay = Replay { model: self, cluster, process, past, has_read_clock: false };
        let machine = &Machine(RefCell::new(replay));
        let approvals =
            Approvals { drain_wait: Some(Duration::from_secs(1)), ..Approvals::default() };
        let mut instances = Instances::new(machine);
        let runner = Runner::new(&files, &mut instances, &approvals, &|_| {});
        let has_succeeded = Runner { clock: machine, ..runner }.run(&run.request()).is_ok();
        drop(machine.step(Step::End { has_succeeded }));
    }
}

struct Replay<'m> {
    model: &'m mut Model,
    cluster: Known<Cluster>,
    process: Process,
    /// What it has yet to be told again, the latest first.
    past: Vec<Rc<Taken>>,
    has_read_clock: bool,
}

struct Machine<'m>(RefCell<Replay<'m>>);

impl Machine<'_> {
    fn step(&self, step: Step) -> Result<String, ServerError> {
        let Replay { model, cluster, process, past, has_read_clock } = &mut *self.0.borrow_mut();
        let time = std::mem::take(has_read_clock).then_some(cluster.value.seconds);
        let taken = if let Some(taken) = past.pop() {
            assert_eq!(digest(&step), taken.step.digest, "told the same, it sends {step:?}");
            taken
        } else {
            let step = intern(&mut model.steps, step);
            model.next_steps.insert((process.told, time), step.clone());
            model.take(cluster, process, step, time);
            process.last.clone().unwrap()
        };
        taken.answer.value.clone().map_err(ServerError::refused)
    }
}

impl Server for &Machine<'_> {
    fn dump(&mut self, _: Option<&str>) -> Result<Dump, ServerError> {
        Ok(Dump::parse(&Source::new("dump", &self.step(Step::Dump)?)).unwrap())
    }

    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError> {
        for sql in statements {
            self.step(Step::Change(sql.clone()))?;
            done();
        }
        Ok(())
    }

    fn on_record(&mut self, statements: &[String]) -> Option<Result<String, ServerError>> {
        // No other run can tell when these are asked.
        let is_seen = |sql: &&String| !sql.starts_with("SET ") && !sql.starts_with("DESCRIBE");
        let answers = statements.iter().filter(is_seen);
        Some(answers.map(|sql| self.step(Step::OnRecord(sql.clone()))).collect())
    }
}

impl Clock for Machine<'_> {
    /// Each machine's own clock is hours off.
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_hours(7 * self.0.borrow().process.run as u64)
    }

    fn elapsed(&self) -> Duration {
        let mut replay = self.0.borrow_mut();
        replay.has_read_clock = true;
        Duration::from_secs(
            replay.past.last().map_or(replay.cluster.value.seconds, |own| own.seconds),
        )
    }

    fn sleep(&self, _: Duration) -> Result<(), Interrupted> {
        drop(self.step(Step::Sleep));
        Ok(())
    }
}
