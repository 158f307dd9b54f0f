//! Statement counts against a lower bound that is worked out from the two plans alone.

use std::collections::BTreeSet;

use crate::random_pairs::{diff, options, run};
use crate::support::cli::changes;
use crate::support::random::{Pair, Random};
use crate::support::spec::{Pool, Spec};
use crate::support::state::meaning;

fn keys<'a, K: Ord, V>(
    a: &'a std::collections::BTreeMap<K, V>,
    b: &'a std::collections::BTreeMap<K, V>,
) -> BTreeSet<&'a K> {
    a.keys().chain(b.keys()).collect()
}

/// No statement changes two objects, but for what DROP and SET PATH take along. So each object that
/// differs needs one. `renamed` is a pool that has been moved in `live` already, and still needs its statement.
fn lower_bound(live: &Spec, wanted: &Spec, renamed: Option<&str>) -> usize {
    let values =
        |pool: Option<&Pool>| pool.map(|pool| (pool.millionths, pool.slots, pool.is_fifo()));
    let pools = keys(&live.pools, &wanted.pools).into_iter();
    let pools = pools.filter(|path| {
        values(live.pools.get(*path)) != values(wanted.pools.get(*path)) || renamed == Some(path)
    });

    let rule = |spec: &Spec, name| {
        spec.triggers.get(name).map(|trigger| (meaning(trigger.when), trigger.target.clone()))
    };
    let triggers = keys(&live.triggers, &wanted.triggers)
        .into_iter()
        .filter(|name| rule(live, *name) != rule(wanted, *name));

    let none = BTreeSet::new();
    let places = wanted.pools.iter().map(|(path, pool)| {
        (live.pools.get(path).map_or(&none, |old| &old.triggers), &pool.triggers)
    });
    let attachments = places
        .chain([(&live.unmanaged, &wanted.unmanaged)])
        .flat_map(|(old, new)| old.symmetric_difference(new));
    let attachments = attachments.filter(|name| wanted.triggers.contains_key(*name));

    // Only DROP and CREATE together change an order.
    let mappings = keys(&live.mappings, &wanted.mappings).into_iter().map(|key| {
        match (live.mappings.get(key), wanted.mappings.get(key)) {
            (Some(old), Some(new)) if old.1 != new.1 => 2,
            (old, new) => usize::from(old != new),
        }
    });

    // One SET and one UNSET serve both settings.
    let settings = [
        (live.parallelism != wanted.parallelism).then_some(wanted.parallelism.is_some()),
        (live.default_pool != wanted.default_pool).then_some(wanted.default_pool.is_some()),
    ];
    let settings: BTreeSet<bool> = settings.into_iter().flatten().collect();
    pools.count()
        + triggers.count()
        + attachments.count()
        + mappings.sum::<usize>()
        + settings.len()
}

#[test]
fn a_migration_has_no_statement_to_spare() {
    let (mut exact, mut with_traps) = (0, 0);
    for seed in 0..2000 {
        let mut random = Random::new(seed);
        let (status, swap) = random.pick(&[("DISABLED", 0), ("ENABLED", 3), ("ACTIVE", 3)]);
        let live = random.plan("p", status);
        let mut moved = live.clone();
        let renamed = random.one_in(3).then(|| random.rename_pool(&mut moved)).flatten();
        let mut wanted = moved.clone();
        for _ in 0..random.0.u32(..6) {
            if renamed.is_none() && random.one_in(2) {
                random.change_tree(&mut wanted);
            } else {
                random.change_contents(&mut wanted);
            }
        }
        random.make_valid(&mut wanted);
        // A bare former name could also mean a sibling.
        if renamed.as_ref().is_some_and(|(from, to)| {
            to.rsplit_once('.')
                .is_some_and(|(above, _)| live.pools.contains_key(&format!("{above}.{from}")))
        }) {
            continue;
        }
        let edits = lower_bound(&moved, &wanted, renamed.as_ref().map(|(_, to)| to.as_str()));
        let bound = if edits == 0 { 0 } else { edits + swap };
        let is_prefix = |gone: &&String| {
            !wanted.pools.contains_key(*gone)
                && wanted.pools.keys().any(|path| path.starts_with(*gone))
        };
        let trapped = moved.pools.keys().filter(is_prefix).count();

        let dump = run(&live.sql(true), None, &options(seed));
        let sql = diff(&[Pair { live, is_live_valid: true, wanted }], &dump, &options(seed));
        let explained = sql.matches("-- DROP POOL matches by prefix").count();
        assert_eq!(changes(&sql).len(), bound + explained, "seed {seed}\n{sql}");
        assert!(explained <= trapped, "seed {seed}\n{sql}");
        *(if explained == 0 { &mut exact } else { &mut with_traps }) += 1;
    }
    assert!(exact > 1500 && with_traps > 20, "{exact} {with_traps}");
}
