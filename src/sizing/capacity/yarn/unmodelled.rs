//! Settings that bear on the AMs' queue, and whose effect cannot be worked out from files.
//!
//! The burden of proof is on the setting: one that is not listed here as modelled or harmless is named.

use std::collections::BTreeSet;

use super::PREFIX;
use super::tree::{Queue, ROOT};
use crate::hive::names::leaf;
use crate::hive::trigger::CounterKind;
use crate::plan::units::readable;
use crate::sizing::capacity::lookup::Lookup;
use crate::sizing::capacity::sites::YARN_SITE;

/// The last parts of the scheduler's settings that are modelled, or are looked at in this file.
const MODELLED: &[&str] = &[
    "accessible-node-labels",
    "acl_submit_applications",
    "allow-zero-capacity-sum",
    "capacity",
    "default-application-lifetime",
    "default-node-label-expression",
    "global-queue-max-application",
    "mapping-rule-format",
    "mapping-rule-json",
    "mapping-rule-json-file",
    "max-parallel-apps",
    "maximum-allocation",
    "maximum-allocation-mb",
    "maximum-allocation-vcores",
    "maximum-am-resource-percent",
    "maximum-application-lifetime",
    "maximum-applications",
    "maximum-capacity",
    "minimum-user-limit-percent",
    "queue-mappings",
    "queues",
    "resource-calculator",
    "state",
    "user-limit-factor",
];

/// The first parts of those that are modelled too, or decide only when and where a container starts.
const HARMLESS: &[&str] = &[
    "acl_administer_jobs",
    "acl_administer_queue",
    "acl_application_max_priority",
    "application",
    "default-application-priority",
    "disable_preemption",
    "intra-queue-preemption",
    "lazy-preemption-enabled",
    "leaf-queue-template",
    "legacy-queue-mode",
    "multi-node-placement-enabled",
    "multi-node-sorting",
    "node-locality-delay",
    "ordering-policy",
    "per-node-heartbeat",
    "priority",
    "queue-mappings-override",
    "rack-locality-additional-delay",
    "rack-locality-full-reset",
    "schedule-asynchronously",
    "user-metrics",
    "workflow-priority-mappings",
    "workflow-priority-mappings-override",
];

/// The same for what follows `yarn.scheduler.` in the settings of yarn-site.xml.
const KNOWN_IN_YARN_SITE: &[&str] = &[
    "capacity",
    "configuration",
    "fair",
    "include-port-in-node-name",
    "increment-allocation-mb",
    "increment-allocation-vcores",
    "maximum-allocation-mb",
    "maximum-allocation-vcores",
    "minimum-allocation-mb",
    "minimum-allocation-vcores",
];

fn first_part(key: &str) -> &str {
    key.split('.').next().unwrap_or(key)
}

impl Lookup<'_> {
    fn lower_case(&self, key: &str) -> Option<String> {
        self.text(key).map(|value| value.to_lowercase())
    }

    /// Reasons why the queue in the files may not be the one that the AMs get.
    pub(super) fn reasons_to_distrust_queue(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        let store = "yarn.scheduler.configuration.store.class";
        if let Some(kind) = self.lower_case(store).filter(|kind| kind != "file") {
            reasons.push(format!(
                "whether capacity-scheduler.xml is out of date: {store} is {kind}, so YARN keeps its queues in a store"
            ));
        }
        let provider = "yarn.resourcemanager.configuration.provider-class";
        if self.text(provider).is_some_and(|class| !class.ends_with("LocalConfigurationProvider")) {
            reasons.push(format!("whether these files are out of date: {provider} reads others"));
        }
        let am_label = "yarn.node-labels.am.default-node-label-expression";
        if let Some(label) = self.text(am_label) {
            reasons.push(format!(
                "the nodes labelled `{}`, where {am_label} sends every AM",
                label.value
            ));
        }
        let preprocessor = "yarn.resourcemanager.submission-preprocessor.enabled";
        if self.flag(preprocessor) == Some(true) {
            reasons.push(format!("{preprocessor}, which may send the AMs elsewhere"));
        }
        let is_json =
            self.lower_case(&format!("{PREFIX}mapping-rule-format")).as_deref() == Some("json");
        let overrides = self.is_set(&format!("{PREFIX}queue-mappings"))
            && self.flag(&format!("{PREFIX}queue-mappings-override.enable")) == Some(true);
        if is_json || overrides {
            reasons.push(
                "YARN's placement rules, which may send the AMs elsewhere, or others to their queue".to_owned(),
            );
        }
        reasons
    }

    /// What else may keep applications from running in the last queue of `way`.
    pub(super) fn obstacles(&self, way: &[&Queue], user: Option<&str>) -> Vec<String> {
        let mut obstacles = Vec::new();
        obstacles.extend(self.lifetime(way));
        obstacles.extend(self.acl(way, user));
        for queue in way {
            let prefix = queue.key("");
            let children: BTreeSet<&str> = queue.children.iter().map(Queue::name).collect();
            let is_of_child =
                |setting: &str| setting.contains('.') && children.contains(first_part(setting));
            for key in self.keys_with(&prefix) {
                let setting = &key[prefix.len()..];
                if !is_of_child(setting) && !self.is_known(key, setting) {
                    obstacles.push(not_modelled(key));
                }
            }
        }
        obstacles
    }

    /// The same for all queues.
    pub(super) fn general_obstacles(&self) -> Vec<String> {
        let mut obstacles = Vec::new();
        if self.flag("yarn.node-labels.enabled") == Some(true) {
            obstacles.push(
                "how many nodes have a label, and so are outside the queue's partition: yarn.node-labels.enabled is true"
                    .to_owned(),
            );
        }
        let calculator = format!("{PREFIX}resource-calculator");
        let is_usual = |class: &str| {
            ["DefaultResourceCalculator", "DominantResourceCalculator"].contains(&leaf(class))
        };
        if self.text(&calculator).is_some_and(|class| !is_usual(class)) {
            obstacles.push(not_modelled(&calculator));
        }
        for key in self.keys_with(PREFIX) {
            let setting = &key[PREFIX.len()..];
            if first_part(setting) != ROOT && !self.is_known(key, setting) {
                obstacles.push(not_modelled(key));
            }
        }
        for key in self.keys_with("yarn.scheduler.") {
            let setting = &key["yarn.scheduler.".len()..];
            let is_default = setting == "queue-placement-rules"
                && self.lower_case(key).as_deref() == Some("user-group");
            if !KNOWN_IN_YARN_SITE.contains(&first_part(setting)) && !is_default {
                obstacles.push(not_modelled(key));
            }
        }
        for resource in ["yarn.resource-types.memory", "yarn.resource-types.vcores"] {
            obstacles.extend(self.keys_with(resource).map(not_modelled));
        }
        obstacles
    }

    /// A known setting after an unknown name is left over from a queue that is gone, or is a node label's.
    fn is_known(&self, key: &str, setting: &str) -> bool {
        let is_switch = setting.ends_with(".enabled") || setting == "reservable";
        MODELLED.contains(&leaf(setting))
            || HARMLESS.contains(&first_part(setting))
            || (setting.contains('.') && HARMLESS.contains(&leaf(setting)))
            || (is_switch && self.flag(key) == Some(false))
    }

    pub(super) fn has_other_tenants(&self, queue: &Queue) -> bool {
        let rules = self.lower_case(&format!("{PREFIX}queue-mappings")).unwrap_or_default();
        let mut targets = rules.split(',').filter_map(|rule| rule.trim().rsplit(':').next());
        queue.name() == "default"
            || targets.any(|target| leaf(target).eq_ignore_ascii_case(queue.name()))
    }

    /// A negative lifetime is the parent's, and 0 is none.
    fn lifetime(&self, way: &[&Queue]) -> Option<String> {
        ["default-application-lifetime", "maximum-application-lifetime"].into_iter().find_map(|setting| {
            let mut stated = way.iter().rev().filter_map(|queue| self.integer(&queue.key(setting)));
            let seconds = stated.find(|&seconds| seconds >= 0).filter(|&seconds| seconds > 0)?;
            Some(format!(
                "what happens after {}, when YARN kills each application in `{}`, AMs and daemons too ({setting})",
                readable(seconds.saturating_mul(1000), CounterKind::Time),
                way.last()?.path
            ))
        })
    }

    /// Any queue on the way may grant the right, and the root grants it to all unless it says otherwise.
    fn acl(&self, way: &[&Queue], user: Option<&str>) -> Option<String> {
        const ENABLE: &str = "yarn.acl.enable";
        const PROVIDER: &str = "yarn.authorization-provider";
        let path = &way.last()?.path;
        let is_enabled = self.flag(ENABLE);
        if is_enabled == Some(false) {
            return None;
        }
        let has_provider =
            self.text(PROVIDER).is_some_and(|class| !class.ends_with("ConfiguredYarnAuthorizer"));
        if has_provider && is_enabled == Some(true) {
            return Some(format!("whether {PROVIDER} lets HiveServer2 submit to `{path}`"));
        }
        let grants =
            |queue: &&Queue| match self.sites.settings.get(&queue.key("acl_submit_applications")) {
                None => queue.path == ROOT,
                Some(acl) if acl.value == "*" => true,
                // Users come first, then a space, then groups. A list that starts with a space has only groups.
                Some(acl) if acl.span.text().contains("> ") => false,
                Some(acl) => {
                    let users = acl.split(' ').next().unwrap_or_default();
                    users.split(',').any(|name| Some(name) == user)
                }
            };
        if way.iter().any(grants) {
            return None;
        }
        if is_enabled.is_none() && self.sites.has(YARN_SITE) {
            self.assume(format!(
                "{ENABLE} is false, its default, so acl_submit_applications is not in force"
            ));
            return None;
        }
        let hint = if user.is_none() { " (give user)" } else { " through a group" };
        Some(format!(
            "whether the ACL acl_submit_applications lets HiveServer2 submit to `{path}`{hint}"
        ))
    }
}

fn not_modelled(key: &str) -> String {
    format!("{key}, whose effect is not modelled")
}
