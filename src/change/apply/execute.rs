//! Running a script stage by stage, with a look at the server before each step that could do harm.

use itertools::Itertools as _;

use super::aftermath::aftermath;
use super::dryness::Patience;
use super::instances::{self, Peer};
use super::progress::Progress;
use super::stopped::{Interference, StopCause, Stopped};
use super::wait::{Watch, until_dry};
use crate::change::migrate::{Migration, Script};
use crate::connect::server::{Link, Trouble};
use crate::hive::metastore::Metastore;
use crate::hive::names::{is_copy, stage_plan_of, working_copy, working_copy_of};
use crate::hive::statement::{Origin, Statement};
use crate::hive::stored::{Plans, active_plan, is_same};

/// The HiveServer2 instances of one cluster.
pub(crate) struct Servers<'a> {
    /// The one that runs the change.
    pub link: &'a mut dyn Link,
    pub peers: Vec<Peer<'a>>,
    pub watch: &'a mut dyn Watch,
    pub patience: Patience,
}

/// Runs the script, and confirms that it has had its effect.
pub(crate) fn execute(
    servers: &mut Servers<'_>,
    script: &Script,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<(), Box<Stopped>> {
    let migration = &script.migration;
    let preamble = script.preamble().into_iter().flat_map(|section| section.statements).collect();
    let model = Metastore::new(migration.before.clone(), script.strategy.server);
    let mut run = Supervisor { servers, script, preamble, model, done: 0, progress };
    let Err(cause) = run.all_stages() else { return Ok(()) };
    let may_ask = match &cause {
        StopCause::Statement(error) => matches!(error.trouble, Trouble::Refused | Trouble::Lost),
        StopCause::Dump(_) => false,
        StopCause::Interference(_) | StopCause::Wait(_) | StopCause::Unreached(_) => true,
    };
    let seen = may_ask.then(|| run.servers.link.plans().ok()).flatten();
    let next = migration.steps.get(run.done);
    Err(Box::new(Stopped {
        cause,
        done: run.done,
        total: migration.steps.len(),
        next: next.map(|step| step.sql().to_owned()).unwrap_or_default(),
        comments: next.map(|step| step.comments.clone()).unwrap_or_default(),
        state: aftermath(migration, seen.as_ref().unwrap_or(run.model.plans())),
        is_seen: seen.is_some(),
    }))
}

struct Supervisor<'a, 's> {
    servers: &'a mut Servers<'s>,
    script: &'a Script,
    preamble: Vec<String>,
    /// It follows the statements that are known to have run.
    model: Metastore,
    done: usize,
    progress: &'a mut dyn FnMut(Progress<'_>),
}

impl Supervisor<'_, '_> {
    fn all_stages(&mut self) -> Result<(), StopCause> {
        let parts = self.script.parts();
        if parts.len() > 1 {
            // An instance that cannot load a stage would go on filling the pools that are to drain.
            let before = &self.script.migration.before;
            self.on_peers(|peer, _| peer.sees(before).map(drop))?;
        }
        for (index, (migration, waits)) in parts.iter().enumerate() {
            if parts.len() > 1 {
                (self.progress)(Progress::Stage { number: index + 1, total: parts.len() });
            }
            self.everywhere(migration, index == 0)?;
            if !waits.is_empty() {
                let Servers { link, peers, watch, patience } = self.servers;
                link.rest();
                for peer in peers {
                    peer.link.rest();
                }
                until_dry(waits, *watch, *patience, self.progress).map_err(StopCause::Wait)?;
                // The counts say nothing if another plan has sent queries to those pools meanwhile.
                self.confirm(None, &Vec::from_iter(active_plan(&migration.after)))?;
            }
        }
        Ok(())
    }

    /// A working copy stays on the server until every instance has loaded the change. So after a crash
    /// `diff` shows a difference, and the next run has all of them load the plan.
    fn everywhere(&mut self, migration: &Migration, is_first: bool) -> Result<(), StopCause> {
        let (outgoing, incoming) = (active_plan(&migration.before), active_plan(&migration.after));
        let is_unfinished = migration.before.keys().any(|name| working_copy_of(name).is_some());
        let must_load = outgoing != incoming
            || !is_same(migration.active_before(), migration.active_after())
            || self.script.options.reload
            || is_first && is_unfinished;
        if self.servers.peers.is_empty() || !must_load {
            return self.statements(migration);
        }
        let owner = incoming.or(outgoing).map(|name| stage_plan_of(name).unwrap_or(name));
        let owner = owner.filter(|name| self.script.declares(name)).or(self.script.any_declared());
        let free_name = || working_copy(owner.unwrap_or_default(), fastrand::u32(..));
        let marker = free_name();
        let create = instances::create(&marker, Origin::Fresh { parallelism: None });
        instances::run(self.servers.link, &self.preamble, [create]).map_err(StopCause::Dump)?;
        self.statements(migration)?;
        let (preamble, script) = (self.preamble.clone(), self.script);
        self.on_peers(|peer, progress| {
            peer.load(&migration.after, &free_name(), &preamble, script)?;
            progress(Progress::Loaded { instance: &peer.name });
            Ok(())
        })?;
        instances::run(self.servers.link, &self.preamble, [instances::drop_plan(&marker)])
            .map_err(StopCause::Dump)
    }

    /// Tries every one, even after a failure.
    fn on_peers(
        &mut self,
        job: impl Fn(&mut Peer<'_>, &mut dyn FnMut(Progress<'_>)) -> Result<(), instances::NotLoaded>,
    ) -> Result<(), StopCause> {
        let results =
            self.servers.peers.iter_mut().map(|peer| (job(peer, self.progress), &peer.name));
        let failed = results.filter_map(|(result, name)| Some((name.clone(), result.err()?)));
        let failed = failed.collect_vec();
        if failed.is_empty() { Ok(()) } else { Err(StopCause::Unreached(failed)) }
    }

    fn statements(&mut self, migration: &Migration) -> Result<(), StopCause> {
        let total = self.script.migration.steps.len();
        let batches = migration.steps.chunk_by(|_, next| at_stake(&next.statement).is_none());
        for (index, batch) in batches.enumerate() {
            // A copy is made from whatever is live by then, which another run may have changed.
            if let Some(names) =
                at_stake(&batch[0].statement).filter(|_| index > 0 || self.done > 0)
            {
                self.confirm(None, &names)?;
            }
            let (statements, mut steps) =
                (batch.iter().map(|step| step.sql().to_owned()).collect_vec(), batch.iter());
            let mut follow = || {
                let Some(step) = steps.next() else { return };
                // The script has been replayed already, so the model takes each step.
                drop(self.model.apply(&step.statement));
                self.done += 1;
                (self.progress)(Progress::Ran { step, number: self.done, total });
            };
            self.servers
                .link
                .run(&self.preamble, &statements, &mut follow)
                .map_err(StopCause::Statement)?;
        }
        let touched = migration.steps.iter().map(|step| step.plan.as_str());
        self.confirm(
            Some(&migration.after),
            &touched.filter(|name| !is_copy(name)).dedup().collect_vec(),
        )
    }

    /// With no `expected`, the plans must be as the model has them.
    fn confirm(&mut self, expected: Option<&Plans>, names: &[&str]) -> Result<(), StopCause> {
        let found = self.servers.link.plans().map_err(StopCause::Dump)?;
        compare(&found, expected.unwrap_or(self.model.plans()), names)
            .map_err(StopCause::Interference)
    }
}

/// For a statement that can change what runs or lose a plan, the plans that must be as expected.
fn at_stake(statement: &Statement) -> Option<Vec<&str>> {
    match statement {
        Statement::Replace { plan, with } => {
            Some(plan.iter().chain([with]).map(String::as_str).collect())
        }
        Statement::Activate { name, .. } => Some(vec![name]),
        Statement::DropPlan { name, .. } if !is_copy(name) => Some(vec![name]),
        Statement::DisableWorkloadManagement => Some(Vec::new()),
        _ => None,
    }
}

fn compare(found: &Plans, expected: &Plans, names: &[&str]) -> Result<(), Interference> {
    if active_plan(found) != active_plan(expected) {
        let [found, expected] =
            [found, expected].map(|plans| active_plan(plans).map(str::to_owned));
        return Err(Interference::OtherActive { found, expected });
    }
    let changed = names.iter().find(|name| !is_same(found.get(**name), expected.get(**name)));
    changed.map_or(Ok(()), |name| Err(Interference::Changed((*name).to_owned())))
}
