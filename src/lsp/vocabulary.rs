//! The keys and keywords that may stand somewhere, from the same schemas that editors get.

use std::sync::LazyLock;

use serde_json::Value;

use crate::plan::project::Project;
use crate::plan::schema;
use crate::sizing::capacity::file::ClusterFile;

pub(super) static PLAN: LazyLock<Value> = LazyLock::new(|| schema::plan().to_value());
pub(super) static PROJECT: LazyLock<Value> = LazyLock::new(|| schema::of::<Project>().to_value());
pub(super) static CLUSTER: LazyLock<Value> =
    LazyLock::new(|| schema::of::<ClusterFile>().to_value());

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

fn forms_at<'a>(root: &'a Value, keys: &[String]) -> Vec<&'a Value> {
    keys.iter().fold(vec![root], |above, key| {
        let below = above
            .into_iter()
            .filter_map(|form| form["properties"].get(key).or(form.get("additionalProperties")));
        below.flat_map(|schema| forms(root, schema)).collect()
    })
}

/// Each with its description.
pub(super) fn keys_at<'a>(root: &'a Value, keys: &[String]) -> Vec<(&'a str, &'a str)> {
    let properties = forms_at(root, keys)
        .into_iter()
        .filter_map(|form| form["properties"].as_object())
        .flatten();
    properties
        .map(|(key, schema)| (key.as_str(), schema["description"].as_str().unwrap_or_default()))
        .collect()
}

pub(super) fn keywords_at<'a>(root: &'a Value, keys: &[String]) -> Vec<&'a str> {
    let words = forms_at(root, keys)
        .into_iter()
        .flat_map(|form| form["enum"].as_array().into_iter().flatten().chain(form.get("const")));
    words.filter_map(Value::as_str).filter(|word| !word.contains(char::is_uppercase)).collect()
}
