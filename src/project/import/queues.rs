//! A first plan from YARN's capacity-scheduler.xml. Whatever is not taken over is listed in comments.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use rust_decimal::Decimal;

use super::queue_mappings;
use crate::hive::names::{join, normalize, parent};
use crate::hive::trigger::CounterKind;
use crate::plan::draft::Text;
use crate::plan::units::readable;
use crate::plan::yaml::{PlanFile, Yaml, pool_path};
use crate::sizing::capacity::queue::QueueCapacity;
use crate::sizing::capacity::settings::{Properties, read_site};
use crate::text::diagnostic::{Code, Finding};
use crate::text::source::{Source, Span};

const PREFIX: &str = "yarn.scheduler.capacity.";
/// What Hive gives its own `default` pool.
const USUAL_SLOTS: u32 = 4;
const MAX_DEPTH: usize = 40;

/// Whether a file is XML, and so neither a dump nor a script.
pub(crate) fn is_xml(source: &Source) -> bool {
    let text = source.text().trim_start();
    ["<?xml", "<configuration", "<!--"].iter().any(|start| text.starts_with(start))
}

struct Queue {
    /// Below `root`, in YARN's letter case.
    path: String,
    /// Of the cluster.
    share: f64,
    is_leaf: bool,
}

struct Converter {
    /// Those that have not been taken over.
    properties: Properties,
    sheet: PlanFile,
    queues: Vec<Queue>,
}

fn refuse(at: &Span, message: impl Into<String>) -> Finding {
    Finding::new(Code::InvalidQueues, at, message)
}

fn key(queue: Option<&str>, property: &str) -> String {
    format!("{PREFIX}root.{}", join(queue, property))
}

pub(super) fn plan_of_queues(
    source: &Source,
    name: &str,
    ams: Option<u32>,
) -> Result<PlanFile, Finding> {
    let start = source.span(0..0);
    let mut converter = Converter {
        properties: read_site(source)?,
        sheet: PlanFile::default(),
        queues: Vec::new(),
    };
    converter.sheet.set(vec!["name".to_owned()], Yaml::text(name));
    converter.properties.remove(&key(None, "capacity"));
    let lifetime = converter.lifetime(None, None);
    if !converter.children(None, 1.0, lifetime)? {
        return Err(refuse(&start, format!("this file has no `{}`", key(None, "queues")))
            .help("name the capacity-scheduler.xml of the ResourceManager"));
    }
    converter.slots(ams, &start)?;
    let Converter { mut properties, mut sheet, queues } = converter;
    let leaves =
        queues.iter().filter(|queue| queue.is_leaf).map(|queue| queue.path.as_str()).collect_vec();
    // With rules in JSON, YARN no longer reads these.
    let is_json = properties
        .get(&format!("{PREFIX}mapping-rule-format"))
        .is_some_and(|format| format.eq_ignore_ascii_case("json"));
    let rules = if is_json { None } else { properties.remove(&format!("{PREFIX}queue-mappings")) };
    let mut left_out =
        queue_mappings::convert(rules.as_ref().map_or("", |rules| rules), &leaves, &mut sheet);
    left_out.extend(properties.iter().filter(|(_, value)| !value.is_empty()).map(
        |(name, value)| {
            let is_secret = ["password", "secret", "token", "credential"]
                .iter()
                .any(|word| name.to_lowercase().contains(word));
            let value = if is_secret {
                "(not shown)".to_owned()
            } else {
                value.split_whitespace().join(" ")
            };
            format!("{} = {value}", name.strip_prefix(PREFIX).unwrap_or(name))
        },
    ));
    sheet.header = vec![
        PlanFile::comment(
            "From YARN's queues. A pool's share is a guarantee, not a limit: LLAP lends idle executors.",
        ),
        PlanFile::comment(&match ams {
            Some(ams) => format!("YARN has no slots, so the {ams} Tez AMs are split by share."),
            None => format!(
                "YARN has no slots, so each pool has {USUAL_SLOTS}, and each parent 1. With --ams, they follow the shares."
            ),
        }),
    ];
    if !left_out.is_empty() {
        sheet
            .footer
            .push(PlanFile::comment("Not taken over, as a resource plan has no counterpart:"));
        sheet.footer.extend(left_out.iter().map(|line| PlanFile::comment(&format!("  {line}"))));
    }
    Ok(sheet)
}

impl Converter {
    /// Returns whether there are any.
    fn children(
        &mut self,
        above: Option<&str>,
        share: f64,
        lifetime: Option<i64>,
    ) -> Result<bool, Finding> {
        let Some(list) = self.properties.remove(&key(above, "queues")) else { return Ok(false) };
        let paths = list
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(|name| join(above, name))
            .collect_vec();
        if let Some(path) = paths.iter().duplicates_by(|path| normalize(path)).next() {
            return Err(refuse(
                &list.span,
                format!("two queues would both be the pool `{}`", normalize(path)),
            )
            .help("Hive keeps names in lower case; rename one of them"));
        }
        if paths.iter().any(|path| parent(path) != above || path.split('.').count() > MAX_DEPTH) {
            return Err(refuse(
                &list.span,
                format!("a queue's name has no dot, and queues nest {MAX_DEPTH} deep at most"),
            ));
        }
        for (path, part) in paths.iter().zip(self.shares(&paths, &list)?) {
            let (pool, position) = (normalize(path), self.queues.len());
            self.queues.push(Queue { path: path.clone(), share: share * part, is_leaf: true });
            let lifetime = self.lifetime(Some(path), lifetime);
            if self.children(Some(path), share * part, lifetime)? {
                self.queues[position].is_leaf = false;
                continue;
            }
            let ordering = key(Some(path), "ordering-policy");
            if let Some(policy) = self
                .properties
                .get(&ordering)
                .map(|policy| normalize(policy))
                .filter(|policy| policy == "fair" || policy == "fifo")
            {
                self.sheet.set(pool_path(&pool, &["policy"]), Yaml::text(&policy));
                self.properties.remove(&ordering);
            }
            if let Some(limit) = lifetime.map(|ms| readable(ms, CounterKind::Time)) {
                let name = format!("lifetime_{limit}");
                let field = |key: &str| vec!["triggers".to_owned(), name.clone(), key.to_owned()];
                self.sheet.set(field("when"), Yaml::text(&format!("ELAPSED_TIME > {limit}")));
                self.sheet.set(field("do"), Yaml::text("kill"));
                self.sheet.set(pool_path(&pool, &["triggers"]), Yaml::texts([&name]));
            }
        }
        Ok(!paths.is_empty())
    }

    /// In milliseconds. A queue inherits its parent's, and one of 0 or less is none.
    fn lifetime(&mut self, queue: Option<&str>, inherited: Option<i64>) -> Option<i64> {
        let key = key(queue, "maximum-application-lifetime");
        let Some(seconds) = self.properties.get(&key).and_then(|text| text.parse::<i32>().ok())
        else {
            return inherited;
        };
        self.properties.remove(&key);
        if seconds < 0 { inherited } else { (seconds > 0).then_some(i64::from(seconds) * 1000) }
    }

    /// Writes the siblings' shares, and returns each as a part of their parent.
    fn shares(&mut self, paths: &[String], list: &Text) -> Result<Vec<f64>, Finding> {
        let capacities = paths.iter().map(|path| {
            let key = key(Some(path), "capacity");
            let text = self
                .properties
                .remove(&key)
                .ok_or_else(|| refuse(&list.span, format!("there is no `{key}`")))?;
            let capacity = QueueCapacity::parse(&text).ok_or_else(|| {
                refuse(&text.span, format!("`{}` is not a capacity", text.value))
                    .help("the forms are 30 (percent), 3w (weight) and [memory=10240,vcores=12]")
            })?;
            Ok((capacity, text))
        });
        let capacities: Vec<(QueueCapacity, Text)> = capacities.collect::<Result<_, Finding>>()?;
        let used = capacities
            .iter()
            .map(|(capacity, _)| *capacity)
            .filter(|capacity| !capacity.amount().is_zero());
        let forms: BTreeSet<&str> = used.clone().map(QueueCapacity::form).collect();
        if forms.len() > 1
            && used.clone().any(|capacity| matches!(capacity, QueueCapacity::Memory(_)))
        {
            return Err(refuse(&list.span, "these queues mix absolute capacities with others, so their shares depend on the cluster's size")
                .help("import a copy of the file with one form for all of them"));
        }
        let sums =
            used.map(|capacity| (capacity.form(), capacity.amount())).into_grouping_map().sum();
        let sum = |form: &str| sums.get(form).copied().unwrap_or_default();
        let percent = sum(QueueCapacity::Percent(Decimal::ZERO).form());
        let parts = paths.iter().zip(&capacities).map(|(path, (capacity, text))| {
            let (amount, total) = (capacity.amount().normalize(), sum(capacity.form()));
            // Beside weights a percentage is a fixed part, and the weights split what is left.
            let (key, value, part) = match capacity {
                _ if amount.is_zero() => ("fraction", "0".to_owned(), amount),
                QueueCapacity::Percent(_) if forms.len() > 1 => {
                    ("fraction", format!("{amount}%"), amount / Decimal::ONE_HUNDRED)
                }
                _ if forms.len() > 1 => (
                    "weight",
                    amount.to_string(),
                    amount / total * (Decimal::ONE - percent / Decimal::ONE_HUNDRED),
                ),
                _ => ("weight", amount.to_string(), amount / total),
            };
            let pool = normalize(path);
            self.sheet.set(pool_path(&pool, &[key]), Yaml::Scalar(value));
            let remark = match capacity {
                QueueCapacity::Percent(_)
                    if forms.len() == 1
                        && (total - Decimal::ONE_HUNDRED).abs() > Decimal::new(5, 2) =>
                {
                    Some(format!(
                        "{amount}% in YARN, where it and its siblings sum to {}%",
                        total.normalize()
                    ))
                }
                _ => text.starts_with('[').then(|| format!("by the memory in {}", text.value)),
            };
            self.sheet.line(pool_path(&pool, &[])).beside =
                remark.map(|remark| PlanFile::comment(&remark));
            crate::plan::to_double(part)
        });
        Ok(parts.collect())
    }

    /// Each pool needs one. Each further AM goes to the leaf with the most share for each slot.
    fn slots(&mut self, ams: Option<u32>, at: &Span) -> Result<(), Finding> {
        let mut slots = self
            .queues
            .iter()
            .map(|queue| if queue.is_leaf && ams.is_none() { USUAL_SLOTS } else { 1 })
            .collect_vec();
        if let Some(ams) = ams {
            let spare = (ams as usize).checked_sub(slots.len()).ok_or_else(|| {
                refuse(
                    at,
                    format!(
                        "there are {} queues, and each pool needs a Tez AM of its own",
                        slots.len()
                    ),
                )
                .help(format!("give --ams {} or more", slots.len()))
            })?;
            // The bits of a positive double sort as it does.
            let need = |index: usize, slots: u32| {
                (
                    (self.queues[index].share.max(0.0) / (f64::from(slots) + 0.5)).to_bits(),
                    std::cmp::Reverse(index),
                )
            };
            let leaves = self.queues.iter().positions(|queue| queue.is_leaf);
            let mut waiting: BTreeMap<_, usize> =
                leaves.map(|index| (need(index, 1), index)).collect();
            for _ in 0..spare {
                let Some((_, index)) = waiting.pop_last() else { break };
                slots[index] += 1;
                waiting.insert(need(index, slots[index]), index);
            }
        }
        for (queue, slots) in self.queues.iter().zip(slots) {
            self.sheet
                .set(pool_path(&normalize(&queue.path), &["parallelism"]), Yaml::plain(&slots));
        }
        Ok(())
    }
}
