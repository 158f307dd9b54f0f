//! Hadoop's `*-site.xml` files.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::draft::Text;
use crate::text::diagnostic::{Code, Finding};
use crate::text::source::Source;

pub(crate) type Properties = BTreeMap<String, Text>;

/// Hadoop gives up on a value after this many substitutions.
const MAX_SUBSTITUTIONS: usize = 20;
const MAX_EXPANDED_BYTES: usize = 4096;

/// Files read in turn, as Hadoop's `Configuration` does: a later value wins, unless an earlier one is `<final>`.
#[derive(Clone, Default)]
pub(crate) struct Configuration {
    pub properties: Properties,
    finals: BTreeSet<String>,
}

impl Configuration {
    pub(crate) fn add(&mut self, source: &Source) -> Result<(), Finding> {
        for (name, value, is_final) in properties_in(source)? {
            let overrides = !value.is_empty() || !self.properties.contains_key(&name);
            if overrides && !self.finals.contains(&name) {
                self.properties.insert(name.clone(), value);
            }
            self.finals.extend(is_final.then_some(name));
        }
        Ok(())
    }
}

/// With each `${name}` that is another property filled in. One of the JVM or the environment stays.
pub(crate) fn expanded(properties: &Properties) -> Properties {
    let substitute = |text: &String| {
        let (before, rest) = text.split_once("${").filter(|_| text.len() < MAX_EXPANDED_BYTES)?;
        let (name, after) = rest.split_once('}')?;
        let value = properties.get(name).filter(|value| value.len() < MAX_EXPANDED_BYTES)?;
        Some(format!("{before}{}{after}", value.value))
    };
    let values = properties.iter().map(|(name, text)| {
        let steps =
            std::iter::successors(Some(text.value.clone()), substitute).take(MAX_SUBSTITUTIONS);
        (name.clone(), text.span.holding(steps.last().unwrap_or_default()))
    });
    values.collect()
}

pub(crate) fn read_site(source: &Source) -> Result<Properties, Finding> {
    let mut configuration = Configuration::default();
    configuration.add(source)?;
    Ok(expanded(&configuration.properties))
}

fn properties_in(source: &Source) -> Result<Vec<(String, Text, bool)>, Finding> {
    let refuse = |line: u32, message: String| {
        let span = source
            .lines()
            .nth(line.saturating_sub(1) as usize)
            .unwrap_or_else(|| source.span(0..0));
        Finding::new(Code::InvalidCluster, &span, message)
    };
    let document = roxmltree::Document::parse(source.text())
        .map_err(|error| refuse(error.pos().row, format!("this is not XML: {error}")))?;
    let root = document.root_element();
    if !root.has_tag_name("configuration") {
        return Err(refuse(
            1,
            "this is not a Hadoop configuration: it has no <configuration>".to_owned(),
        ));
    }
    if let Some(include) = root.descendants().find(|node| node.tag_name().name() == "include") {
        let finding = Finding::new(
            Code::InvalidCluster,
            &source.span(include.range()),
            "included files are not read",
        );
        return Err(
            finding.help("use a copy with its properties in it, or put them under `settings`")
        );
    }
    let properties =
        root.descendants().filter(|node| node.has_tag_name("property")).filter_map(|property| {
            let part = |name: &str| {
                let element = property.children().find(|child| child.has_tag_name(name));
                let text = element.map(|element| {
                    element
                        .children()
                        .filter(roxmltree::Node::is_text)
                        .filter_map(|node| node.text())
                        .collect::<String>()
                });
                Some((
                    text.or(property.attribute(name).map(str::to_owned))?.trim().to_owned(),
                    element.unwrap_or(property).range(),
                ))
            };
            let ((name, _), (value, range)) = part("name").zip(part("value"))?;
            let is_final = part("final").is_some_and(|(flag, _)| flag == "true");
            Some((name, source.span(range).holding(value), is_final))
        });
    Ok(properties.collect())
}
