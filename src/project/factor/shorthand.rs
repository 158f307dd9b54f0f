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
    weigh(file, plan);
    // Whoever has written defaults has chosen them.
    if !file.lines.keys().flatten().any(|key| key == "pool_defaults") {
        inline_mappings(file);
        for key in ["parallelism", "policy", "triggers", "order"] {
            hoist(file, plan, key);
        }
    }
}

/// Whole numbers that come to exactly these fractions: percentages if those do, or else the smallest.
fn weights(fractions: &[(&str, Decimal)], whole: Decimal) -> Option<Vec<Decimal>> {
    std::iter::once(100).chain(1..=LARGEST_TOTAL_WEIGHT).map(Decimal::from).find_map(|total| {
        let weights = fractions.iter().map(|&(name, fraction)| {
            let weight = (fraction * total).round();
            (!weight.is_zero() && (weight / total - fraction).abs() < UNIT * Decimal::TEN)
                .then_some((name, weight))
        });
        let weights: Vec<_> = weights.collect::<Option<_>>()?;
        let is_exact =
            split(whole, &weights).iter().eq(fractions.iter().map(|(_, fraction)| fraction));
        is_exact.then(|| weights.into_iter().map(|(_, weight)| weight).collect())
    })
}

fn weigh(file: &mut PlanFile, plan: &Plan) {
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
        for (path, weight) in
            siblings.iter().zip(weights(&fractions, divisible(above.is_some())).unwrap_or_default())
        {
            "weight".clone_into(
                &mut file.set(pool_path(path, &["fraction"]), Yaml::plain(&weight)).key,
            );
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
fn hoist(file: &mut PlanFile, plan: &Plan, key: &str) {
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
    for (holder, values) in
        below.iter().filter(|(_, values)| values.iter().all(|value| value.is_some()))
    {
        let inherited = nearest(&defaults, holder);
        let agreeing = values.iter().filter(|value| ***value == inherited).count();
        if let Some((Some(value), _)) =
            commonest(values.iter().copied()).filter(|(_, count)| *count >= agreeing + 3)
        {
            file.set(pool_path(holder, &["pool_defaults", key]), value.clone());
            defaults.insert(holder, value.clone());
        }
    }
    let mut implied = BTreeSet::new();
    for (path, value) in values {
        if let Some(value) = value.filter(|value| Some(value) != nearest(&defaults, path).as_ref())
        {
            file.set(pool_path(path, &[key]), value);
        } else {
            implied.insert(pool_path(path, &[key]));
        }
    }
    file.lines.retain(|path, line| !implied.contains(path) || line.has_comments());
}
