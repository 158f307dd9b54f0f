//! Reading each instance's metrics from its `/jmx`, or from a file with that JSON.

use std::fs::File;
use std::io::Read as _;
use std::sync::Arc;
use std::time::Duration;

use super::curl;
use super::instances::{MetricsSource, ReadMetrics, UNNAMED};
use crate::hive::active_queries::{self, QuerySource};
use crate::hive::metrics::{Metrics, NoMetrics, Scrape, is_url};
use crate::text::diagnostic::{MAX_FILE_BYTES, Unreadable, decode};

/// With a time in the future, the clocks differ, and a file may be of any age.
const ANY_AGE: Duration = Duration::from_hours(1 << 20);

#[derive(Debug, thiserror::Error)]
#[error(
    "--curl-arg has a password in it, which others could see; use --curl-arg=--netrc-file with a file, or --curl-arg=--config"
)]
pub(crate) struct CurlPassword;

pub(crate) fn check_curl_arguments(arguments: &[String]) -> Result<(), CurlPassword> {
    if curl::has_password(arguments) { Err(CurlPassword) } else { Ok(()) }
}

pub(crate) fn reader(
    sources: Vec<MetricsSource>,
    curl_arguments: Vec<String>,
) -> ReadMetrics<'static> {
    Box::new(move || sources.iter().map(|source| scrape(source, &curl_arguments)).collect())
}

fn scrape(source: &MetricsSource, curl_arguments: &[String]) -> Scrape {
    let instance = match (&source.name, &source.location) {
        (Some(name), _) => name.clone(),
        (None, Some(location)) => curl::shown(location),
        (None, None) => UNNAMED.to_owned(),
    };
    let metrics = match &source.location {
        Some(url) if is_url(url) => from_web_ui(url, curl_arguments),
        Some(path) => from_file(path),
        None => Err(NoMetrics::NotGiven),
    };
    Scrape { instance, metrics }
}

pub(super) fn from_web_ui(url: &str, curl_arguments: &[String]) -> Result<Metrics, NoMetrics> {
    let mut metrics = Metrics::parse(&curl::fetch(url, curl_arguments)?)?;
    if let Some((start, _)) = url.rsplit_once("/jmx") {
        let (url, arguments) =
            (format!("{start}{}", active_queries::PATH), curl_arguments.to_vec());
        let fetch = move || {
            active_queries::parse(
                &curl::fetch(&url, &arguments).map_err(|cause| cause.to_string())?,
            )
        };
        metrics.queries = Some(QuerySource(Arc::new(fetch)));
    }
    Ok(metrics)
}

/// `-` is standard input.
fn from_file(path: &str) -> Result<Metrics, NoMetrics> {
    // The time is taken first, so that a file which is saved in between counts as the older one.
    let saved = std::fs::metadata(path).and_then(|file| file.modified()).ok();
    let (limit, mut bytes) = (MAX_FILE_BYTES as u64 + 1, Vec::new());
    let read = match path {
        "-" => std::io::stdin().take(limit).read_to_end(&mut bytes),
        _ => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    };
    let file = match read {
        Ok(_) => decode(path, &bytes).map_err(Unreadable::NotText),
        Err(cause) => Err(Unreadable::Io { path: path.into(), cause }),
    };
    let file = file.map_err(|cause| NoMetrics::Unreachable(cause.to_string()))?;
    let age = saved.and_then(|time| time.elapsed().ok()).unwrap_or(ANY_AGE);
    Ok(Metrics { age, ..Metrics::parse(file.text())? })
}
