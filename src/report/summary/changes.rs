//! What differs between plans: what somebody asked for, and the shares that merely follow from it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::Itertools as _;

use super::places::{BySite, Site, Sites, qualified};
use crate::hive::names::parent;
use crate::hive::shares::{percent, shares};
use crate::hive::stored::{Mapping, Policy, StoredPlan, StoredPool, remapped};
use crate::hive::trigger::Action;
use crate::plan::units::readable_condition;
use crate::report::markup::{code, text};
use crate::text::{count, some_of};

/// Siblings that are rescaled together keep their ratio to within this,
const SAME_RATIO: f64 = 0.02;
/// or to within the rounding of a fraction to whole percents.
const ROUNDED: f64 = 0.0101;
/// A pool whose fraction is scaled by more is named in the open, whatever the cause.
const MILD: std::ops::RangeInclusive<f64> = 0.75..=1.5;
const MOST_NAMED: usize = 6;

/// One thing that changes, in any number of plans.
#[derive(Default)]
struct Subject<'a> {
    /// The plan, if the subject is a whole one. Its line then has that name already.
    plan: Option<&'a str>,
    sites: Sites<'a>,
    /// Each aspect, and its values.
    aspects: IndexMap<&'static str, BySite<'a>>,
}

#[derive(Default)]
pub(super) struct Changes<'a> {
    asked: IndexMap<String, Subject<'a>>,
    /// By site, the pools whose share follows from other changes: before, after, and whether its own fraction moved.
    pub followers: BTreeMap<Site<'a>, BTreeMap<&'a str, (f64, f64, bool)>>,
    pub ams: BySite<'a>,
}

pub(super) fn arrow(before: &str, after: &str) -> Option<String> {
    if before == after { None } else { Some(format!("{before} → **{after}**")) }
}

impl<'a> Changes<'a> {
    fn note(
        &mut self,
        site: Site<'a>,
        subject: String,
        aspects: impl IntoIterator<Item = (&'static str, Option<String>)>,
    ) {
        let aspects =
            aspects.into_iter().filter_map(|(aspect, value)| Some((aspect, value?))).collect_vec();
        if aspects.is_empty() {
            return;
        }
        let subject = self.asked.entry(subject).or_default();
        subject.sites.insert(site);
        for (aspect, value) in aspects {
            subject.aspects.entry(aspect).or_default().entry(value).or_default().insert(site);
        }
    }

    fn note_plan(
        &mut self,
        site: Site<'a>,
        title: &str,
        aspects: impl IntoIterator<Item = (&'static str, Option<String>)>,
    ) {
        let name = format!("{title} {}", code(site.plan));
        self.note(site, name.clone(), aspects);
        if let Some(subject) = self.asked.get_mut(&name) {
            subject.plan = Some(site.plan);
        }
    }

    pub(super) fn add(
        &mut self,
        site: Site<'a>,
        old: Option<&'a StoredPlan>,
        new: Option<&'a StoredPlan>,
    ) {
        let size = |plan: &StoredPlan| {
            let ams = usize::try_from(plan.total_parallelism()).unwrap_or_default();
            Some(format!(
                "{}, {}, {}",
                plan.status,
                count(plan.pools.len(), "pool"),
                count(ams, "Tez AM")
            ))
        };
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (Some(old), None) => {
                return self.note_plan(site, "Dropped plan", [("", size(old))]);
            }
            (None, new) => {
                return self.note_plan(site, "New plan", [("", new.and_then(size))]);
            }
        };
        let limit = |plan: &StoredPlan| {
            plan.parallelism.map_or("none".to_owned(), |slots| slots.to_string())
        };
        self.note_plan(
            site,
            "Plan",
            [
                ("status ", arrow(&old.status.to_string(), &new.status.to_string())),
                ("limit on slots ", arrow(&limit(old), &limit(new))),
            ],
        );
        self.add_contents(site, old, new);
    }

    pub(super) fn add_contents(
        &mut self,
        site: Site<'a>,
        old: &'a StoredPlan,
        new: &'a StoredPlan,
    ) {
        self.add_pools(site, old, new);
        for name in old.triggers.keys().merge(new.triggers.keys()).dedup() {
            let (subject, value) = match (rule(old, name), rule(new, name)) {
                (Some(before), Some(after)) => ("Trigger", arrow(&before, &after)),
                (None, after) => ("New trigger", after),
                (before, None) => ("Removed trigger", before),
            };
            self.note(site, format!("{subject} {}", code(name)), [("", value)]);
        }
        let [before, after] = [old, new].map(|plan| place(plan.default_pool.as_ref()));
        self.note(site, "Default pool".to_owned(), [("", arrow(&before, &after))]);
        let mut routes: IndexMap<_, Vec<String>> = IndexMap::new();
        for entity in remapped(old, new) {
            let ends = [old, new].map(|plan| match plan.mappings.get(entity) {
                Some(Mapping { pool, order: Some(order @ 1..) }) => {
                    format!("{} (order {order})", place(pool.as_ref()))
                }
                Some(mapping) => place(mapping.pool.as_ref()),
                None => "not mapped".to_owned(),
            });
            routes.entry(ends).or_default().push(format!(
                "{} {}",
                entity.kind.word(),
                code(&entity.name)
            ));
        }
        for ([before, after], names) in routes {
            self.note(
                site,
                format!("Mapping of {}", some_of(names, 20)),
                [("", arrow(&before, &after))],
            );
        }
        if let Some(ams) =
            arrow(&old.total_parallelism().to_string(), &new.total_parallelism().to_string())
        {
            self.ams.entry(ams).or_default().insert(site);
        }
    }

    fn add_pools(&mut self, site: Site<'a>, old: &'a StoredPlan, new: &'a StoredPlan) {
        let (then, now, rescaled) = (shares(old), shares(new), rescaled(old, new));
        for path in old.pools.keys().merge(new.pools.keys()).dedup() {
            let path = path.as_str();
            let name = code(path);
            let (before, after) = match (old.pools.get(path), new.pools.get(path)) {
                (Some(before), Some(after)) => (before, after),
                (None, Some(after)) => {
                    let is_fair = after.scheduling() == Some(Policy::Fair);
                    let aspects = [
                        ("share ", Some(percent(now[path].whole))),
                        ("slots ", Some(after.parallelism.to_string())),
                        ("policy ", if is_fair { None } else { Some(policy(after).to_owned()) }),
                        ("triggers ", Some(triggers(after))),
                    ];
                    self.note(site, format!("New pool {name}"), aspects);
                    continue;
                }
                (_, None) => {
                    let share = Some(percent(then[path].whole));
                    self.note(site, format!("Removed pool {name}"), [("share ", share)]);
                    continue;
                }
            };

            let (from, to) = (then[path], now[path]);
            let is_moved = before.fraction != after.fraction;
            let mut share = None;
            if is_moved && !rescaled.contains(path) {
                let mark = if to.kept < from.kept { " (shrinks-pool)" } else { "" };
                share = Some(format!("{} → **{}**{mark}", percent(from.whole), percent(to.whole)));
            } else if percent(from.whole) != percent(to.whole) {
                self.followers
                    .entry(site)
                    .or_default()
                    .insert(path, (from.whole, to.whole, is_moved));
            }
            // A parent keeps what its children leave, so a change to them can take all that it has.
            let is_squeezed =
                (from.kept * to.whole - to.kept * from.whole).abs() > 1e-5 * from.whole;
            let kept =
                if is_squeezed { arrow(&percent(from.kept), &percent(to.kept)) } else { None };
            let aspects = [
                ("keeps for its own queries ", kept),
                ("share ", share),
                ("slots ", arrow(&before.parallelism.to_string(), &after.parallelism.to_string())),
                ("policy ", arrow(policy(before), policy(after))),
                ("triggers ", arrow(&triggers(before), &triggers(after))),
            ];
            self.note(site, format!("Pool {name}"), aspects);
        }
    }

    /// One line for each subject.
    pub(super) fn lines(&self, all: &Sites<'_>) -> Vec<String> {
        let lines = self.asked.iter().map(|(name, subject)| {
            let mut aspects = subject.aspects.iter().map(|(aspect, values)| {
                let values = values
                    .iter()
                    .map(|(value, sites)| qualified(value, sites, &subject.sites, MOST_NAMED));
                format!("{aspect}{}", some_of(values, MOST_NAMED))
            });
            let among = all
                .iter()
                .filter(|site| subject.plan.is_none_or(|plan| site.plan == plan))
                .copied()
                .collect();
            format!(
                "{}: {}",
                qualified(name, &subject.sites, &among, MOST_NAMED),
                aspects.join("; ")
            )
        });
        lines.collect()
    }
}

/// The pools whose fraction changed only to make room for a sibling's, or to take up what one left.
fn rescaled<'a>(old: &'a StoredPlan, new: &'a StoredPlan) -> BTreeSet<&'a str> {
    let mut families: BTreeMap<Option<&str>, Vec<&str>> = BTreeMap::new();
    for path in old.pools.keys().merge(new.pools.keys()).dedup() {
        families.entry(parent(path)).or_default().push(path);
    }
    let followers = families.into_values().flat_map(|siblings| {
        let fractions =
            |path: &str| Some((old.pools.get(path)?.fraction, new.pools.get(path)?.fraction));
        let moved = siblings
            .iter()
            .filter_map(|&path| Some((path, fractions(path).filter(|(from, to)| from != to)?)))
            .collect_vec();
        let ratios =
            moved.iter().map(|(_, (from, to))| to / from).sorted_by(f64::total_cmp).collect_vec();
        let usual = ratios.get(ratios.len() / 2).copied().unwrap_or(1.0);
        let alike = moved.iter().filter(|(_, (from, to))| {
            (to / from - usual).abs() <= SAME_RATIO
                || (to - from * usual).abs() <= ROUNDED && (to < from) == (usual < 1.0)
        });
        let alike = alike.map(|(path, _)| *path).collect_vec();
        let has_cause =
            alike.len() < moved.len() || siblings.iter().any(|path| fractions(path).is_none());
        if has_cause && alike.len() > 1 && MILD.contains(&usual) { alike } else { Vec::new() }
    });
    followers.collect()
}

fn policy(pool: &StoredPool) -> &'static str {
    pool.scheduling().map_or("unknown", Policy::word)
}

fn triggers(pool: &StoredPool) -> String {
    if pool.triggers.is_empty() {
        "none".to_owned()
    } else {
        pool.triggers.iter().map(|name| code(name)).join(", ")
    }
}

fn place(pool: Option<&String>) -> String {
    pool.map_or("unmanaged".to_owned(), |path| code(path))
}

fn rule(plan: &StoredPlan, name: &str) -> Option<String> {
    let trigger = plan.triggers.get(name)?;
    let rule = match trigger.meaning() {
        Some((condition, Action::Kill)) => {
            format!("kill at {}", code(&readable_condition(&condition)))
        }
        Some((condition, Action::MoveTo(path))) => {
            format!("move to {} at {}", code(&path), code(&readable_condition(&condition)))
        }
        None => text(&format!("{}: {}", trigger.expression, trigger.action)),
    };
    Some(if plan.unmanaged_triggers.contains(name) {
        rule + ", on unmanaged queries"
    } else {
        rule
    })
}
