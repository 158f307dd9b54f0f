//! The order in which pools can be created, moved and dropped.
//!
//! Each pool has one task. A task runs once nothing holds it up, and what does is run first. Where
//! tasks hold each other up, or DROP POOL would match a pool that stays, one pool is parked under
//! a spare name, at the cost of one statement.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::identity::Identity;
use crate::hive::names::parent;
use crate::hive::stored::{StoredPlan, with_prefix};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Task<'a> {
    /// Bring a wanted pool, named by its wanted path, to that path.
    Place(&'a str),
    /// Drop a pool, named by its live path.
    Drop(&'a str),
}

#[derive(Debug)]
pub(super) enum Milestone<'a> {
    /// `from` is where the pool is at this point, unless it is new. It may be in place already.
    Place {
        path: &'a str,
        from: Option<String>,
    },
    Park {
        from: String,
        to: String,
        clash: String,
    },
    Drop {
        live: &'a str,
        at: String,
    },
}

/// `successors` has, for each pool to drop, the wanted pools that take over its mappings and default.
pub(super) fn order<'a>(
    live: &'a StoredPlan,
    wanted: &'a StoredPlan,
    identity: &Identity<'a>,
    successors: BTreeMap<&'a str, Vec<&'a str>>,
) -> Vec<Milestone<'a>> {
    let task_of = |path: &'a String| identity.wanted(path).map_or(Task::Drop(path), Task::Place);
    let mut tree = Tree {
        wanted,
        successors,
        occupants: live.pools.keys().map(|path| (path.clone(), task_of(path))).collect(),
        places: live.pools.keys().map(|path| (task_of(path), path.clone())).collect(),
        done: BTreeSet::new(),
        parked: 0,
        events: Vec::new(),
    };
    let places = wanted.pools.keys().map(|path| Task::Place(path));
    let drops = live.pools.keys().map(task_of).filter(|task| matches!(task, Task::Drop(_)));
    places.chain(drops).for_each(|task| tree.run(task));
    tree.events
}

struct Tree<'a> {
    wanted: &'a StoredPlan,
    successors: BTreeMap<&'a str, Vec<&'a str>>,
    /// The pools at this point of the script, by path, and the same the other way round.
    occupants: BTreeMap<String, Task<'a>>,
    places: BTreeMap<Task<'a>, String>,
    done: BTreeSet<Task<'a>>,
    parked: usize,
    events: Vec<Milestone<'a>>,
}

impl<'a> Tree<'a> {
    fn run(&mut self, task: Task<'a>) {
        let mut waiting = IndexSet::from([task]);
        while let Some(&task) = waiting.last() {
            let Some(first) = self.held_up_by(task) else {
                self.finish(task);
                waiting.pop();
                continue;
            };
            if let (start, false) = waiting.insert_full(first) {
                // Only a pool in the way can close a cycle: a placement otherwise waits just for its parent.
                let blocked =
                    waiting[start..].iter().zip(start..).find_map(|(&task, at)| match task {
                        Task::Place(path) if self.missing_parent(path).is_none() => {
                            Some((at, path, self.in_the_way(path)?))
                        }
                        _ => None,
                    });
                let Some((at, path, obstacle)) = blocked else { return };
                self.park(obstacle, path.to_owned());
                waiting.truncate(at + 1);
            }
        }
    }

    fn held_up_by(&mut self, task: Task<'a>) -> Option<Task<'a>> {
        match task {
            _ if self.done.contains(&task) => None,
            Task::Place(path) => self.missing_parent(path).or_else(|| self.in_the_way(path)),
            Task::Drop(live) => {
                self.still_inside(task).or_else(|| self.missing_successor(live)).or_else(|| {
                    self.also_matched(task)
                        .map(|(_, other)| other)
                        .filter(|other| !self.done.contains(other))
                })
            }
        }
    }

    fn missing_parent(&self, path: &'a str) -> Option<Task<'a>> {
        parent(path).map(Task::Place).filter(|parent| !self.done.contains(parent))
    }

    /// A pool that has this path, or one that could no longer be dropped once this path exists.
    fn in_the_way(&self, path: &'a str) -> Option<Task<'a>> {
        if let Some(&occupant) = self.occupants.get(path) {
            return (occupant != Task::Place(path)).then_some(occupant);
        }
        let leaf_start = parent(path).map_or(0, |parent| parent.len() + 1);
        let prefixes =
            (leaf_start + 1..path.len()).filter_map(|end| self.occupants.get(path.get(..end)?));
        prefixes.copied().find(|other| matches!(other, Task::Drop(_)))
    }

    fn still_inside(&self, task: Task<'a>) -> Option<Task<'a>> {
        with_prefix(&self.occupants, &format!("{}.", self.places.get(&task)?))
            .map(|(_, &inside)| inside)
            .next()
    }

    fn missing_successor(&mut self, live: &str) -> Option<Task<'a>> {
        let successors = self.successors.get_mut(live)?;
        while successors.pop_if(|path| self.done.contains(&Task::Place(path))).is_some() {}
        successors.last().map(|path| Task::Place(path))
    }

    /// Another pool that DROP POOL would match by prefix.
    fn also_matched(&self, task: Task<'a>) -> Option<(String, Task<'a>)> {
        with_prefix(&self.occupants, self.places.get(&task)?)
            .nth(1)
            .map(|(path, &other)| (path.clone(), other))
    }

    fn finish(&mut self, task: Task<'a>) {
        if !self.done.insert(task) {
            return;
        }
        match task {
            Task::Place(path) => {
                self.events.push(Milestone::Place { path, from: self.places.get(&task).cloned() });
                self.relocate(task, path);
            }
            Task::Drop(live) => {
                if let Some((clash, _)) = self.also_matched(task) {
                    self.park(task, clash);
                }
                if let Some(at) = self.places.remove(&task) {
                    self.occupants.remove(&at);
                    self.events.push(Milestone::Drop { live, at });
                }
            }
        }
    }

    fn park(&mut self, task: Task<'a>, clash: String) {
        let to = loop {
            self.parked += 1;
            let name = format!("parked_{}_pool", self.parked);
            if with_prefix(&self.occupants, &name).next().is_none()
                && with_prefix(&self.wanted.pools, &name).next().is_none()
            {
                break name;
            }
        };
        let from = self.places.get(&task).cloned().unwrap_or_default();
        self.relocate(task, &to);
        self.events.push(Milestone::Park { from, to, clash });
    }

    /// As SET PATH does, this carries the pool's descendants.
    fn relocate(&mut self, task: Task<'a>, to: &str) {
        let mut moves = vec![(task, to.to_owned())];
        if let Some(from) = self.places.get(&task).filter(|from| *from != to) {
            let inside = format!("{from}.");
            moves.extend(
                with_prefix(&self.occupants, &inside)
                    .map(|(path, &task)| (task, format!("{to}{}", &path[from.len()..]))),
            );
        }
        for (task, path) in &moves {
            if let Some(old) = self.places.insert(*task, path.clone()) {
                self.occupants.remove(&old);
            }
        }
        self.occupants.extend(moves.into_iter().map(|(task, path)| (path, task)));
    }
}
