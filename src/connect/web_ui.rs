//! `metrics: auto`: the `/jmx` of each instance, from its host and its own web UI settings.

use std::io::Write as _;

use indexmap::IndexMap;
use tempfile::NamedTempFile;

use super::instances::ReadMetrics;
use super::session::{Route, Session};
use super::url::JdbcUrl;
use super::{direct, jmx, zookeeper};
use crate::hive::metrics::{Metrics, NoMetrics, Scrape};

const SETTINGS: [&str; 3] =
    ["hive.server2.webui.port", "hive.server2.webui.use.ssl", "hive.server2.webui.use.spnego"];

/// One instance's web UI.
struct WebUi {
    jmx: String,
    curl_arguments: Vec<String>,
    /// The URL's trust store, in the form that curl reads.
    _certificates: Option<NamedTempFile>,
}

/// A server that has left ZooKeeper may still run queries, so none is ever forgotten.
struct Watched {
    route: Route,
    web_ui: Option<WebUi>,
}

/// Each route leads to one instance, or to ZooKeeper. That is asked for each reading, as a server may join during a drain.
pub(crate) fn reader(routes: Vec<Route>, curl_arguments: Vec<String>) -> ReadMetrics<'static> {
    // A drain knows an instance by its place in the list, so each keeps its own.
    let mut watched: IndexMap<String, Watched> = IndexMap::new();
    Box::new(move || {
        let (mut scrapes, mut unlisted) = (Vec::new(), Vec::new());
        for route in &routes {
            let url = JdbcUrl::parse(route.url());
            let servers = match url.discovery() {
                Some(_) => zookeeper::servers(&url, route.timeout()),
                None => Ok(vec![url.clone()]),
            };
            match servers {
                Ok(servers) => {
                    for server in servers {
                        let new = || Watched { route: route.to(server.text()), web_ui: None };
                        watched.entry(server.address()).or_insert_with(new);
                    }
                }
                Err(failure) => {
                    unlisted
                        .push(Scrape { instance: url.address(), metrics: Err(unknown(failure)) });
                }
            }
        }
        for (address, server) in &mut watched {
            scrapes
                .push(Scrape { instance: address.clone(), metrics: server.read(&curl_arguments) });
        }
        scrapes.extend(unlisted);
        scrapes
    })
}

fn unknown(cause: impl std::fmt::Display) -> NoMetrics {
    NoMetrics::Unreachable(cause.to_string())
}

impl Watched {
    fn read(&mut self, curl_arguments: &[String]) -> Result<Metrics, NoMetrics> {
        let web_ui = match &self.web_ui {
            Some(web_ui) => web_ui,
            None => self.web_ui.insert(WebUi::of(&self.route)?),
        };
        let arguments = [&web_ui.curl_arguments, curl_arguments].concat();
        jmx::from_web_ui(&web_ui.jmx, &arguments)
    }
}

impl WebUi {
    /// The login of the JDBC URL is not sent there.
    fn of(route: &Route) -> Result<Self, NoMetrics> {
        let mut session = Session::new(route.clone()).map_err(unknown)?;
        let [port, has_tls, has_spnego] = session.settings(SETTINGS).map_err(unknown)?;
        let Some(port) = port.and_then(|port| port.parse().ok()).filter(|port| *port > 0) else {
            return Err(unknown("this server has no web UI; see its hive.server2.webui.port"));
        };
        let is_true =
            |value: Option<String>| value.is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let url = JdbcUrl::parse(route.url());
        let address = url.hosts().map_err(unknown)?[0].with_port(port);
        let (mut scheme, mut curl_arguments, mut certificates) = ("http", Vec::new(), None);
        if is_true(has_spnego) {
            curl_arguments.extend(["--negotiate".to_owned(), "-u:".to_owned()]);
        }
        if is_true(has_tls) {
            scheme = "https";
            if let Some(pem) = direct::trust_store_as_pem(&url).map_err(unknown)? {
                let mut file = NamedTempFile::with_prefix("hiveplan-").map_err(unknown)?;
                file.write_all(pem.as_bytes()).map_err(unknown)?;
                curl_arguments.extend(["--cacert".to_owned(), file.path().display().to_string()]);
                certificates = Some(file);
            }
        }
        let jmx = format!("{scheme}://{address}/jmx");
        Ok(Self { jmx, curl_arguments, _certificates: certificates })
    }
}
