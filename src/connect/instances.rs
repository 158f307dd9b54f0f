//! The HiveServer2 instances of one cluster, and their metrics.

use itertools::Itertools as _;

use super::mark::Mark;
use super::server::{Depth, Registered, Server, ServerError};
use super::url::JdbcUrl;
use crate::hive::dump::Dump;
use crate::hive::metrics::{Metrics, NoMetrics, Scrape};
use crate::hive::stored::{Plans, active_plan, is_same};

/// What messages call a server that has no name of its own.
pub(crate) const UNNAMED: &str = "HiveServer2";

/// Reads the metrics of every instance, always in the same order.
pub(crate) type ReadMetrics<'a> = Box<dyn FnMut() -> Vec<Scrape> + 'a>;

/// The HiveServer2 instances of one cluster. The first runs a change, and each of the others then loads it.
pub struct Instances<'a> {
    pub(crate) first: Instance<'a>,
    pub(crate) others: Vec<Instance<'a>>,
    /// With none, each server is asked for its own.
    pub(crate) metrics: Option<ReadMetrics<'a>>,
    /// Whether the user has said which instances there are.
    pub(crate) is_listed: bool,
    /// Whether `first` is an environment's own URL that is not among its `instances`, as a balancer's is not.
    pub(crate) is_first_unlisted: bool,
    /// How many of `others` were given before ZooKeeper was first asked.
    listed: Option<usize>,
    /// The most servers that ZooKeeper has listed during the run.
    registered: usize,
    /// Why ZooKeeper could not be read when it was last asked.
    pub(super) unreadable: Option<String>,
}

/// What ZooKeeper has added to what was known of a cluster, by the servers' addresses.
pub(crate) struct Discovered {
    pub first: String,
    pub new: Vec<String>,
}

pub(crate) struct Instance<'a> {
    pub name: String,
    pub server: Box<dyn Server + 'a>,
    /// Only in a drain, and only through hiveplan's own connections.
    pub mark: Option<Mark>,
}

/// Where the metrics of one instance are.
pub(crate) struct MetricsSource {
    pub name: Option<String>,
    /// A URL or a file.
    pub location: Option<String>,
}

impl<'a> Instances<'a> {
    /// A cluster with this one instance. A drain takes its counts from [`Server::metrics`].
    #[must_use]
    pub fn new(server: impl Server + 'a) -> Self {
        let first = Instance::new(UNNAMED.to_owned(), Box::new(server));
        Self {
            first,
            others: Vec::new(),
            metrics: None,
            is_listed: false,
            is_first_unlisted: false,
            unreadable: None,
            listed: None,
            registered: 0,
        }
    }

    /// Adds an instance that serves at the same time. Messages call it `name`.
    #[must_use]
    pub fn with(mut self, name: &str, server: impl Server + 'a) -> Self {
        self.others.push(Instance::new(name.to_owned(), Box::new(server)));
        self.is_listed = true;
        self
    }

    /// The plans of the cluster as they are now, for [`Deployment::script`](crate::Deployment::script).
    ///
    /// # Errors
    /// If the first instance cannot be asked.
    pub fn dump(&mut self, namespace: Option<&str>) -> Result<Dump, ServerError> {
        self.first.server.dump(namespace)
    }

    pub(crate) fn all(&mut self) -> impl Iterator<Item = &mut Instance<'a>> {
        [&mut self.first].into_iter().chain(&mut self.others)
    }

    /// The hosts and ports of the instances that the user has listed.
    pub(crate) fn listed_addresses(&self) -> Vec<String> {
        let listed = 1 + self.listed.unwrap_or(self.others.len());
        let all = [&self.first].into_iter().chain(&self.others).take(if self.is_listed {
            listed
        } else {
            0
        });
        all.skip(usize::from(self.is_first_unlisted))
            .filter_map(Instance::address)
            .sorted()
            .collect()
    }

    pub(crate) fn read_metrics(&mut self) -> Vec<Scrape> {
        let unlisted = usize::from(self.is_first_unlisted);
        let mut scrapes = match &mut self.metrics {
            Some(read) => read(),
            None => self.all().skip(unlisted).map(Instance::scrape).collect(),
        };
        // An instance that is left out must not pass for an idle one.
        while scrapes.len() < self.registered {
            let instance = "another instance in ZooKeeper".to_owned();
            scrapes.push(Scrape { instance, metrics: Err(NoMetrics::NotGiven) });
        }
        let marks: Option<Vec<Mark>> = self.all().map(|instance| instance.mark.clone()).collect();
        match marks {
            Some(marks) => by_mark(scrapes, &marks),
            None => scrapes,
        }
    }

    /// Adds the servers that ZooKeeper lists, if the first instance was found there.
    pub(crate) fn discover(&mut self) -> Result<Option<Discovered>, ServerError> {
        self.unreadable = None;
        let (first, others) = match self.first.server.registered()? {
            Registered::NotAsked => return Ok(None),
            Registered::Unreadable(why) => {
                self.unreadable = Some(why);
                return Ok(None);
            }
            Registered::Servers { own, others } => (own, others),
        };
        // An environment that lists them all may spell their hosts in another way.
        let is_listed_in_full = *self.listed.get_or_insert(self.others.len()) > others.len();
        let mut new = Vec::new();
        self.registered = self.registered.max(1 + others.len());
        for (address, server) in others {
            let is_known = self.others.iter().any(|other| other.address() == Some(address.clone()));
            if !is_known && !is_listed_in_full {
                new.push(address.clone());
                self.others.push(Instance::new(address, server));
            }
        }
        Ok(Some(Discovered { first, new }))
    }
}

/// First the reading of each marked process, in their order, and then any that are left.
/// A balancer may give another server's `/jmx` each time, and that must not pass for this one's.
fn by_mark(mut scrapes: Vec<Scrape>, marks: &[Mark]) -> Vec<Scrape> {
    let mut take_own = |mark: &Mark| {
        let is_own = |metrics: &Metrics| metrics.mark.as_deref() == Some(mark.id());
        let at = scrapes.iter().position(|scrape| scrape.metrics.as_ref().is_ok_and(is_own))?;
        Some(scrapes.remove(at))
    };
    let found: Vec<Option<Scrape>> = marks.iter().map(&mut take_own).collect();
    let mut left = scrapes.into_iter();
    let mut in_its_place = || match left.next() {
        Some(Scrape { instance, metrics }) => {
            Scrape { instance, metrics: metrics.and(Err(NoMetrics::OtherServer)) }
        }
        None => {
            Scrape { instance: "another instance".to_owned(), metrics: Err(NoMetrics::NotGiven) }
        }
    };
    let mut ordered: Vec<Scrape> =
        found.into_iter().map(|own| own.unwrap_or_else(&mut in_its_place)).collect();
    ordered.extend(left);
    ordered
}

impl<'a> Instance<'a> {
    fn new(name: String, server: Box<dyn Server + 'a>) -> Self {
        Self { name, server, mark: None }
    }

    /// Its name, or else its address.
    pub(crate) fn title(&self) -> String {
        self.address().filter(|_| self.name == UNNAMED).unwrap_or(self.name.clone())
    }

    /// The hosts and ports of its URL.
    pub(crate) fn address(&self) -> Option<String> {
        self.server.url().map(|url| JdbcUrl::parse(url).address())
    }

    /// All that a change needs to know.
    pub(crate) fn dump(&mut self, namespace: Option<&str>) -> Result<Dump, ServerError> {
        self.server.dump_to_depth(namespace, Depth::MayCopy)
    }

    pub(crate) fn plans(&mut self, namespace: Option<&str>) -> Result<Plans, ServerError> {
        Ok(self.dump(namespace)?.plans(namespace))
    }

    /// Whether a glance proves that these plans, and which one is active, are as expected. If not, only a dump can tell.
    pub(crate) fn shows(
        &mut self,
        namespace: Option<&str>,
        expected: &Plans,
        names: &[&str],
    ) -> Result<bool, ServerError> {
        let present = names
            .iter()
            .copied()
            .filter(|name| expected.contains_key(*name))
            .unique()
            .collect_vec();
        // SHOW crashes on a plan with no pools.
        if present.iter().any(|name| expected[*name].pools.is_empty()) {
            return Ok(false);
        }
        // Only one plan is active, and SHOW has a plan's status.
        let lists_all = active_plan(expected).is_none_or(|active| !present.contains(&active))
            || names.iter().any(|name| !present.contains(name));
        let Some(found) = self.server.glance(namespace, &present, lists_all)? else {
            return Ok(false);
        };
        Ok(active_plan(&found) == active_plan(expected)
            && names.iter().all(|name| is_same(found.get(*name), expected.get(*name))))
    }

    /// Runs `preamble` and then `statements` in one session, and calls `done` after each of `statements`.
    pub(crate) fn run(
        &mut self,
        preamble: &[String],
        statements: &[String],
        done: &mut dyn FnMut(),
    ) -> Result<(), ServerError> {
        if statements.is_empty() {
            return Ok(());
        }
        let mut count = 0;
        self.server.run(&[preamble, statements].concat(), &mut || {
            count += 1;
            if count > preamble.len() {
                done();
            }
        })
    }

    fn scrape(&mut self) -> Scrape {
        if let Some(scrape) = self.server.scrape() {
            return scrape;
        }
        let metrics = match self.server.metrics() {
            Some(Ok(json)) => Metrics::parse(&json),
            Some(Err(error)) => Err(NoMetrics::Unreachable(error.to_string())),
            None => Err(NoMetrics::NotGiven),
        };
        Scrape { instance: self.name.clone(), metrics }
    }
}
