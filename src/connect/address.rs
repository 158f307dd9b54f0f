//! A host and a port.

use std::fmt;
use std::net::Ipv6Addr;

/// Its host has no character that means something in a URL, so it can stand in one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address {
    host: String,
    pub port: u16,
}

impl Address {
    pub(crate) fn new(host: &str, port: u16) -> Option<Self> {
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || ".-_".contains(letter);
        let is_name = !host.is_empty() && host.chars().all(is_in_name);
        let is_host = is_name || host.parse::<Ipv6Addr>().is_ok();
        if is_host && port > 0 { Some(Self { host: host.to_owned(), port }) } else { None }
    }

    /// `hs2`, `hs2:10000` or `[::1]:10000`.
    pub(crate) fn parse(text: &str, default_port: u16) -> Option<Self> {
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, port.parse().ok()?),
            _ => (text, default_port),
        };
        Self::new(host.trim_start_matches('[').trim_end_matches(']'), port)
    }

    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn with_port(&self, port: u16) -> Self {
        Self { host: self.host.clone(), port }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
