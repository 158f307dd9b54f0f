//! Plans as the `sys` tables would print them in tsv2.

use std::collections::BTreeMap;

use super::queries::{BEGIN, END};
use super::table::Kind;
use crate::hive::names::{UNMANAGED_MAPPING, UNMANAGED_QUERIES};
use crate::hive::stored::{Plans, StoredPlan};
use crate::hive::version::{Target, Version};

pub(crate) fn write_dump(namespaces: &BTreeMap<String, Plans>, target: Target) -> String {
    let has_namespaces = target.includes(Version::Hive4);
    let line = |mut cells: Vec<String>, namespace: String| {
        if has_namespaces {
            cells.insert(1, namespace);
        }
        cells.join("\t") + "\n"
    };
    let marker = |value: &str| format!("{}\n{value}\n", Kind::Marker.name());
    let mut out = marker(BEGIN);
    for kind in Kind::SYS {
        let qualified = |column: &str| format!("{}.{column}", kind.name());
        out.push_str(&line(
            kind.columns().iter().map(|column| qualified(column)).collect(),
            qualified("ns"),
        ));
        for (namespace, plans) in namespaces {
            for (name, plan) in plans {
                for mut cells in rows(kind, plan) {
                    cells.insert(0, name.clone());
                    out.push_str(&line(cells, namespace.clone()));
                }
            }
        }
    }
    out + &marker(END)
}

/// The cells after the plan's name.
fn rows(kind: Kind, plan: &StoredPlan) -> Vec<Vec<String>> {
    fn or_null(value: Option<impl ToString>) -> String {
        value.map_or_else(|| "NULL".to_owned(), |value| value.to_string())
    }
    match kind {
        Kind::Plans => vec![vec![
            plan.status.to_string(),
            or_null(plan.parallelism),
            or_null(plan.default_pool.as_ref()),
        ]],
        Kind::Pools => {
            let rows = plan.pools.iter().map(|(path, pool)| {
                vec![
                    path.clone(),
                    format!("{:?}", pool.fraction),
                    pool.parallelism.to_string(),
                    or_null(pool.policy.as_ref()),
                ]
            });
            rows.collect()
        }
        Kind::Triggers => {
            let triggers = plan.triggers.iter();
            triggers
                .map(|(name, trigger)| {
                    vec![name.clone(), trigger.expression.clone(), trigger.action.clone()]
                })
                .collect()
        }
        Kind::Attachments => {
            let rows = plan.attachments().flat_map(|(pool, names)| {
                let path = pool.unwrap_or(UNMANAGED_QUERIES);
                names.iter().map(|name| vec![path.to_owned(), name.clone()])
            });
            rows.collect()
        }
        _ => {
            let rows = plan.mappings.iter().map(|(entity, mapping)| {
                let pool = mapping.pool.as_deref().unwrap_or(UNMANAGED_MAPPING).to_owned();
                vec![
                    entity.kind.word().to_uppercase(),
                    entity.name.clone(),
                    pool,
                    mapping.order.unwrap_or(0).to_string(),
                ]
            });
            rows.collect()
        }
    }
}
