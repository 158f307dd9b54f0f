//! What the runs share: the plans, the record and the time. Each step makes another state of it.

use std::hash::{DefaultHasher, Hash, Hasher as _};

use super::super::views::Views;
use super::super::{dump_text, empty_metastore};
use crate::hive::metastore::Metastore;
use crate::hive::stored::active_plan;
use crate::hive::version::Target;

/// Each pause and sleep lasts so long.
const PAST_A_LEASE: u64 = 61;

#[derive(Debug, Hash)]
pub(super) enum Step {
    Dump,
    Change(String),
    OnRecord(String),
    Sleep,
    End { has_succeeded: bool },
}

/// What the server prints, or its refusal.
pub(super) type Answer = Result<String, String>;

/// What must never happen, in words.
pub(super) type Fault = String;

#[derive(Clone)]
pub(super) struct Cluster {
    pub metastore: Metastore,
    pub views: Views,
    pub seconds: u64,
    /// The highest number of a run that has changed a plan.
    latest_writer: usize,
    pub fault: Option<Fault>,
}

pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Hash for Cluster {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (self.plans_as_text(), &self.views, self.seconds, self.latest_writer, &self.fault)
            .hash(hasher);
    }
}

impl Cluster {
    pub(super) fn empty_at_noon() -> Self {
        let (metastore, views) = (empty_metastore(), Views::default());
        Self { metastore, views, seconds: 12 * 3600, latest_writer: 0, fault: None }
    }

    fn plans_as_text(&self) -> String {
        serde_json::to_string(self.metastore.plans()).unwrap()
    }

    /// Of all that an `apply` reads.
    pub(super) fn digest_for_apply(&self) -> u64 {
        digest((self.plans_as_text(), self.views.all.last_key_value(), self.seconds))
    }

    /// `number` is that of the view which the run has created.
    pub(super) fn take(&mut self, step: &Step, number: usize) -> Answer {
        match step {
            Step::Dump => return Ok(dump_text(self.metastore.plans().clone())),
            Step::OnRecord(sql) => {
                return self.views.answer(sql, self.seconds).map_err(|error| error.to_string());
            }
            Step::Change(sql) => self.change(sql, number)?,
            Step::Sleep => self.seconds += PAST_A_LEASE,
            Step::End { .. } => {}
        }
        Ok(String::new())
    }

    fn change(&mut self, sql: &str, number: usize) -> Result<(), String> {
        let before = self.metastore.plans().clone();
        let statement = crate::hive::hiveql::parse(sql, Target::Both).unwrap();
        self.metastore.apply(&statement).map_err(|refusal| refusal.to_string())?;
        let after = self.metastore.plans();
        if (sql.starts_with("REPLACE") || sql.ends_with("ACTIVATE")) && number < self.latest_writer
        {
            self.fault = Some(format!("two holders at {sql}"));
        }
        self.latest_writer = self.latest_writer.max(number);
        // Only a pool that gets no queries may be lowered or removed.
        if let Some((old, new)) = active_plan(&before).zip(active_plan(after)) {
            let (old, new) = (&before[old], &after[new]);
            let busy = old.default_pool.as_ref().unwrap();
            if new.pools.get(busy).is_none_or(|pool| pool.parallelism < old.pools[busy].parallelism)
            {
                self.fault = Some(format!("a kill at {sql}"));
            }
        }
        Ok(())
    }
}
