//! Where something changes, in as few words as tell it from the other places.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use crate::report::markup::{code, text};
use crate::text::some_of;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Site<'a> {
    /// Empty where there are no environments.
    pub environment: &'a str,
    pub plan: &'a str,
}

pub(super) type Sites<'a> = BTreeSet<Site<'a>>;

/// Each text once, with all the sites that it is true of.
pub(super) type BySite<'a> = IndexMap<String, Sites<'a>>;

fn plans_by_environment<'a>(sites: &Sites<'a>) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut plans: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for site in sites {
        plans.entry(site.environment).or_default().push(site.plan);
    }
    plans
}

/// Such as "`day` in dev, prod". What all of `among` have in common is left out; with none, nothing is.
pub(super) fn describe(sites: &Sites<'_>, among: &Sites<'_>, most: usize) -> String {
    let all = plans_by_environment(among);
    let mut groups: BTreeMap<Option<Vec<&str>>, Vec<&str>> = BTreeMap::new();
    for (environment, plans) in plans_by_environment(sites) {
        let has_all_plans = all.get(environment) == Some(&plans);
        groups.entry(if has_all_plans { None } else { Some(plans) }).or_default().push(environment);
    }
    let phrases = groups.into_iter().map(|(plans, environments)| {
        let mut parts = Vec::new();
        if let Some(plans) = plans {
            parts.push(some_of(plans.into_iter().map(code), most));
        }
        let is_everywhere = environments == [""] || environments.len() == all.len();
        if !is_everywhere {
            parts.push(some_of(environments.into_iter().map(text), most));
        }
        parts.join(" in ")
    });
    some_of(phrases, most)
}

/// `text`, and where it holds unless that is everywhere.
pub(super) fn qualified(text: &str, sites: &Sites<'_>, among: &Sites<'_>, most: usize) -> String {
    if sites == among {
        text.to_owned()
    } else {
        format!("{text} ({})", describe(sites, among, most))
    }
}
