//! What Hive's and Tez's settings say.

use super::lookup::Lookup;
use super::memory::Mib;
use super::sites::HIVE_SITE;
use crate::hive::names::{QUEUE_SETTING, leaf};
use crate::hive::trigger::CounterKind;
use crate::hive::version::{Release, Target, Version};
use crate::plan::draft::Text;
use crate::plan::units;
use crate::text::diagnostic::Finding;
use crate::text::source::Spanned;

pub(super) const MIB: i64 = 1 << 20;

/// The AMs of the default session pools of one HiveServer2.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SessionAms {
    pub all: i64,
    /// Those in the plan's queue.
    pub in_queue: i64,
}

/// A setting that turns workload management off.
#[derive(Debug)]
pub(crate) struct Switch {
    pub effect: String,
    pub fix: String,
}

/// How Tez groups a scan into tasks.
#[derive(Debug)]
pub(crate) struct Grouping {
    /// The number of tasks that it aims for.
    pub wanted: i64,
    pub min_bytes: i64,
    pub max_bytes: i64,
}

/// What workload management needs of one setting.
struct Need {
    key: &'static str,
    default: &'static str,
    /// `None` is any value at all.
    value: Option<&'static str>,
    otherwise: &'static str,
}

const ENGINE: &str = "hive.execution.engine";

impl Lookup<'_> {
    /// Of one daemon.
    pub(super) fn cache(&self) -> Result<Option<Mib>, Finding> {
        let mode = self.text("hive.llap.io.memory.mode");
        if self.flag("hive.llap.io.enabled") == Some(false)
            || mode.is_some_and(|mode| mode.eq_ignore_ascii_case("none"))
        {
            return Ok(Some(Mib(0)));
        }
        // The allocator's largest buffer is 16 MiB by default.
        let size = self.bytes("hive.llap.io.memory.size", 16 * MIB)?;
        Ok(size.map(|bytes| Mib(bytes.value / MIB)))
    }

    pub(super) fn heap(&self) -> Option<Spanned<Mib>> {
        const OPTIONS: &str = "hive.tez.java.opts";
        // A variable elsewhere in the options does no harm.
        let options = self.sites.settings.get(OPTIONS)?;
        let xmx = options
            .split_whitespace()
            .filter_map(|option| option.strip_prefix("-Xmx"))
            .next_back()?;
        match units::amount(xmx, CounterKind::Size) {
            Ok(bytes) if bytes >= 16 * MIB => Some(options.span.holding(Mib(bytes / MIB))),
            Ok(bytes) => self.reject(OPTIONS, &format!("that is a heap of only {bytes} bytes")),
            Err(_) => self.reject(OPTIONS, "its -Xmx is no size"),
        }
    }

    /// `slots` is how many tasks the cluster runs at once.
    pub(super) fn grouping(&self, slots: i64) -> Result<Option<Grouping>, Finding> {
        const WAVES: &str = "tez.grouping.split-waves";
        let waves = self.number(WAVES)?.unwrap_or(1.7);
        if waves <= 0.0 {
            self.note_unusable(WAVES, "that is out of range");
        }
        let min_bytes = self.bytes("tez.grouping.min-size", 1)?.map_or(50 * MIB, |size| size.value);
        let max_bytes =
            self.bytes("tez.grouping.max-size", MIB)?.map_or(1024 * MIB, |size| size.value);
        if self.has_unusable("tez.grouping.") {
            return Ok(None);
        }
        Ok(Some(Grouping { wanted: Mib(slots).times(waves).0, min_bytes, max_bytes }))
    }

    pub(super) fn session_ams(&self, target: Target) -> Result<SessionAms, Finding> {
        let by_default = target.includes(Version::Hive4);
        let mut ams = SessionAms::default();
        if !self.flag("hive.server2.tez.initialize.default.sessions").unwrap_or(by_default) {
            return Ok(ams);
        }
        let Some(queues) = self.text("hive.server2.tez.default.queues") else { return Ok(ams) };
        let each = self.count("hive.server2.tez.sessions.per.default.queue")?.unwrap_or(1);
        for name in queues.split(',') {
            ams.all += each;
            if self.text(QUEUE_SETTING).is_some_and(|queue| leaf(queue) == leaf(name.trim())) {
                ams.in_queue += each;
            }
        }
        Ok(ams)
    }

    pub(super) fn switches(
        &self,
        release: Option<&Release>,
        target: Target,
    ) -> Vec<Spanned<Switch>> {
        let needs = [
            Need {
                key: QUEUE_SETTING,
                default: "",
                value: None,
                otherwise: "there is no workload manager, so pools and mappings do nothing",
            },
            Need {
                key: "hive.server2.enable.doAs",
                default: "true",
                value: Some("false"),
                otherwise: "the workload manager fails every query",
            },
            Need {
                key: ENGINE,
                default: if release.is_some_and(Release::defaults_to_tez) { "tez" } else { "mr" },
                value: Some("tez"),
                otherwise: "there is no workload manager, as only Tez work meets a pool",
            },
            Need {
                key: "hive.llap.daemon.service.hosts",
                default: "",
                value: None,
                otherwise: "no daemons are found, so every pool's guarantee is 0",
            },
        ];
        let may_default_to_tez = release.is_none() && target.includes(Version::Hive4);
        let mut switches = Vec::new();
        for Need { key, default, value: needed, otherwise } in needs {
            let (given, span) = match (self.text(key), self.sites.settings.get(key)) {
                // Its value has a variable in it.
                (None, Some(text)) if !text.is_empty() => continue,
                (_, Some(text)) => (Some(text.as_str()), &text.span),
                (_, None) if self.sites.has(HIVE_SITE) => (None, self.span),
                (_, None) => continue,
            };
            let value = given.unwrap_or(default);
            let mut fix = match needed {
                Some(needed) if !value.eq_ignore_ascii_case(needed) => {
                    format!("set {key} to {needed}")
                }
                None if value.is_empty() => format!("set {key}"),
                _ => continue,
            };
            let state = if key == ENGINE && given.is_none() && may_default_to_tez {
                fix += ", or put `hive_version: 4.1` in the cluster file if yours is that or later";
                format!("{value} by default before Hive 4.1")
            } else if value.is_empty() {
                "not set".to_owned()
            } else if given.is_none() {
                format!("{value} by default")
            } else {
                value.to_owned()
            };
            switches.push(
                span.holding(Switch { effect: format!("{key} is {state}: {otherwise}"), fix }),
            );
        }
        switches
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
