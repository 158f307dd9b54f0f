//! The flags that say where the metrics are, and reading them.

use std::path::Path;
use std::time::{Duration, Instant};

use clap::Args;

use super::curl;
use super::exit::{CliResult, Stop};
use super::files::WORKSPACE;
use crate::change::apply::Watch;
use crate::connect::beeline::interrupt;
use crate::hive::metrics::{Metrics, NoMetrics, Scrape};
use crate::plan::project::is_url;
use crate::project::workspace::Scope;

#[derive(Args)]
#[command(next_help_heading = "Metrics")]
pub(super) struct MetricsFlags {
    /// A HiveServer2's /jmx, or a file with its JSON; once for each instance [default: the environment's]
    #[arg(long, value_name = "URL|FILE")]
    pub metrics: Vec<String>,
    /// One more argument for curl, such as --negotiate (repeatable)
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    curl_arg: Vec<String>,
}

impl MetricsFlags {
    pub(super) fn watch(&self, scope: &Scope) -> CliResult<Watcher> {
        if curl::has_password(&self.curl_arg) {
            return Err(Stop::CurlPassword);
        }
        let sources = scope.metrics_sources(&self.metrics);
        Ok(Watcher { sources, curl_arguments: self.curl_arg.clone(), start: Instant::now() })
    }
}

pub(super) struct Watcher {
    sources: Vec<(Option<String>, Option<String>)>,
    curl_arguments: Vec<String>,
    start: Instant,
}

impl Watcher {
    fn metrics(&self, source: &str) -> Result<Metrics, NoMetrics> {
        if is_url(source) {
            return Metrics::parse(&curl::fetch(source, &self.curl_arguments)?);
        }
        // The time is taken first, so that a file which is saved in between counts as the older one.
        let saved = std::fs::metadata(source).and_then(|file| file.modified()).ok();
        let file = WORKSPACE
            .read(Path::new(source))
            .map_err(|cause| NoMetrics::Unreachable(cause.to_string()))?;
        // With a time in the future, the clocks differ, and the file may be of any age.
        let age =
            saved.and_then(|time| time.elapsed().ok()).unwrap_or(Duration::from_hours(1 << 20));
        Ok(Metrics { age, ..Metrics::parse(file.text())? })
    }
}

impl Watch for Watcher {
    fn read(&mut self) -> Vec<Scrape> {
        let reading = |(name, source): &(Option<String>, Option<String>)| Scrape {
            instance: name
                .clone()
                .or(source.as_deref().map(curl::shown))
                .unwrap_or("HiveServer2".to_owned()),
            metrics: source
                .as_ref()
                .map_or(Err(NoMetrics::NotGiven), |source| self.metrics(source)),
        };
        self.sources.iter().map(reading).collect()
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }

    fn sleep(&mut self, time: Duration) -> bool {
        std::thread::sleep(time);
        !interrupt::is_pending()
    }
}
