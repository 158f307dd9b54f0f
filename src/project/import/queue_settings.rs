//! The scheduler's settings, from each form in which people have them.

use rust_decimal::Decimal;
use serde_json::Value;

use crate::sizing::capacity::settings::{Configuration, Properties, expanded};
use crate::sizing::capacity::site_xml::{Property, Site};
use crate::sizing::capacity::yarn::PREFIX;
use crate::sizing::capacity::yarn::capacity::QueueCapacity;
use crate::sizing::capacity::yarn::tree::ROOT;
use crate::text::diagnostic::{Code, Finding, Open, at_most, from_json};
use crate::text::source::{Source, Span};

const MAX_LINES: usize = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    /// capacity-scheduler.xml
    Xml,
    /// `key=value` lines, as Ambari shows them.
    Lines,
    /// YARN's `/ws/v1/cluster/scheduler-conf` or `/conf`.
    SettingsJson,
    /// Its `/ws/v1/cluster/scheduler`, which has the queues as they are in force.
    SchedulerJson,
}

impl Format {
    pub(super) fn of(source: &Source) -> Option<Self> {
        let text = source.text().trim_start();
        if ["<?xml", "<configuration", "<!--", "<!DOCTYPE conf"]
            .iter()
            .any(|start| text.starts_with(start))
        {
            Some(Self::Xml)
        } else if text.starts_with('{') && text.contains("\"schedulerInfo\"") {
            Some(Self::SchedulerJson)
        } else if text.starts_with('{') && text.contains(&format!("\"{PREFIX}")) {
            Some(Self::SettingsJson)
        } else if text.lines().any(|line| line.trim_start().starts_with(PREFIX)) {
            Some(Self::Lines)
        } else {
            None
        }
    }
}

/// Whether a file has YARN's queues, and so is neither a dump nor a script.
pub(crate) fn has_queues(source: &Source) -> bool {
    Format::of(source).is_some()
}

fn refuse(at: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Code::InvalidQueues, at, message)
}

fn property(at: &Span, name: &str, value: &str) -> Property {
    Property {
        name: name.trim().to_owned(),
        value: at.with_value(value.trim().to_owned()),
        is_final: false,
    }
}

/// Only the scheduler's: a file may have all of Hadoop's settings, and their secrets. A `${variable}` that
/// stands for one of those is filled in only where the tree of queues needs it.
pub(super) fn read(source: &Source, open: Open<'_>) -> Result<Properties, Finding> {
    let properties = match Format::of(source) {
        Some(Format::Xml) | None => Site::read(source, open)?.properties,
        Some(Format::Lines) => of_lines(source)?,
        Some(Format::SettingsJson) => of_settings_json(&json(source)?, &source.span(0..0)),
        Some(Format::SchedulerJson) => of_scheduler_json(&json(source)?, &source.span(0..0))?,
    };
    let mut configuration = Configuration::default();
    configuration.add(&properties);
    let filled_in = expanded(&configuration.properties);
    let mut own = configuration.properties;
    own.retain(|name, _| name.starts_with(PREFIX));
    let of_own = expanded(&own);
    for (name, text) in &mut own {
        let value = &filled_in[name];
        let is_of_tree = name.ends_with(".queues")
            || name.ends_with(".capacity") && QueueCapacity::parse(value).is_some()
            || name.ends_with(".maximum-application-lifetime") && value.parse::<i32>().is_ok();
        text.clone_from(if is_of_tree { value } else { &of_own[name] });
    }
    Ok(own)
}

fn of_lines(source: &Source) -> Result<Vec<Property>, Finding> {
    at_most(source, MAX_LINES, b"\n", "lines")?;
    let mut properties = Vec::new();
    for line in source.lines() {
        let text = line.text().trim();
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        let Some((name, value)) = text.split_once('=') else {
            return Err(refuse(&line, "this line of YARN's settings is not key=value"));
        };
        // Ambari writes `null` for a setting with no value.
        if value.trim() != "null" {
            properties.push(property(&line, name, value));
        }
    }
    Ok(properties)
}

fn json(source: &Source) -> Result<Value, Finding> {
    from_json(source.text().as_bytes()).map_err(|error| {
        let line = source.lines().nth(error.line().saturating_sub(1));
        let at = line.map_or_else(|| source.span(0..0), |line| line.part(0..0));
        refuse(&at, format!("this cannot be read as JSON: {error}"))
    })
}

/// Some versions write a list of one as its only entry.
fn entries(list: &Value) -> &[Value] {
    match list {
        Value::Array(entries) => entries,
        Value::Object(_) => std::slice::from_ref(list),
        _ => &[],
    }
}

fn of_settings_json(json: &Value, at: &Span) -> Vec<Property> {
    let mut properties = Vec::new();
    for (list, name_key) in [("property", "name"), ("properties", "key")] {
        for entry in entries(&json[list]) {
            if let (Some(name), Some(value)) = (entry[name_key].as_str(), entry["value"].as_str()) {
                properties.push(property(at, name, value));
            }
        }
    }
    properties
}

fn of_scheduler_json(json: &Value, at: &Span) -> Result<Vec<Property>, Finding> {
    let root = &json["scheduler"]["schedulerInfo"];
    if root["type"] != "capacityScheduler" {
        return Err(refuse(at, "these are not the queues of YARN's capacity scheduler"));
    }
    let mut properties = Vec::new();
    let mut parents = vec![(ROOT.to_owned(), root)];
    while let Some((above, parent)) = parents.pop() {
        let children = entries(&parent["queues"]["queue"]);
        let resource = comparable_resource(children);
        let mut names = Vec::new();
        for queue in children {
            let name = queue["queueName"]
                .as_str()
                .ok_or_else(|| refuse(at, format!("a queue in `{above}` has no queueName")))?;
            let path = format!("{above}.{name}");
            let capacity = capacity(queue, resource)
                .ok_or_else(|| refuse(at, format!("the queue `{path}` has no capacity")))?;
            let mut set = |setting: &str, value: &str| {
                properties.push(property(at, &format!("{PREFIX}{path}.{setting}"), value));
            };
            set("capacity", &capacity);
            if let Some(most) =
                number(&queue["maxCapacity"]).filter(|most| *most < Decimal::ONE_HUNDRED)
            {
                set("maximum-capacity", &most.to_string());
            }
            if let Some(seconds) = number(&queue["maxApplicationLifetime"]) {
                // Each queue shows the lifetime that is in force, so a negative one is none.
                set("maximum-application-lifetime", &seconds.max(Decimal::ZERO).to_string());
            }
            // `fifo` is shown also where nobody chose it.
            if queue["orderingPolicyInfo"] == "fair" {
                set("ordering-policy", "fair");
            }
            if let Some(state) = queue["state"].as_str().filter(|state| *state != "RUNNING") {
                set("state", state);
            }
            names.push(name);
            parents.push((path, queue));
        }
        if !names.is_empty() {
            properties.push(property(at, &format!("{PREFIX}{above}.queues"), &names.join(",")));
        }
    }
    Ok(properties)
}

/// Without the noise of YARN's floats, in which 30 is 30.000002.
fn number(value: &Value) -> Option<Decimal> {
    Some(Decimal::try_from(value.as_f64()?).ok()?.round_dp(4).normalize())
}

/// On the nodes with no label.
fn memory(queue: &Value, resource: &str) -> Option<u64> {
    let partitions = entries(&queue["capacities"]["queueCapacitiesByPartition"]);
    let unlabelled = partitions.iter().find(|partition| partition["partitionName"] == "")?;
    unlabelled[resource]["memory"].as_u64()
}

/// Where some siblings have absolute capacities, the field that has the memory of each.
fn comparable_resource(siblings: &[Value]) -> Option<&'static str> {
    const CONFIGURED: &str = "configuredMinResource";
    let is_absolute = |queue: &Value| memory(queue, CONFIGURED).is_some_and(|memory| memory > 0);
    if siblings.iter().all(is_absolute) {
        Some(CONFIGURED)
    } else if siblings.iter().any(is_absolute) {
        // Among other forms, only what each has of today's cluster can be compared.
        Some("effectiveMinResource")
    } else {
        None
    }
}

fn capacity(queue: &Value, resource: Option<&str>) -> Option<String> {
    if let Some(resource) = resource {
        return Some(format!("[memory={}]", memory(queue, resource)?));
    }
    match number(&queue["weight"]) {
        Some(weight) if weight > Decimal::ZERO => Some(format!("{weight}w")),
        _ => Some(number(&queue["capacity"])?.to_string()),
    }
}
