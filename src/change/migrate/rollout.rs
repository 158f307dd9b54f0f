//! The order in which whole plans are built, swapped in, activated and retired.

use std::collections::BTreeMap;

use sha2::{Digest as _, Sha256};

use super::edits::{Change, Start, edits};
use super::end_state::EndState;
use super::replay::{Bug, Unreachable, reaches};
use super::{Goal, Step, Strategy, cleanup, storage};
use crate::change::hazard::{self};
use crate::hive::metastore::fresh_plan;
use crate::hive::names::{MAX_NAME, length, normalize, working_copy};
use crate::hive::statement::{Origin, Statement};
use crate::hive::stored::{Plans, Status, StoredPlan, active_plan};

/// The steps, and notes on what they leave alone.
pub(super) fn steps(
    live: &Plans,
    goals: &[Goal<'_>],
    end: &EndState,
    strategy: &Strategy,
) -> Result<(Vec<Step>, Vec<String>), Bug> {
    let digits = strategy.supervised.map_or_else(|| hash(live, goals), Ok)?;
    let mut rollout =
        Rollout { live, end, strategy, digits, owner: String::new(), steps: Vec::new() };
    let markers = rollout.mark_renames();
    rollout.steps.extend(cleanup::drop_working_copies(live, goals, end));
    if strategy.tries_names {
        for goal in goals {
            let scratch = rollout.copy_name(&goal.name);
            rollout.steps.extend(storage::trial(goal, live.get(&goal.name), &scratch));
        }
    }

    // The outgoing plan gives way only once its successor is ready, and is edited only after that.
    let (outgoing, incoming) = (active_plan(live), end.active.as_deref());
    let switches = outgoing != incoming;
    let mut ordered: Vec<&Goal<'_>> = goals.iter().collect();
    ordered.sort_by_key(|goal| {
        (switches && outgoing == Some(&goal.name), incoming == Some(&goal.name), &goal.name)
    });
    let last = ordered.pop_if(|goal| switches && outgoing == Some(&goal.name));
    for goal in ordered {
        rollout.roll_out(goal, live.get(&goal.name).map(|plan| plan.status));
    }
    if let (Some(outgoing), None) = (outgoing, incoming) {
        outgoing.clone_into(&mut rollout.owner);
        rollout.push(Statement::DisableWorkloadManagement).hazards =
            hazard::between(Some((outgoing, &live[outgoing])), None);
    }
    if let Some(goal) = last {
        rollout.roll_out(goal, Some(Status::Enabled));
    }
    let mut steps = rollout.steps;
    steps.extend(cleanup::drop_plans(live, goals, end));
    steps.extend(markers);
    steps.extend(cleanup::drop_old_copies(live, goals, end, strategy.keep_old, &steps));
    Ok((steps, cleanup::notes(live, goals, end, strategy)))
}

/// Two different changes must not share a working copy, or one could swap in the other's work.
fn hash(live: &Plans, goals: &[Goal<'_>]) -> Result<u32, Bug> {
    let wanted: BTreeMap<&String, &StoredPlan> =
        goals.iter().map(|goal| (&goal.name, &goal.plan)).collect();
    let digest = Sha256::digest(
        serde_json::to_vec(&(live, wanted)).map_err(|error| Bug(error.to_string()))?,
    );
    Ok(u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
}

struct Rollout<'a> {
    live: &'a Plans,
    end: &'a EndState,
    strategy: &'a Strategy,
    digits: u32,
    /// The plan that the next steps are about.
    owner: String,
    steps: Vec<Step>,
}

impl Rollout<'_> {
    fn push(&mut self, statement: Statement) -> &mut Step {
        self.steps.push_mut(Step::new(statement, &self.owner))
    }

    fn create(&mut self, name: &str, origin: Origin) -> &mut Step {
        self.push(Statement::CreatePlan { name: name.to_owned(), if_not_exists: false, origin })
    }

    fn copy_name(&self, plan: &str) -> String {
        let mut names = (0..).map(|skip| working_copy(plan, self.digits.wrapping_add(skip)));
        names.find(|name| !self.live.contains_key(name)).unwrap_or_default()
    }

    /// Once the new plan exists, `renamed_from` no longer counts. A marker lets a second `apply`
    /// finish a rename that was cut off. Returns the steps that drop the markers.
    fn mark_renames(&mut self) -> Vec<Step> {
        let mut drops = Vec::new();
        if self.strategy.supervised.is_none() {
            return drops;
        }
        for old in self.end.predecessors.values() {
            let marker = self.copy_name(old);
            if length(&marker) <= MAX_NAME {
                self.owner.clone_from(old);
                let step = self.create(&marker, Origin::Fresh { parallelism: None });
                step.comments.push(
                    "This marks the rename as unfinished, in case the run is cut off.".to_owned(),
                );
                drops.push(cleanup::drop_step(&marker, old));
            }
        }
        drops
    }

    /// `current` is the plan's status at this point of the script.
    fn roll_out(&mut self, goal: &Goal<'_>, current: Option<Status>) {
        self.owner.clone_from(&goal.name);
        let (first, wanted) = (self.steps.len(), self.end.status(goal));
        let reached = match current {
            None => {
                let predecessor = self.end.predecessors.get(&goal.name);
                self.build(&goal.name, goal, predecessor.map(String::as_str));
                Status::Disabled
            }
            Some(current) => self.update(goal, current, wanted),
        };
        self.finish(goal, reached, wanted);
        if let Some((step, description)) = self.steps.get_mut(first).zip(goal.description) {
            step.comments.insert(0, description.to_owned());
        }
    }

    /// Gives a live plan the wanted contents, and returns its status after that.
    fn update(&mut self, goal: &Goal<'_>, mut status: Status, wanted: Status) -> Status {
        let (name, old) = (&goal.name, &self.live[&goal.name]);
        if wanted == Status::Disabled && status != Status::Disabled {
            self.push(Statement::Disable(name.clone()));
            status = Status::Disabled;
        }
        if old.means_the_same(&goal.plan) && !(self.strategy.reload && status == Status::Active) {
            return status;
        }
        if let Some(Ok(changes)) =
            (status == Status::Disabled).then(|| self.changes_from(old, goal))
        {
            self.edit(name, goal, changes);
            return status;
        }
        let copy = self.copy_name(name);
        self.build(&copy, goal, Some(name));
        let mut hazards = Vec::new();
        if status != Status::Disabled {
            self.push(Statement::Enable(copy.clone()))
                .comments
                .push("ENABLE validates the copy; REPLACE would not.".to_owned());
            hazards = hazard::between(Some((name, old)), Some((name, &goal.plan)));
            for hazard in &mut hazards {
                hazard.if_active = status != Status::Active;
            }
        }
        self.push(Statement::Replace { plan: Some(name.clone()), with: copy }).hazards = hazards;
        status
    }

    fn changes_from(&self, old: &StoredPlan, goal: &Goal<'_>) -> Result<Vec<Change>, Unreachable> {
        let is_lost =
            |path: &&String| normalize(path) != **path || path.split('.').any(str::is_empty);
        if let Some(path) = old.pools.keys().find(is_lost) {
            return Err(Unreachable::LostPool(path.clone()));
        }
        let changes = edits(old, &goal.plan, &Start::Live(&goal.former_pools));
        reaches(old, &changes, &goal.plan, self.strategy.server).map(|()| changes)
    }

    /// Creates `name` with the wanted contents, from the live plan `source` if ALTER can get there.
    fn build(&mut self, name: &str, goal: &Goal<'_>, source: Option<&str>) {
        let changes =
            match source.map(|source| (source, self.changes_from(&self.live[source], goal))) {
                Some((source, Ok(changes))) => {
                    self.create(name, Origin::Like(source.to_owned()));
                    changes
                }
                unreachable => {
                    let parallelism = goal.plan.parallelism;
                    let cause = unreachable.and_then(|(_, changes)| changes.err());
                    let step = self.create(name, Origin::Fresh { parallelism });
                    step.comments
                        .extend(cause.map(|cause| format!("The plan is built afresh: {cause}.")));
                    edits(
                        &fresh_plan(parallelism, self.strategy.server.implicit_pool),
                        &goal.plan,
                        &Start::Fresh,
                    )
                }
            };
        self.edit(name, goal, changes);
    }

    fn edit(&mut self, name: &str, goal: &Goal<'_>, changes: Vec<Change>) {
        let mut previous = Vec::new();
        for Change { edit, reason } in changes {
            let comments: Vec<String> =
                goal.description_for(&edit).map(str::to_owned).into_iter().chain(reason).collect();
            let step = self.push(Statement::Edit { plan: name.to_owned(), edit });
            // The names of one mapping share a description.
            if comments != previous {
                step.comments.clone_from(&comments);
            }
            previous = comments;
        }
    }

    fn finish(&mut self, goal: &Goal<'_>, status: Status, wanted: Status) {
        let name = goal.name.clone();
        let mut enable = status == Status::Disabled && wanted != Status::Disabled;
        // ENABLE freezes the plan, so `apply` can check it before it goes live.
        if enable && (wanted == Status::Enabled || self.strategy.supervised.is_some()) {
            self.push(Statement::Enable(name.clone()));
            enable = false;
        }
        if wanted == Status::Active && status != Status::Active {
            let outgoing = active_plan(self.live).map(|outgoing| (outgoing, &self.live[outgoing]));
            self.push(Statement::Activate { name, enable, replace: false }).hazards =
                hazard::between(outgoing, Some((&goal.name, &goal.plan)));
        }
    }
}
