//! Seeded plans and pairs of plans, drawn from few names so that they collide.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::spec::{Pool, Spec, Trigger, is_within, parent};
use super::state::CONDITIONS;

const POOLS: [&str; 13] = [
    "bi",
    "bi2",
    "b",
    "etl",
    "etl_x",
    "et",
    "default",
    "default_etl",
    "parked_1_pool",
    "user",
    "ad-hoc",
    "select",
    "2024",
];
/// How many of `POOLS` need no backticks, and so can be moved to.
const BARE_POOLS: usize = 9;
const TRIGGERS: [&str; 4] = ["slow", "slow2", "table", "big-scan"];
const NAMES: [&str; 5] = ["ann", "bob", "o'neil", "corp\\cy", "sales, emea"];
const POLICIES: [Option<&str>; 6] =
    [None, None, Some("fair"), Some("FAIR"), Some("default"), Some("fifo")];
const WHOLE: u32 = 1_000_000;

pub(crate) struct Pair {
    pub live: Spec,
    pub is_live_valid: bool,
    pub wanted: Spec,
}

pub(crate) struct Random(pub Rng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.0.usize(..items.len())].clone()
    }

    pub(crate) fn one_in(&mut self, times: u32) -> bool {
        self.0.u32(..times) == 0
    }

    fn path(&mut self, spec: &Spec) -> Option<String> {
        self.0.choice(spec.pools.keys().cloned().collect::<Vec<_>>())
    }

    fn free_path(&mut self, spec: &Spec) -> Option<String> {
        let (above, leaf) = (self.path(spec).filter(|_| self.one_in(2)), self.pick(&POOLS));
        Some(above.map_or(leaf.to_owned(), |above| format!("{above}.{leaf}")))
            .filter(|path| !spec.pools.contains_key(path))
    }

    pub(crate) fn plan(&mut self, name: &str, status: &'static str) -> Spec {
        let mut spec = Spec { name: name.to_owned(), status, ..Spec::default() };
        (0..self.0.u32(1..6)).for_each(|_| self.add_pool(&mut spec));
        (0..self.0.u32(2..9)).for_each(|_| self.change_contents(&mut spec));
        self.make_valid(&mut spec);
        spec
    }

    fn add_pool(&mut self, spec: &mut Spec) {
        if let Some(path) = self.free_path(spec) {
            let pool = Pool {
                millionths: self.0.u32(..500) * 1000,
                slots: self.0.u32(1..6),
                policy: self.pick(&POLICIES),
                ..Pool::default()
            };
            spec.pools.insert(path, pool);
        }
    }

    /// Anything but the tree of pools.
    pub(crate) fn change_contents(&mut self, spec: &mut Spec) {
        let (path, trigger) = (self.path(spec), self.pick(&TRIGGERS).to_owned());
        let subject =
            (self.pick(&["USER", "USER", "GROUP", "APPLICATION"]), self.pick(&NAMES).to_owned());
        let pool = path.as_ref().and_then(|path| spec.pools.get_mut(path));
        match (self.0.u32(..13), pool) {
            (0, Some(pool)) => pool.slots = self.0.u32(1..6),
            (1, Some(pool)) => pool.policy = self.pick(&POLICIES),
            (2, Some(pool)) => {
                (pool.millionths, _) = (self.0.u32(..WHOLE), pool.triggers.pop_first());
            }
            (3..=5, pool) => {
                pool.filter(|_| !self.one_in(4))
                    .map_or(&mut spec.unmanaged, |pool| &mut pool.triggers)
                    .insert(trigger.clone());
                let target = self.path(spec).filter(|_| self.one_in(2));
                spec.triggers.insert(trigger, Trigger { when: self.pick(&CONDITIONS).0, target });
            }
            (6, _) => drop((spec.triggers.remove(&trigger), spec.mappings.pop_first())),
            (7, _) => spec.default_pool = path.filter(|_| !self.one_in(4)),
            (8, _) => spec.parallelism = self.one_in(2).then(|| self.0.u32(60..63)),
            (9, _) => spec.mappings.values_mut().take(1).for_each(|(_, order)| *order += 1),
            (10, _) => {
                spec.mappings.values_mut().take(2).for_each(|(pool, _)| pool.clone_from(&path));
            }
            _ => drop(
                spec.mappings.insert(subject, (path.filter(|_| !self.one_in(5)), self.0.u32(..2))),
            ),
        }
    }

    pub(crate) fn change_tree(&mut self, spec: &mut Spec) {
        match self.path(spec).filter(|_| self.one_in(2)) {
            Some(path) => spec.pools.retain(|other, _| !is_within(other, &path)),
            None => self.add_pool(spec),
        }
    }

    /// Returns the old path and the new one.
    pub(crate) fn rename_pool(&mut self, spec: &mut Spec) -> Option<(String, String)> {
        let (from, to) =
            self.path(spec).zip(self.free_path(spec)).filter(|(from, to)| !is_within(to, from))?;
        spec.move_pool(&from, &to);
        spec.pools.get_mut(&to)?.renamed_from = Some(from.clone());
        Some((from, to))
    }

    fn swap_names(&mut self, spec: &mut Spec) {
        let Some((a, b)) = self
            .path(spec)
            .zip(self.path(spec))
            .filter(|(a, b)| !is_within(a, b) && !is_within(b, a))
        else {
            return;
        };
        for (from, to) in [(&*a, "spare"), (&*b, &*a), ("spare", &*b)] {
            spec.move_pool(from, to);
        }
        for (new, old) in [(&a, &b), (&b, &a)] {
            spec.pools.get_mut(new).unwrap().renamed_from = Some(old.clone());
        }
    }

    /// Mends what the changes have broken, touching as little as it can.
    pub(crate) fn make_valid(&mut self, spec: &mut Spec) {
        if spec.pools.is_empty() {
            self.add_pool(spec);
        }
        let paths: Vec<String> = spec.pools.keys().cloned().collect();
        for above in paths.iter().map(|path| parent(path)).collect::<BTreeSet<_>>() {
            let mut left = if above.is_some() { WHOLE - 1 } else { WHOLE };
            let mut siblings: Vec<_> = spec
                .pools
                .iter_mut()
                .filter(|(path, _)| parent(path) == above)
                .map(|(_, pool)| pool)
                .collect();
            for pool in &mut siblings {
                pool.millionths = pool.millionths.min(left);
                left -= pool.millionths;
            }
            siblings[0].millionths += if above.is_some() { 0 } else { left };
        }
        for path in spec.mappings.values_mut().map(|(pool, _)| pool).chain([&mut spec.default_pool])
        {
            if path.as_ref().is_some_and(|path| !paths.contains(path)) {
                *path = Some(self.pick(&paths));
            }
        }
        for trigger in spec.triggers.values_mut() {
            trigger.target.take_if(|path| {
                !paths.contains(path)
                    || path.split('.').any(|name| !POOLS[..BARE_POOLS].contains(&name))
            });
        }
        let mut former = BTreeSet::new();
        for (path, pool) in &mut spec.pools {
            pool.triggers.retain(|name| spec.triggers.contains_key(name));
            let whole = |old: &str| {
                parent(path)
                    .filter(|_| !old.contains('.'))
                    .map_or(old.to_owned(), |above| format!("{above}.{old}"))
            };
            pool.renamed_from.take_if(|old| !former.insert(whole(old)));
        }
        spec.unmanaged.retain(|name| spec.triggers.contains_key(name));
    }

    /// Something that Hive stores but that no valid plan has.
    fn spoil(&mut self, spec: &mut Spec) {
        let path = self.path(spec).unwrap();
        match self.0.u32(..5) {
            0 => spec.pools.get_mut(&path).unwrap().millionths = 75 * WHOLE,
            1 => spec.pools.get_mut(&path).unwrap().slots = 0,
            2 => drop(spec.pools.insert("BI".to_owned(), Pool { slots: 1, ..Pool::default() })),
            3 => drop(spec.triggers.insert(
                "lost".to_owned(),
                Trigger { when: CONDITIONS[0].0, target: Some("Gone".to_owned()) },
            )),
            _ => {
                drop(spec.mappings.insert(
                    ("USER", self.pick(&["", "${x}", "a;b--c"]).to_owned()),
                    (Some(path), 0),
                ));
            }
        }
    }

    pub(crate) fn pair(
        &mut self,
        name: &str,
        live_status: &'static str,
        wanted_status: &'static str,
    ) -> Pair {
        let mut live = self.plan(name, live_status);
        let mut wanted = if self.one_in(5) {
            self.plan(name, wanted_status)
        } else {
            Spec { status: wanted_status, ..live.clone() }
        };
        for _ in 0..self.0.u32(..6) {
            match self.0.u32(..8) {
                0 | 1 => drop(self.rename_pool(&mut wanted)),
                2 => self.swap_names(&mut wanted),
                3 | 4 => self.change_tree(&mut wanted),
                _ => self.change_contents(&mut wanted),
            }
        }
        self.make_valid(&mut wanted);
        if self.one_in(8) {
            wanted.renamed_from =
                Some(std::mem::replace(&mut wanted.name, format!("{name}_renamed")));
        }
        let is_live_valid = !self.one_in(5);
        if !is_live_valid {
            self.spoil(&mut live);
        }
        Pair { live, is_live_valid, wanted }
    }

    /// Pairs for one server: at most one live plan is ACTIVE, and at most one wanted.
    pub(crate) fn pairs(&mut self, count: usize) -> Vec<Pair> {
        let active = [self.0.usize(..=count), self.0.usize(..=count)];
        let pairs = (0..count).map(|index| {
            let [live, wanted] = active.map(|active| {
                if active == index { "ACTIVE" } else { self.pick(&["ENABLED", "DISABLED"]) }
            });
            self.pair(&format!("p{index}"), live, wanted)
        });
        pairs.collect()
    }
}
