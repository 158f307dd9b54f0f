//! What must hold for any bytes in a JDBC URL, from a server's port, and in ZooKeeper. Each panics on a fault.
#![allow(
    missing_docs,
    unreachable_pub,
    clippy::missing_panics_doc,
    reason = "only .fuzz/ and the tests see it"
)]

use std::io::{Read, Write};

use super::sasl::Sasl;
use super::target::Target;
use super::{message, rows};
use crate::connect::url::JdbcUrl;
use crate::connect::zookeeper::record::Record;

type Check = fn(&[u8]);

pub const TARGETS: [(&str, Check); 3] = [("urls", urls), ("frames", frames), ("records", records)];

pub fn urls(bytes: &[u8]) {
    const PASSWORD: &str = "Qz7pW";
    let text = String::from_utf8_lossy(bytes);
    let url = JdbcUrl::parse(&text);
    url.secrets().blank(&text);
    if let Ok(target) = Target::of(&url) {
        // The host that gets the login is one that the URL spells out.
        assert!(text.contains(target.address.host()));
        let pinned = JdbcUrl::parse(&url.at(&target.address).text());
        assert_eq!(pinned.hosts(), Ok(vec![target.address]));
    }
    if let Err(refusal) = Target::of(&JdbcUrl::parse(&format!("{text};password={PASSWORD}"))) {
        assert!(text.contains(PASSWORD) || !refusal.to_string().contains(PASSWORD));
    }
}

/// A server that says these bytes, whatever it is sent.
struct Replay<'a>(&'a [u8]);

impl Read for Replay<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Replay<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn frames(bytes: &[u8]) {
    let Ok(mut sasl) = Sasl::with_password(Replay(bytes), "ann", "secret") else { return };
    // Only the status COMPLETE lets a client in.
    assert_eq!(bytes[0], 5);
    while let Ok(frame) = sasl.exchange(b"call") {
        let Ok((_, body)) = message::read(frame.as_slice()) else { continue };
        let Some(response) = body.get(0) else { continue };
        drop(response.get(2).map(rows::header));
        if let Some(Ok(lines)) = response.get(3).map(rows::lines) {
            assert!(lines.len() <= frame.len());
        }
    }
}

pub fn records(bytes: &[u8]) {
    let given =
        JdbcUrl::parse("jdbc:hive2://zk/;serviceDiscoveryMode=zooKeeper;ssl=true;user=ann?a=b");
    let Some(url) = Record::parse(bytes).and_then(|record| record.url(&given)) else { return };
    let url = JdbcUrl::parse(&url.text());
    assert_eq!(url.hosts().unwrap().len(), 1);
    assert_eq!(
        (url.setting("ssl").as_deref(), url.configuration()),
        (Some("true"), vec!["a=b".to_owned()])
    );
    for setting in url.settings() {
        let key = setting.rsplit_once('=').unwrap().0;
        assert!(
            ["ssl", "user", "auth", "transportMode", "httpPath", "saslQop", "principal"]
                .contains(&key)
        );
    }
}
