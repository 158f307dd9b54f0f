//! A plan as the tests see it, with its own way to YAML and to SQL. It shares no code with the product.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spec {
    pub name: String,
    pub status: &'static str,
    pub renamed_from: Option<String>,
    pub parallelism: Option<u32>,
    pub default_pool: Option<String>,
    pub pools: BTreeMap<String, Pool>,
    pub triggers: BTreeMap<String, Trigger>,
    pub unmanaged: BTreeSet<String>,
    /// By kind and name: the pool, and the order.
    pub mappings: BTreeMap<(&'static str, String), (Option<String>, u32)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pool {
    pub millionths: u32,
    pub slots: u32,
    pub policy: Option<&'static str>,
    pub triggers: BTreeSet<String>,
    pub renamed_from: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trigger {
    /// As Hive takes it.
    pub when: &'static str,
    /// `None` kills.
    pub target: Option<String>,
}

pub(crate) fn parent(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(parent, _)| parent)
}

pub(crate) fn is_within(path: &str, ancestor: &str) -> bool {
    path == ancestor || path.starts_with(&format!("{ancestor}."))
}

fn ticked(path: &str) -> String {
    format!("`{}`", path.replace('.', "`.`"))
}

impl Pool {
    pub(crate) fn fraction(&self) -> f64 {
        format!("{}e-6", self.millionths).parse().unwrap()
    }

    pub(crate) fn is_fifo(&self) -> bool {
        self.policy.is_some_and(|policy| policy.eq_ignore_ascii_case("fifo"))
    }
}

impl Trigger {
    pub(crate) fn action(&self) -> String {
        self.target.as_ref().map_or("KILL".to_owned(), |target| format!("MOVE TO {target}"))
    }
}

impl Spec {
    /// Written by a second YAML library.
    pub(crate) fn yaml(&self) -> String {
        let triggers = self.triggers.iter().map(|(name, trigger)| {
            (name.clone(), json!({"when": trigger.when, "do": trigger.action()}))
        });
        let mappings = self.mappings.iter().map(|((kind, name), (pool, order))| {
            json!({format!("{}s", kind.to_lowercase()): [name], "pool": pool, "unmanaged": pool.is_none(), "order": order})
        });
        let plan = json!({
            "name": self.name,
            "status": self.status.to_lowercase(),
            "renamed_from": self.renamed_from,
            "parallelism": self.parallelism,
            "default_pool": self.default_pool,
            "pools": self.children(None),
            "triggers": triggers.collect::<serde_json::Map<_, _>>(),
            "unmanaged": {"triggers": self.unmanaged},
            "mappings": mappings.collect::<Vec<_>>(),
        });
        serde_yaml::to_string(&plan).unwrap()
    }

    fn children(&self, of: Option<&str>) -> Value {
        let children =
            self.pools.iter().filter(|(path, _)| parent(path) == of).map(|(path, pool)| {
                let written = json!({
                    "fraction": pool.fraction(),
                    "parallelism": pool.slots,
                    "policy": pool.policy,
                    "triggers": pool.triggers,
                    "renamed_from": pool.renamed_from,
                    "pools": self.children(Some(path)),
                });
                (path.rsplit('.').next().unwrap().to_owned(), written)
            });
        Value::Object(children.collect())
    }

    /// The plain statements that store the contents under `name`, which stays DISABLED.
    pub(crate) fn contents_sql(&self, name: &str) -> Vec<String> {
        let limit = self
            .parallelism
            .map(|slots| format!(" WITH QUERY_PARALLELISM={slots}"))
            .unwrap_or_default();
        let mut sql = vec![
            format!("CREATE RESOURCE PLAN `{name}`{limit}"),
            format!("ALTER RESOURCE PLAN `{name}` UNSET DEFAULT POOL"),
            format!("DROP POOL `{name}`.default"),
        ];
        for (trigger, rule) in &self.triggers {
            let action = rule
                .target
                .as_ref()
                .map_or("KILL".to_owned(), |target| format!("MOVE TO {}", ticked(target)));
            sql.push(format!("CREATE TRIGGER `{name}`.`{trigger}` WHEN {} DO {action}", rule.when));
        }
        for (path, pool) in &self.pools {
            let (path, policy) = (
                ticked(path),
                pool.policy
                    .map(|policy| format!(", SCHEDULING_POLICY='{policy}'"))
                    .unwrap_or_default(),
            );
            sql.push(format!(
                "CREATE POOL `{name}`.{path} WITH ALLOC_FRACTION={}, QUERY_PARALLELISM={}{policy}",
                pool.fraction(),
                pool.slots
            ));
            sql.extend(
                pool.triggers.iter().map(|trigger| {
                    format!("ALTER TRIGGER `{name}`.`{trigger}` ADD TO POOL {path}")
                }),
            );
        }
        sql.extend(
            self.unmanaged
                .iter()
                .map(|trigger| format!("ALTER TRIGGER `{name}`.`{trigger}` ADD TO UNMANAGED")),
        );
        for ((kind, who), (pool, order)) in &self.mappings {
            let place =
                pool.as_ref().map_or("UNMANAGED".to_owned(), |pool| format!("TO {}", ticked(pool)));
            sql.push(format!(
                "CREATE {kind} MAPPING \"{who}\" IN `{name}` {place} WITH ORDER {order}"
            ));
        }
        sql.extend(
            self.default_pool.iter().map(|path| {
                format!("ALTER RESOURCE PLAN `{name}` SET DEFAULT POOL={}", ticked(path))
            }),
        );
        sql
    }

    /// A script that stores the plan with its status. REPLACE puts even an invalid one live.
    pub(crate) fn sql(&self, is_valid: bool) -> String {
        let name = &self.name;
        let enable = format!(
            "ALTER RESOURCE PLAN `{name}` ENABLE{}",
            if self.status == "ACTIVE" { " ACTIVATE" } else { "" }
        );
        let sql = match (self.status, is_valid) {
            ("DISABLED", _) => self.contents_sql(name),
            (_, true) => [self.contents_sql(name), vec![enable]].concat(),
            (_, false) => {
                let swap = [
                    format!("CREATE RESOURCE PLAN `{name}`"),
                    enable,
                    format!("REPLACE RESOURCE PLAN `{name}` WITH staged"),
                ];
                [self.contents_sql("staged"), swap.to_vec()].concat()
            }
        };
        sql.join(";\n") + ";\n"
    }

    /// As SET PATH does it, which leaves MOVE targets alone.
    pub(crate) fn move_pool(&mut self, from: &str, to: &str) {
        let moved = |path: &str| {
            if is_within(path, from) {
                format!("{to}{}", &path[from.len()..])
            } else {
                path.to_owned()
            }
        };
        self.pools = std::mem::take(&mut self.pools)
            .into_iter()
            .map(|(path, pool)| (moved(&path), pool))
            .collect();
        for path in self
            .mappings
            .values_mut()
            .map(|(pool, _)| pool)
            .chain([&mut self.default_pool])
            .flatten()
        {
            *path = moved(path);
        }
    }
}
