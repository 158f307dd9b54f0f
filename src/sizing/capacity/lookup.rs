//! What Hive's, Tez's and YARN's settings say, each read as its owner reads it.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::memory::{MAX_MIB, Mib};
use super::settings::Properties;
use crate::hive::names::QUEUE_SETTING;
use crate::hive::trigger::CounterKind;
use crate::hive::version::{Release, Target, Version};
use crate::plan::draft::Text;
use crate::plan::units;
use crate::text::diagnostic::{Code, Finding};
use crate::text::source::{Span, Spanned};

pub(super) struct Lookup<'a> {
    pub settings: &'a Properties,
    /// If so, a setting of Hive's that is absent has its default.
    pub has_hive_site: bool,
    pub span: &'a Span,
    /// The settings that were asked for, and refer to a variable.
    pub unresolved: RefCell<BTreeSet<String>>,
}

impl Lookup<'_> {
    /// A value that refers to a variable is not known.
    pub(super) fn text(&self, key: &str) -> Option<&Text> {
        let value = self.settings.get(key).filter(|value| !value.is_empty())?;
        if value.contains("${") {
            self.unresolved.borrow_mut().insert(key.to_owned());
            return None;
        }
        Some(value)
    }

    fn parsed<T>(
        &self,
        key: &str,
        what: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<Spanned<T>>, Finding> {
        let Some(text) = self.text(key) else { return Ok(None) };
        let value = parse(text).ok_or_else(|| {
            Finding::new(Code::InvalidCluster, &text.span, format!("{key} is not {what}"))
        })?;
        Ok(Some(text.span.holding(value)))
    }

    /// Hadoop writes -1 for unset.
    pub(super) fn memory(&self, key: &str) -> Result<Option<Spanned<Mib>>, Finding> {
        let value = self.parsed(key, "a whole number", |text| {
            text.parse().ok().filter(|&number| number <= MAX_MIB).map(Mib)
        })?;
        Ok(value.filter(|value| value.0 > 0))
    }

    pub(super) fn count(&self, key: &str) -> Result<Option<i64>, Finding> {
        Ok(self.memory(key)?.map(|value| value.0))
    }

    pub(super) fn number(&self, key: &str) -> Result<Option<f64>, Finding> {
        Ok(self
            .parsed(key, "a number", |text| {
                text.parse().ok().filter(|number: &f64| number.abs() < 1e6)
            })?
            .map(|number| *number))
    }

    pub(super) fn bytes(&self, key: &str) -> Result<Option<Spanned<i64>>, Finding> {
        self.parsed(key, "a size", |text| units::amount(text, CounterKind::Size).ok())
    }

    pub(super) fn has_cache(&self) -> bool {
        let is = |key: &str, word: &str| {
            self.text(key).is_some_and(|value| value.eq_ignore_ascii_case(word))
        };
        !is("hive.llap.io.enabled", "false") && !is("hive.llap.io.memory.mode", "none")
    }

    pub(super) fn heap(&self) -> Option<Spanned<Mib>> {
        let options = self.settings.get("hive.tez.java.opts")?;
        let xmx = options
            .split_whitespace()
            .filter_map(|option| option.strip_prefix("-Xmx"))
            .next_back()?;
        Some(options.span.holding(Mib(units::amount(xmx, CounterKind::Size).ok()? >> 20)))
    }

    pub(super) fn session_ams(&self, target: Target) -> Result<(i64, i64), Finding> {
        let by_default = target.includes(Version::Hive4);
        let is_on = self
            .text("hive.server2.tez.initialize.default.sessions")
            .map_or(by_default, |value| value.eq_ignore_ascii_case("true"));
        let queues = self
            .text("hive.server2.tez.default.queues")
            .filter(|_| is_on)
            .into_iter()
            .flat_map(|names| names.split(','));
        let each = self.count("hive.server2.tez.sessions.per.default.queue")?.unwrap_or(1);
        let is_shared = |name: &str| {
            self.text(QUEUE_SETTING)
                .is_some_and(|queue| queue.rsplit('.').next() == name.trim().rsplit('.').next())
        };
        Ok(queues.fold((0, 0), |(all, shared), name| {
            (all + each, shared + if is_shared(name) { each } else { 0 })
        }))
    }

    pub(super) fn switches(
        &self,
        release: Option<&Release>,
        target: Target,
    ) -> Vec<Spanned<(String, String)>> {
        const ENGINE: &str = "hive.execution.engine";
        let may_default_to_tez = release.is_none() && target.includes(Version::Hive4);
        // The key, its default, the value that it needs, and what happens otherwise.
        let needs = [
            (
                QUEUE_SETTING,
                "",
                None,
                "there is no workload manager, so pools and mappings do nothing",
            ),
            (
                "hive.server2.enable.doAs",
                "true",
                Some("false"),
                "the workload manager fails every query",
            ),
            (
                ENGINE,
                if release.is_some_and(Release::defaults_to_tez) { "tez" } else { "mr" },
                Some("tez"),
                "there is no workload manager, as only Tez work meets a pool",
            ),
            (
                "hive.llap.daemon.service.hosts",
                "",
                None,
                "no daemons are found, so every pool's guarantee is 0",
            ),
        ];
        let switches = needs.into_iter().filter_map(|(key, default, needed, effect)| {
            let given = self.text(key).or(self.settings.get(key));
            let value =
                given.map(|value| value.as_str()).or(self.has_hive_site.then_some(default))?;
            let is_off = needed.map_or(value.is_empty(), |needed| {
                !value.eq_ignore_ascii_case(needed) && !value.contains("${")
            });
            let is_assumed = key == ENGINE && given.is_none() && may_default_to_tez;
            let state = if is_assumed {
                format!("{value} by default before Hive 4.1")
            } else if value.is_empty() {
                "not set".to_owned()
            } else {
                format!("{value}{}", if given.is_some() { "" } else { " by default" })
            };
            let fix =
                needed.map_or(format!("set {key}"), |needed| format!("set {key} to {needed}"));
            let fix = if is_assumed { format!("{fix}, or put `hive_version: 4.1` in the cluster file if yours is that or later") } else { fix };
            is_off.then(|| {
                given
                    .map_or(self.span, |value| &value.span)
                    .holding((format!("{key} is {state}: {effect}"), fix))
            })
        });
        switches.collect()
    }

    /// A path with no scheme is on the default file system, and if that is not known, none is.
    pub(super) fn warehouses(&self) -> Vec<Text> {
        let scheme = |uri: &Text| uri.split_once(":/").map(|(scheme, _)| scheme.to_uppercase());
        let default = self.text("fs.defaultFS").and_then(scheme);
        let folders = ["hive.metastore.warehouse.dir", "hive.metastore.warehouse.external.dir"]
            .into_iter()
            .filter_map(|key| self.text(key));
        folders
            .map(|folder| Some(folder.span.holding(scheme(folder).or(default.clone())?)))
            .collect::<Option<_>>()
            .unwrap_or_default()
    }
}
