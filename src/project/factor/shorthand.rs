//! One plan in fewer words: weights, mappings in their pools, and `pool_defaults`.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use rust_decimal::Decimal;

use super::commonest;
use crate::hive::names::{leaf, normalize, parent};
use crate::plan::Plan;
use crate::plan::weights::{UNIT, divisible, split};
use crate::plan::yaml::{NAME_LISTS, PlanFile, Yaml, pool_path};

/// With fewer siblings, fractions are as easy to keep.
const FEWEST_WEIGHTED: usize = 3;
const LARGEST_TOTAL_WEIGHT: u32 = 1000;

pub(super) fn shorten(file: &mut PlanFile, plan: &Plan) {
    use_weights(file, plan);
    // Whoever has written defaults has chosen them.
    if !file.lines.keys().flatten().any(|key| key == "pool_defaults") {
        inline_mappings(file);
        for key in ["parallelism", "policy", "triggers", "order"] {
            set_defaults(file, plan, key);
        }
    }
}

/// Whole numbers that come to exactly these fractions: percentages if those do, or else the smallest.
fn weights(fractions: &[(&str, Decimal)], whole: Decimal) -> Option<Vec<Decimal>> {
    for total in std::iter::once(100).chain(1..=LARGEST_TOTAL_WEIGHT).map(Decimal::from) {
        let weights: Vec<(&str, Decimal)> = fractions
            .iter()
            .map_while(|&(name, fraction)| Some((name, near_weight(fraction, total)?)))
            .collect();
        if weights.len() == fractions.len()
            && split(whole, &weights).iter().eq(fractions.iter().map(|(_, fraction)| fraction))
        {
            return Some(weights.into_iter().map(|(_, weight)| weight).collect());
        }
    }
    None
}

/// The whole number that is this fraction of `total`, but for rounding.
fn near_weight(fraction: Decimal, total: Decimal) -> Option<Decimal> {
    let weight = (fraction * total).round();
    let is_near = (weight / total - fraction).abs() < UNIT * Decimal::TEN;
    if is_near && !weight.is_zero() { Some(weight) } else { None }
}

fn use_weights(file: &mut PlanFile, plan: &Plan) {
    let mut families: BTreeMap<Option<&str>, Vec<&String>> = BTreeMap::new();
    plan.pools.keys().for_each(|path| families.entry(parent(path)).or_default().push(path));
    for (above, siblings) in families {
        let is_number = |path: &&String| {
            file.lines.get(&pool_path(path, &["fraction"])).is_some_and(|line| {
                normalize(&line.key) == "fraction"
                    && !plan.pools[*path].fraction.span.text().to_lowercase().contains("rest")
            })
        };
        if siblings.len() < FEWEST_WEIGHTED || !siblings.iter().all(is_number) {
            continue;
        }
        let fractions =
            siblings.iter().map(|path| (leaf(path), *plan.pools[*path].fraction)).collect_vec();
        let Some(weights) = weights(&fractions, divisible(above.is_some())) else { continue };
        for (path, weight) in siblings.iter().zip(weights) {
            let line = file.set(pool_path(path, &["fraction"]), Yaml::plain(&weight));
            "weight".clone_into(&mut line.key);
        }
    }
}

/// An entry with a comment or a description stays where it is.
fn inline_mappings(file: &mut PlanFile) {
    let inline_keys = || NAME_LISTS.into_iter().chain(["order"]);
    let entries =
        file.lines.iter().filter(|(path, line)| path[0] == "mappings" && !line.has_comments());
    let entries =
        entries.filter_map(|(path, line)| Some((path.clone(), line.value.clone()?))).collect_vec();
    let mut moved = BTreeSet::new();
    for (path, entry) in entries {
        let Yaml::Map(fields) = entry else { continue };
        let (pool, fields): (Vec<_>, Vec<_>) =
            fields.into_iter().partition(|(key, _)| key == "pool");
        let Some(pool) = pool.first().map(|(_, pool)| normalize(pool.flow().trim_matches('\'')))
        else {
            continue;
        };
        let is_free = file.lines.contains_key(&pool_path(&pool, &[]))
            && inline_keys().all(|key| !file.lines.contains_key(&pool_path(&pool, &[key])));
        if is_free && fields.iter().all(|(key, _)| inline_keys().contains(&key.as_str())) {
            for (key, value) in fields {
                file.set(pool_path(&pool, &[&key]), value);
            }
            moved.insert(path);
        }
    }
    let is_emptied = file
        .lines
        .keys()
        .all(|path| path[0] != "mappings" || path.len() == 1 || moved.contains(path));
    file.lines.retain(|path, line| {
        !(moved.contains(path) || is_emptied && path == &["mappings"] && !line.has_comments())
    });
}

/// From the plan down, sets a default wherever that saves at least two values.
fn set_defaults(file: &mut PlanFile, plan: &Plan, key: &str) {
    let unset = match key {
        "triggers" => Some(Yaml::List(Vec::new())),
        "order" => Some(Yaml::plain(&0)),
        _ => None,
    };
    let has_names = |path: &str| {
        NAME_LISTS.iter().any(|list| file.lines.contains_key(&pool_path(path, &[list])))
    };
    let values: Vec<(&str, Option<Yaml>)> = plan
        .pools
        .keys()
        .filter(|path| key != "order" || has_names(path))
        .map(|path| {
            let written =
                file.lines.get(&pool_path(path, &[key])).and_then(|line| line.value.clone());
            (path.as_str(), written.or(unset.clone()))
        })
        .collect();
    let ancestors = |path| std::iter::successors(parent(path), |above| parent(above)).chain([""]);
    let mut below: BTreeMap<&str, Vec<&Option<Yaml>>> = BTreeMap::new();
    for (path, value) in &values {
        ancestors(path).for_each(|above| below.entry(above).or_default().push(value));
    }
    let mut defaults: BTreeMap<&str, Yaml> = BTreeMap::new();
    let nearest = |defaults: &BTreeMap<&str, Yaml>, path| {
        ancestors(path).find_map(|above| defaults.get(above).cloned()).or(unset.clone())
    };
    for (holder, values) in &below {
        // A default would give a value to a pool that has none.
        if values.iter().any(|value| value.is_none()) {
            continue;
        }
        let inherited = nearest(&defaults, holder);
        let agreeing = values.iter().filter(|value| ***value == inherited).count();
        if let Some((Some(value), count)) = commonest(values.iter().copied())
            && count >= agreeing + 3
        {
            file.set(pool_path(holder, &["pool_defaults", key]), value.clone());
            defaults.insert(holder, value.clone());
        }
    }
    let mut implied = BTreeSet::new();
    for (path, value) in values {
        match value {
            Some(value) if nearest(&defaults, path).as_ref() != Some(&value) => {
                file.set(pool_path(path, &[key]), value);
            }
            _ => {
                implied.insert(pool_path(path, &[key]));
            }
        }
    }
    file.lines.retain(|path, line| !implied.contains(path) || line.has_comments());
}
