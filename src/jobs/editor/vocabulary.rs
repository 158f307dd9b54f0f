//! The keys and keywords that may stand somewhere, from the same schemas that editors get.

use std::sync::LazyLock;

use serde_json::Value;

use crate::plan::project::Project;
use crate::plan::schema;
use crate::sizing::capacity::file::ClusterFile;

static PLAN: LazyLock<Value> = LazyLock::new(|| schema::plan().to_value());
static PROJECT: LazyLock<Value> = LazyLock::new(|| schema::of::<Project>().to_value());
static CLUSTER: LazyLock<Value> = LazyLock::new(|| schema::of::<ClusterFile>().to_value());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SchemaKind {
    /// Also a base or an included file.
    Plan,
    Project,
    Cluster,
}

/// A schema with all that it refers to, offers as a choice, or has as items.
fn forms<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let referred = schema["$ref"].as_str().and_then(|name| root.pointer(name.strip_prefix('#')?));
    let choices =
        ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let below = referred
        .into_iter()
        .chain(choices)
        .chain(schema.get("items"))
        .flat_map(|each| forms(root, each));
    std::iter::once(schema).chain(below).collect()
}

fn forms_at(kind: SchemaKind, keys: &[String]) -> Vec<&'static Value> {
    let root: &Value = match kind {
        SchemaKind::Plan => &PLAN,
        SchemaKind::Project => &PROJECT,
        SchemaKind::Cluster => &CLUSTER,
    };
    keys.iter().fold(vec![root], |above, key| {
        let below = above
            .into_iter()
            .filter_map(|form| form["properties"].get(key).or(form.get("additionalProperties")));
        below.flat_map(|schema| forms(root, schema)).collect()
    })
}

/// Each with its description.
pub(super) fn keys_at(
    kind: SchemaKind,
    keys: &[String],
) -> Vec<(&'static str, Option<&'static str>)> {
    let properties = forms_at(kind, keys)
        .into_iter()
        .filter_map(|form| form["properties"].as_object())
        .flatten();
    properties.map(|(key, schema)| (key.as_str(), schema["description"].as_str())).collect()
}

pub(super) fn keywords_at(kind: SchemaKind, keys: &[String]) -> Vec<&'static str> {
    let words = forms_at(kind, keys)
        .into_iter()
        .flat_map(|form| form["enum"].as_array().into_iter().flatten().chain(form.get("const")));
    words.filter_map(Value::as_str).filter(|word| !word.contains(char::is_uppercase)).collect()
}
