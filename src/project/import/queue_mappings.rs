//! YARN's `queue-mappings` as Hive's. In YARN the first rule that matches wins, and in Hive the lowest order.

use std::collections::BTreeSet;

use itertools::Itertools as _;

use crate::hive::names::{leaf, normalize};
use crate::plan::yaml::{PlanFile, Yaml};

/// `leaves` are the paths of the queues that take applications. Returns each rule that is left out, and why.
pub(super) fn convert(rules: &str, leaves: &[&str], file: &mut PlanFile) -> Vec<String> {
    let by_name = leaves.iter().into_group_map_by(|path| leaf(path));
    let paths: BTreeSet<&str> = leaves.iter().copied().collect();
    let pool = |queue: &str| {
        let path = queue.strip_prefix("root.").unwrap_or(queue);
        let named = || by_name.get(queue)?.iter().exactly_one().ok().copied();
        paths.get(path).or_else(named).map(|path| normalize(path))
    };
    let (mut left_out, mut seen, mut catch_all) = (Vec::new(), BTreeSet::new(), None);
    for (order, rule) in rules.split(',').map(str::trim).filter(|rule| !rule.is_empty()).enumerate()
    {
        let reason = match rule.split(':').map(str::trim).collect_vec()[..] {
            _ if catch_all.is_some() => "an earlier rule takes everybody",
            [_, _, queue] if queue.contains('%') => {
                "Hive has no placeholders; map each user or group by name"
            }
            [kind @ ("u" | "g"), name, queue] => match pool(queue) {
                None => "there is not exactly one such leaf queue",
                pool if (kind, name) == ("u", "%user") => {
                    catch_all = pool;
                    continue;
                }
                Some(_) if name.contains('%') => {
                    "Hive has no placeholders; map each user or group by name"
                }
                Some(_) if !seen.insert((kind, normalize(name))) => "an earlier rule has this name",
                Some(pool) => {
                    file.push(
                        "mappings",
                        Yaml::object([
                            (
                                if kind == "u" { "users" } else { "groups" },
                                Some(Yaml::List(vec![Yaml::text(name)])),
                            ),
                            ("pool", Some(Yaml::text(&pool))),
                            ("order", Some(Yaml::plain(&(order + 1)))),
                        ]),
                    );
                    continue;
                }
            },
            _ => "this is not u:user:queue or g:group:queue",
        };
        left_out.push(format!("queue-mappings {rule}: {reason}"));
    }
    if let Some(default) = catch_all.or_else(|| pool("default")) {
        file.set(vec!["default_pool".to_owned()], Yaml::text(&default));
    }
    left_out
}
