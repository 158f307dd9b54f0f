//! A server that one test starts, and the URLs that lead to it.

use std::sync::atomic::{AtomicU32, Ordering};

use super::{Port, STORE_PASSWORD, hive_lab, lab_file};

/// It shares the plain server's metastore, and registers in ZooKeeper.
pub(super) struct Secured {
    port: u16,
    pub doors: Vec<Door>,
}

/// One port of a server, as a URL describes it.
#[derive(Clone)]
pub(super) struct Door {
    pub host: &'static str,
    pub port: u16,
    pub is_http: bool,
    /// With TLS, a file of the lab's.
    pub trust_store: Option<String>,
    /// The parameters that choose the login.
    pub login: &'static str,
    pub namespace: String,
    /// ZooKeeper's record then names two ports, and the URL must choose.
    pub has_twin: bool,
}

impl Secured {
    /// In a namespace of its own, because a server that was killed stays registered for minutes.
    pub(super) fn start(port: Port, options: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        Self::start_in(&format!("server{}", COUNT.fetch_add(1, Ordering::Relaxed)), port, options)
    }

    pub(super) fn start_in(namespace: &str, port: Port, options: &str) -> Self {
        let has = |option: &str| options.split(' ').any(|own| own == option);
        let (port, plain, zookeeper) =
            (port.number(), Port::Plain.number(), Port::ZooKeeper.number());
        hive_lab(&format!(
            "start {} {port} beside={plain} authorization zookeeper={zookeeper} hive.server2.zookeeper.namespace={namespace} {}",
            super::version(),
            options.replace("kerberos", &format!("kerberos={}", Port::Kdc.number()))
        ));
        let trust_store = [("tls", "ca.jks"), ("tls=self-signed", "self-signed.jks")];
        let login = [("kerberos", ";principal=hive/_HOST@LAB.TEST"), ("nosasl", ";auth=noSasl")];
        let chosen = |pairs: [(&str, &'static str); 2]| {
            pairs.into_iter().find_map(|(option, value)| has(option).then_some(value))
        };
        let mut doors = vec![Door {
            host: "localhost",
            port,
            is_http: has("http") || has("jwt"),
            trust_store: chosen(trust_store).map(str::to_owned),
            login: chosen(login).unwrap_or_default(),
            namespace: namespace.to_owned(),
            has_twin: has("all"),
        }];
        if has("all") {
            doors.push(Door { port: port + 4000, is_http: true, ..doors[0].clone() });
        }
        Self { port, doors }
    }

    pub(super) fn door(&self) -> &Door {
        &self.doors[0]
    }

    /// A file in the server's folder.
    pub(super) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(lab_file(&format!("run-{}/{name}", self.port))).unwrap()
    }
}

impl Drop for Secured {
    fn drop(&mut self) {
        hive_lab(&format!("stop {}", self.port));
    }
}

impl Door {
    pub(super) fn url(&self) -> String {
        let mode = if self.is_http { ";transportMode=http;httpPath=cliservice" } else { "" };
        let tls = if self.trust_store.is_some() { ";ssl=true" } else { "" };
        format!(
            "jdbc:hive2://{}:{}/{}{mode}{tls}{}",
            self.host,
            self.port,
            self.login,
            self.trust()
        )
    }

    pub(super) fn discovered(&self) -> String {
        let mode = if self.has_twin && self.is_http { ";transportMode=http" } else { "" };
        format!(
            "jdbc:hive2://localhost:{}/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace={}{mode}{}",
            Port::ZooKeeper.number(),
            self.namespace,
            self.trust()
        )
    }

    pub(super) fn trusting(&self, store: &str) -> Self {
        Self { trust_store: Some(store.to_owned()), ..self.clone() }
    }

    pub(super) fn with_login(&self, login: &'static str) -> Self {
        Self { login, ..self.clone() }
    }

    fn trust(&self) -> String {
        let Some(store) = &self.trust_store else { return String::new() };
        let path = lab_file(&format!("tls/{store}"));
        match store.split_once('.') {
            Some((_, "pem")) => format!(";sslTrustStore={path}"),
            Some(_) => format!(";sslTrustStore={path};trustStorePassword={STORE_PASSWORD}"),
            // The system's.
            None => String::new(),
        }
    }
}
