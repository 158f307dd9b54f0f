//! Which live pool becomes which wanted pool.

use std::collections::BTreeMap;

use crate::hive::names::{join, leaf, parent};
use crate::hive::stored::StoredPlan;

#[derive(Default)]
pub(super) struct Identity<'a> {
    live_of: BTreeMap<&'a str, &'a str>,
    wanted_of: BTreeMap<&'a str, &'a str>,
}

impl<'a> Identity<'a> {
    pub(super) fn new(
        live: &'a StoredPlan,
        wanted: &'a StoredPlan,
        former_pools: &BTreeMap<&str, &str>,
    ) -> Self {
        // A child may state its former name under a parent that is itself renamed, so renames are
        // resolved from the top down. Those that were found then claim their pools before any other.
        let mut renamed = Self::default();
        let mut first_pass = Self::default();
        for path in wanted.pools.keys() {
            let former =
                if live.pools.contains_key(path) { None } else { former_pools.get(path.as_str()) };
            let candidates = former
                .map(|former| first_pass.former_paths(path, former, wanted))
                .unwrap_or_default();
            match renamed.claim(path, &candidates, live) {
                Some(old) => drop(first_pass.live_of.insert(path, old)),
                None => drop(first_pass.claim(path, &first_pass.unrenamed_paths(path), live)),
            }
        }
        let mut identity = renamed;
        for path in wanted.pools.keys() {
            if !identity.live_of.contains_key(path.as_str()) {
                identity.claim(path, &identity.unrenamed_paths(path), live);
            }
        }
        identity
    }

    /// `former` may be a whole path, old or under today's names, or a name among the siblings.
    fn former_paths(&self, path: &str, former: &str, wanted: &StoredPlan) -> Vec<String> {
        let sibling = (!former.contains('.')).then(|| join(parent(path), former));
        let written = sibling.into_iter().chain([former.to_owned()]);
        let mut paths: Vec<String> = written.flat_map(|path| self.unrenamed_paths(&path)).collect();
        paths.sort_by_key(|path| wanted.pools.contains_key(path));
        paths
    }

    /// Where a pool is now if it only follows its parent, or stays where it is.
    fn unrenamed_paths(&self, path: &str) -> Vec<String> {
        let carried = parent(path)
            .and_then(|parent| self.live(parent))
            .map(|old| join(Some(old), leaf(path)));
        carried.into_iter().chain([path.to_owned()]).collect()
    }

    fn claim(
        &mut self,
        path: &'a str,
        candidates: &[String],
        live: &'a StoredPlan,
    ) -> Option<&'a str> {
        let existing =
            candidates.iter().filter_map(|candidate| live.pools.get_key_value(candidate));
        let old =
            existing.map(|(old, _)| old.as_str()).find(|old| !self.wanted_of.contains_key(old))?;
        self.live_of.insert(path, old);
        self.wanted_of.insert(old, path);
        Some(old)
    }

    /// The live path of a wanted pool, unless it is new.
    pub(super) fn live(&self, wanted: &str) -> Option<&'a str> {
        self.live_of.get(wanted).copied()
    }

    /// The wanted path of a live pool, unless it is to be dropped.
    pub(super) fn wanted(&self, live: &str) -> Option<&'a str> {
        self.wanted_of.get(live).copied()
    }
}
