//! A history read for some plans: with the counters that they watch, and the columns that they route on.

use itertools::Itertools as _;

use super::{Rules, SimulationError};
use crate::hive::routing::Query;
use crate::hive::stored::{Entity, EntityType};
use crate::hive::trigger::{Counter, CounterKind};
use crate::hive::version::{Target, Version};
use crate::plan::Plan;
use crate::sizing::history::{
    CACHE_COUNTERS, Groups, History, Opener, WORK_COLUMNS, Wanted, read_history,
};
use crate::text::printable;

/// How to read a history. Most fields are flags.
#[derive(Default)]
pub(crate) struct Reading<'a> {
    pub renames: &'a [(String, String)],
    pub groups: Option<Groups>,
    pub ignore_missing: bool,
    pub skip_bad_rows: bool,
    /// Keep what tells how many executors a query uses.
    pub with_work: bool,
}

impl Reading<'_> {
    /// The history's notes say what going on with it assumes. `complain` hears of the first bad rows.
    pub(crate) fn read(
        &self,
        name: &str,
        files: Vec<Opener<'_>>,
        plans: &[&Plan],
        complain: &dyn Fn(&str),
    ) -> Result<History, SimulationError> {
        let watched = plans
            .iter()
            .flat_map(|plan| plan.triggers.values())
            .map(|trigger| trigger.condition.counter.clone());
        let others = CACHE_COUNTERS.iter().chain(WORK_COLUMNS.iter().filter(|_| self.with_work));
        let others = others.filter_map(|name| Counter::read(name, Target::Both).ok());
        let counters = watched
            .filter(|counter| counter.kind != CounterKind::Time)
            .chain(others)
            .sorted()
            .dedup()
            .collect_vec();
        let wanted =
            Wanted { renames: self.renames, counters: &counters, groups: self.groups.as_ref() };
        let mut history = read_history(files, &wanted)
            .map_err(|cause| SimulationError::Unreadable { name: name.to_owned(), cause })?;

        let of_the_file = std::mem::take(&mut history.notes);
        for (line, cause) in &history.complaints {
            complain(&format!("{name}, line {line}: {}", printable(&cause.to_string())));
        }
        match history.bad_rows {
            0 => {}
            bad if self.skip_bad_rows => {
                history.notes.push(format!("Rows that could not be read are left out: {bad}."));
            }
            bad => return Err(SimulationError::BadRows(bad)),
        }
        if history.queries.is_empty() {
            return Err(SimulationError::NoQueries { name: name.to_owned(), notes: of_the_file });
        }
        for &kind in &history.lacks {
            let routes_on_it = |plan: &&&Plan| {
                plan.mappings
                    .iter()
                    .flat_map(|group| &group.entities)
                    .any(|entity| entity.kind == kind)
            };
            let Some(plan) = plans.iter().find(routes_on_it) else { continue };
            if !self.ignore_missing {
                return Err(SimulationError::Unroutable {
                    plan: plan.name.value.clone(),
                    kind,
                    has_groups_file: self.groups.is_some(),
                });
            }
            history.notes.push(format!(
                "The history has no {}s, so no mapping of one matches here.",
                kind.word()
            ));
        }
        history.notes.extend(plans.iter().filter_map(|plan| nobody_mapped(plan, &history.clients)));
        history.notes.extend(of_the_file);
        Ok(history)
    }
}

fn nobody_mapped(plan: &Plan, clients: &[Query]) -> Option<String> {
    let mappings = plan.lower().mappings;
    let is_mapped =
        |kind, name: &String| mappings.contains_key(&Entity { kind, name: name.clone() });
    let matches = |client: &Query| {
        is_mapped(EntityType::User, &client.user)
            || client.groups.iter().any(|group| is_mapped(EntityType::Group, group))
            || client.application.iter().any(|name| is_mapped(EntityType::Application, name))
    };
    (!mappings.is_empty() && !clients.iter().any(matches)).then(|| {
        format!("No query matches a mapping of `{}`. Names must match exactly, in lower case and with no realm.", plan.name.value)
    })
}

impl Rules {
    /// With no version stated, they are those of Hive 4.
    pub(crate) fn of(
        plan: &Plan,
        hive: Option<Version>,
        delayed_move: bool,
        allow_any_pool: bool,
    ) -> Result<Self, SimulationError> {
        match hive.or(plan.hive).unwrap_or(Version::Hive4) {
            Version::Hive3 if delayed_move => Err(SimulationError::DelayedMoveOnHive3),
            version => Ok(Self { version, delayed_move, allow_any_pool, executors: None }),
        }
    }
}
