//! A suggestion as a plan file, with the figures behind each choice in its comments.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use super::split::{Visit, waits};
use crate::hive::stored::{Entity, EntityType};
use crate::hive::trigger::CounterKind;
use crate::plan::units::readable;
use crate::plan::yaml::{NAME_LISTS, PlanFile, Yaml, pool_path};
use crate::sizing::history::{History, WORK_COLUMNS};
use crate::sizing::simulate::results::Spread;
use crate::text::{count, duration};

/// A query is a runaway at this many times the longest that has finished.
const RUNAWAY_FACTOR: i64 = 3;
const LIMITS_MIN: [i64; 9] = [10, 15, 30, 60, 120, 240, 480, 720, 1440];
const LEAST_WEIGHT: f64 = 5.0;

pub(super) struct Proposal<'a> {
    pub history: &'a History,
    /// Each pool's name and slots.
    pub pools: Vec<(&'static str, usize)>,
    pub default: usize,
    pub mappings: BTreeMap<Entity, usize>,
    /// From a goal.
    pub kill_after: Option<i64>,
}

#[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
fn time(ms: i64) -> String {
    duration(ms as f64)
}

impl Proposal<'_> {
    /// The pools and mappings alone, which is enough to route by.
    pub(super) fn skeleton(&self, name: &str) -> PlanFile {
        let mut sheet = PlanFile::default();
        sheet.set(vec!["name".to_owned()], Yaml::text(name));
        sheet.set(vec!["default_pool".to_owned()], Yaml::text(self.pools[self.default].0));
        for (index, (pool, slots)) in self.pools.iter().enumerate() {
            sheet.set(pool_path(pool, &["weight"]), Yaml::plain(&1));
            sheet.set(pool_path(pool, &["parallelism"]), Yaml::plain(slots));
            for (kind, key) in EntityType::ALL.into_iter().zip(NAME_LISTS) {
                let names = self
                    .mappings
                    .iter()
                    .filter(|(name, pool)| name.kind == kind && **pool == index);
                let names = names.map(|(entity, _)| &entity.name).collect_vec();
                // At the same order, Hive tries a user or an application before a group.
                if !names.is_empty() {
                    sheet.set(pool_path(pool, &[key]), Yaml::texts(names));
                }
            }
        }
        sheet
    }

    /// Each visit's rank is the pool that it is routed to. `verdict` says why there are so many pools.
    #[expect(clippy::cast_precision_loss, reason = "times and counts are far below 2^53")]
    pub(super) fn sheet(&self, name: &str, visits: &[Visit], verdict: &[String]) -> PlanFile {
        let mut sheet = self.skeleton(name);
        let ams: usize = self.pools.iter().map(|(_, slots)| slots).sum();
        let (work, measure) = self.work(visits);
        let wanted = self
            .pools
            .iter()
            .zip(&work)
            .map(|((_, slots), work)| work.max(*slots as f64 / ams as f64))
            .collect_vec();
        let capped = visits.iter().map(|visit| {
            let limit =
                self.kill_after.and_then(|limit| u32::try_from(limit).ok()).unwrap_or(u32::MAX);
            Visit { run_ms: visit.run_ms.min(limit), ..*visit }
        });
        let capped = capped.collect_vec();
        let mut in_one_pool = vec![Vec::new(); self.pools.len()];
        waits(capped.iter(), ams).for_each(|(visit, wait)| in_one_pool[visit.rank].push(wait));
        let mut table = vec![format!(
            "{:<12} {:>8}  {:>24}  {:>24}",
            "", "queries", "wait here: p50, p95, max", "in one shared pool"
        )];
        let longest_of_all = visits.iter().map(|visit| i64::from(visit.run_ms)).max().unwrap_or(0);
        for (index, (pool, slots)) in self.pools.iter().enumerate() {
            let own = || capped.iter().filter(move |visit| visit.rank == index);
            let mut runs = visits
                .iter()
                .filter(|visit| visit.rank == index)
                .map(|visit| i64::from(visit.run_ms))
                .collect_vec();
            let run = Spread::of(&mut runs);
            let [here, shared] = [
                &mut waits(own(), *slots).map(|(_, wait)| wait).collect_vec(),
                &mut in_one_pool[index],
            ]
            .map(|waits| Spread::of(waits));
            let [shown_here, shown_shared] =
                [here, shared].map(|wait| [wait.p50, wait.p95, wait.max].map(time).join(", "));
            table.push(format!(
                "{pool:<12} {:>8}  {shown_here:>24}  {shown_shared:>24}",
                runs.len()
            ));

            sheet.line(pool_path(pool, &[])).explain(&format!(
                "{} queries; half run within {}, 95% within {}, and the longest took {}.",
                runs.len(),
                time(run.p50),
                time(run.p95),
                time(run.max)
            ));
            let weight = (100.0 * wanted[index] / wanted.iter().sum::<f64>() / LEAST_WEIGHT)
                .round()
                .max(1.0)
                * LEAST_WEIGHT;
            sheet.set(pool_path(pool, &["weight"]), Yaml::plain(&weight)).beside =
                Some(PlanFile::comment(&format!(
                    "{:.0}% of all {measure}, and {slots} of {}",
                    100.0 * work[index],
                    count(ams, "slot")
                )));
            sheet.line(pool_path(pool, &["parallelism"])).beside =
                Some(PlanFile::comment(&format!("95% wait at most {}", time(here.p95))));
            // Anybody may turn up in the default pool.
            self.add_trigger(
                &mut sheet,
                pool,
                if index == self.default { longest_of_all } else { run.max },
                &runs,
            );
        }
        let span = visits
            .last()
            .zip(visits.first())
            .map_or(0, |(last, first)| last.arrival - first.arrival);
        let opening = [format!(
            "Suggested from {} queries over {}, for {}.",
            visits.len(),
            time(span),
            count(ams, "Tez AM")
        )];
        let closing = [String::new(), "Each query is taken to run as long as it did. Replay another day with `hiveplan simulate`.".to_owned()];
        let lines = opening
            .into_iter()
            .chain(verdict.iter().cloned())
            .chain([String::new()])
            .chain(table)
            .chain(closing)
            .chain(self.history.notes.clone());
        sheet.header = lines.map(|line| PlanFile::comment(&line)).collect();
        sheet
    }

    /// Each pool's part of all work, and what that is measured in.
    #[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
    fn work(&self, visits: &[Visit]) -> (Vec<f64>, &'static str) {
        let task_ms = self.history.counters.get(WORK_COLUMNS[0]);
        let mut work = vec![0.0; self.pools.len()];
        for (visit, query) in visits.iter().zip(&self.history.queries) {
            work[visit.rank] += task_ms
                .map_or(visit.run_ms.into(), |times| times[query.row as usize].max(0) as f64);
        }
        let total = work.iter().sum::<f64>().max(1.0);
        (
            work.iter().map(|part| part / total).collect(),
            if task_ms.is_some() { "task time" } else { "run time" },
        )
    }

    fn add_trigger(&self, sheet: &mut PlanFile, pool: &str, longest: i64, runs: &[i64]) {
        let days = (1..).map(|days| days * 1440);
        let usual = LIMITS_MIN
            .into_iter()
            .chain(days)
            .map(|minutes| minutes * 60_000)
            .find(|&limit| limit >= RUNAWAY_FACTOR * longest);
        let Some(limit) = usual.into_iter().chain(self.kill_after).min() else { return };
        let name = format!("{pool}_runaway");
        let key = |keys: &[&str]| {
            ["triggers", &name].iter().chain(keys).map(|key| (*key).to_owned()).collect()
        };
        sheet.line(key(&[])).explain(&if Some(limit) == self.kill_after {
            format!(
                "As the goal asks. It would have killed {} of {}.",
                runs.iter().filter(|&&run| run > limit).count(),
                runs.len()
            )
        } else {
            format!(
                "At least {RUNAWAY_FACTOR} times the longest that it may meet, {}.",
                time(longest)
            )
        });
        sheet.set(
            key(&["when"]),
            Yaml::text(&format!("EXECUTION_TIME > {}", readable(limit, CounterKind::Time))),
        );
        sheet.set(key(&["do"]), Yaml::text("kill"));
        sheet.set(pool_path(pool, &["triggers"]), Yaml::texts([&name]));
    }
}
