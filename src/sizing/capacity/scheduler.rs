//! The YARN queue of a plan's Tez AMs: whether it takes them, and how large it is.

use itertools::Itertools as _;

use super::lookup::Lookup;
use super::memory::Mib;
use super::queue::QueueCapacity;
use crate::hive::names::{QUEUE_SETTING, leaf, parent};
use crate::plan::draft::Text;
use crate::plan::to_double;
use crate::text::diagnostic::Finding;
use crate::text::source::Spanned;

pub(super) const SCHEDULER: &str = "yarn.scheduler.capacity";
const MAX_DEPTH: usize = 40;

#[derive(Debug, Default)]
pub(crate) struct AmQueue {
    pub path: Option<String>,
    /// Why YARN would start no AM in it.
    pub refusal: Option<Text>,
    /// The node label that its AMs run on. No file tells how many nodes have it.
    pub partition: Option<String>,
    pub guaranteed: Option<Mib>,
    /// What it can grow to while other queues are idle.
    pub ceiling: Option<Mib>,
    /// `None` if the daemons' queue is not known.
    pub has_daemons: Option<bool>,
    /// What the daemons' queue is guaranteed.
    pub daemon_guarantee: Option<Mib>,
    /// The most applications that may run in it, where a setting says.
    pub most_applications: Option<Spanned<i64>>,
    /// What else may keep its AMs from running, and cannot be worked out.
    pub doubts: Vec<String>,
}

fn upwards(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

impl Lookup<'_> {
    fn of_queue(&self, path: &str, key: &str) -> Option<&Text> {
        self.text(&format!("{SCHEDULER}.{path}.{key}"))
    }

    fn child_queues(&self, path: &str) -> Vec<String> {
        let names = self.of_queue(path, "queues").into_iter().flat_map(|names| names.split(','));
        names
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .unique()
            .map(|name| format!("{path}.{name}"))
            .collect()
    }

    /// With no list of queues, those that have a capacity.
    fn queues(&self) -> Vec<String> {
        let mut paths = self.child_queues("root");
        if paths.is_empty() {
            let all = self.settings.keys().filter_map(|key| {
                key.strip_prefix(SCHEDULER)?.strip_prefix('.')?.strip_suffix(".capacity")
            });
            return all.filter(|path| !path.contains("node-labels")).map(str::to_owned).collect();
        }
        let mut next = 0;
        while let Some(path) = paths.get(next) {
            let children = if upwards(path).count() < MAX_DEPTH {
                self.child_queues(path)
            } else {
                Vec::new()
            };
            paths.extend(children);
            next += 1;
        }
        paths
    }

    pub(super) fn am_queue(&self, total: Option<Mib>) -> AmQueue {
        let is_other_scheduler = self
            .text("yarn.resourcemanager.scheduler.class")
            .is_some_and(|class| !class.ends_with("CapacityScheduler"));
        let Some(name) = self.text(QUEUE_SETTING).filter(|_| !is_other_scheduler) else {
            return AmQueue::default();
        };
        let all = self.queues();
        // Hive names a queue by its last part, or by its path.
        let named = |name: &str| {
            let found = all
                .iter()
                .filter(|path| *path == name || path.ends_with(&format!(".{name}")))
                .collect_vec();
            let leaves = found
                .iter()
                .copied()
                .filter(|path| self.of_queue(path, "queues").is_none())
                .collect_vec();
            if leaves.is_empty() { found } else { leaves }
        };
        let refused =
            |why: String| AmQueue { refusal: Some(name.span.holding(why)), ..AmQueue::default() };
        let may_create = self.settings.iter().any(|(key, value)| {
            key.contains(".auto-")
                && key.ends_with(".enabled")
                && value.eq_ignore_ascii_case("true")
        });
        let path = match named(name)[..] {
            [] if may_create || self.of_queue("root", "queues").is_none() => {
                return AmQueue::default();
            }
            [] => return refused(format!("YARN has no queue `{}`", name.value)),
            [path] if self.of_queue(path, "queues").is_some() => {
                return refused(format!(
                    "YARN's queue `{path}` is a parent, and only leaves take applications"
                ));
            }
            [path] => path,
            ref several => {
                return refused(format!(
                    "`{}` may be any of {}",
                    name.value,
                    several.iter().join(", ")
                ));
            }
        };
        let is_stopped = |path: &&str| {
            self.of_queue(path, "state").is_some_and(|state| state.eq_ignore_ascii_case("stopped"))
        };
        if let Some(stopped) = upwards(path).find(is_stopped) {
            return refused(format!("YARN's queue `{stopped}` is stopped"));
        }
        let partition =
            upwards(path).find_map(|path| self.of_queue(path, "default-node-label-expression"));
        let size = |key| self.queue_memory(path, key, total).filter(|_| partition.is_none());
        let daemons = self.text("hive.llap.daemon.queue.name").map(|name| named(name));
        let lacks_daemon_queue = daemons.as_ref().is_some_and(Vec::is_empty);
        AmQueue {
            refusal: None,
            partition: partition.map(|label| label.value.clone()),
            guaranteed: size("capacity"),
            ceiling: size("maximum-capacity"),
            daemon_guarantee: daemons
                .as_ref()
                .and_then(|paths| self.queue_memory(paths.first()?, "capacity", total)),
            has_daemons: daemons.map(|paths| paths == [path]),
            most_applications: self.most_applications(path),
            doubts: self.doubts(path, lacks_daemon_queue),
            path: Some(path.clone()),
        }
    }

    fn most_applications(&self, path: &str) -> Option<Spanned<i64>> {
        let own = upwards(path)
            .filter_map(|path| self.of_queue(path, "max-parallel-apps"))
            .chain(self.of_queue(path, "maximum-applications"));
        let general = ["max-parallel-apps", "user.max-parallel-apps"]
            .into_iter()
            .filter_map(|key| self.text(&format!("{SCHEDULER}.{key}")));
        // A queue's own limit takes the place of the general one.
        let general = general.skip(usize::from(
            self.of_queue(path, "max-parallel-apps").is_some()
                && self.text(&format!("{SCHEDULER}.max-parallel-apps")).is_some(),
        ));
        let limits = own.chain(general).filter_map(|text| {
            Some(text.span.holding(text.parse::<i64>().ok().filter(|&most| most >= 0)?))
        });
        limits.min_by_key(|most| most.value)
    }

    /// The largest container in a queue, where a setting says.
    pub(super) fn largest_container(
        &self,
        path: Option<&str>,
    ) -> Result<Option<Spanned<Mib>>, Finding> {
        let own = path
            .into_iter()
            .flat_map(upwards)
            .map(|path| format!("{SCHEDULER}.{path}.maximum-allocation-mb"));
        own.chain(["yarn.scheduler.maximum-allocation-mb".to_owned()])
            .find_map(|key| self.memory(&key).transpose())
            .transpose()
    }

    fn doubts(&self, path: &str, lacks_daemon_queue: bool) -> Vec<String> {
        let general = |key: &str| {
            self.text(&format!("{SCHEDULER}.{key}"))
                .map(|value| value.to_lowercase())
                .unwrap_or_default()
        };
        let rules = general("queue-mappings");
        let mut targets = rules.split(',').filter_map(|rule| rule.trim().rsplit(':').next());
        let is_unbalanced = |above: &str| {
            let percents = self
                .child_queues(above)
                .into_iter()
                .map(|child| self.of_queue(&child, "capacity")?.parse::<f64>().ok());
            percents.sum::<Option<f64>>().is_some_and(|sum| sum > 100.05)
        };
        let doubts = [
            (
                leaf(path) == "default"
                    || targets.any(|target| leaf(target).eq_ignore_ascii_case(leaf(path))),
                "the queue's other tenants: it is `default`, or a mapping sends others to it",
            ),
            (
                general("mapping-rule-format") == "json"
                    || !rules.is_empty() && general("queue-mappings-override.enable") == "true",
                "YARN's placement rules, which may send the AMs elsewhere, or others to their queue",
            ),
            (
                general("resource-calculator").contains("dominant"),
                "cores, which this scheduler counts as well as memory",
            ),
            (
                upwards(path).skip(1).any(is_unbalanced),
                "the queues' capacities, which sum to more than 100",
            ),
            (lacks_daemon_queue, "the daemons' queue, which is not among YARN's"),
        ];
        doubts
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, doubt)| doubt.to_owned())
            .collect()
    }

    /// By `capacity` or by `maximum-capacity`, each of which is a part of the parent's own.
    fn queue_memory(&self, path: &str, key: &str, total: Option<Mib>) -> Option<Mib> {
        let Some(above) = parent(path) else { return total };
        let whole = || self.queue_memory(above, key, total);
        let written = self.of_queue(path, key).map(|text| text.as_str());
        if key != "capacity" && written.is_none_or(|text| text.starts_with("-1")) {
            return whole();
        }
        let share = match QueueCapacity::parse(written?)? {
            QueueCapacity::Memory(memory) => return memory.try_into().ok().map(Mib),
            QueueCapacity::Percent(percent) => to_double(percent) / 100.0,
            QueueCapacity::Weight(weight) => {
                let siblings = self.child_queues(above).into_iter().map(|path| {
                    match QueueCapacity::parse(self.of_queue(&path, key)?)? {
                        QueueCapacity::Weight(weight) => Some(to_double(weight)),
                        _ => None,
                    }
                });
                to_double(weight) / siblings.sum::<Option<f64>>().filter(|&sum| sum > 0.0)?
            }
        };
        Some(whole()?.times(share))
    }
}
