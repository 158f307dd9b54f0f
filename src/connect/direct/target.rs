//! What a JDBC URL asks of the direct connection. It is refused if that cannot be done in full.

use std::collections::BTreeMap;

use crate::connect::address::Address;
use crate::connect::url::{JdbcUrl, UnusableUrl};

const HEADER: &str = "http.header.";
const COOKIE: &str = "http.cookie.";
const PROXY_USER: &str = "hive.server2.proxy.user";
const CANONICAL_HOST: &str = "kerberosEnableCanonicalHostnameCheck";
const SUPPORTED: [&str; 20] = [
    "user",
    "password",
    "auth",
    "principal",
    "saslQop",
    "sasl.qop",
    CANONICAL_HOST,
    "jwt",
    PROXY_USER,
    "transportMode",
    "httpPath",
    "cookieAuth",
    "cookieName",
    "ssl",
    "sslTrustStore",
    "trustStorePassword",
    // The file itself tells its type, and there is one way to verify a certificate.
    "trustStoreType",
    "trustManagerFactoryAlgorithm",
    "serviceDiscoveryMode",
    "zooKeeperNamespace",
];
/// Hive's driver ignores a parameter that it does not know, and so does hiveplan, unless its name has one of these.
/// It may then bear on the login, on encryption, on which server is reached or on what runs there.
const TELLING_WORDS: [&str; 27] = [
    "auth",
    "user",
    "uid",
    "pass",
    "pwd",
    "token",
    "jwt",
    "browser",
    "kerberos",
    "krb",
    "principal",
    "keytab",
    "sasl",
    "ssl",
    "tls",
    "store",
    "twoway",
    "cert",
    "transport",
    "http",
    "proxy",
    "zookeeper",
    "zk",
    "discovery",
    "host",
    "port",
    "initfile",
];

#[derive(Clone)]
pub(super) struct Target {
    pub address: Address,
    pub login: Login,
    pub user: Option<String>,
    pub password: Option<String>,
    pub http: Option<HttpSettings>,
    pub has_tls: bool,
    pub trust_store: Option<TrustStore>,
    /// What `OpenSession` takes as its configuration.
    pub session: BTreeMap<String, String>,
}

#[derive(Clone)]
pub(super) enum Login {
    NoSasl,
    Password,
    Kerberos(Kerberos),
    Jwt(Option<String>),
}

#[derive(Clone)]
pub(super) struct Kerberos {
    /// With the host in place of `_HOST`.
    pub principal: String,
    /// With none, the strongest that the server offers.
    pub qop: Option<Qop>,
    /// Whether the host may be an alias of the principal's.
    pub may_canonicalize: bool,
}

/// The quality of protection. Each has its bit in the server's offer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Qop {
    Auth = 1,
    AuthInt = 2,
    AuthConf = 4,
}

impl Qop {
    fn named(name: &str) -> Self {
        match name {
            "auth" => Self::Auth,
            "auth-int" => Self::AuthInt,
            _ => Self::AuthConf,
        }
    }
}

#[derive(Clone)]
pub(super) struct HttpSettings {
    /// It starts with `/`.
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub cookies: Vec<(String, String)>,
    /// The cookie that spares a login for each call. `None` under `cookieAuth=false`.
    pub login_cookie: Option<String>,
}

#[derive(Clone)]
pub(super) struct TrustStore {
    pub path: String,
    pub password: Option<String>,
}

pub(crate) fn check_url(url: &str) -> Result<(), UnusableUrl> {
    Target::of(&JdbcUrl::parse(url)).map(drop)
}

impl Target {
    pub(super) fn of(url: &JdbcUrl) -> Result<Self, UnusableUrl> {
        let mut hosts = url.hosts()?;
        if hosts.len() > 1 && url.discovery().is_none() {
            return Err(UnusableUrl::SeveralHosts);
        }
        let address = hosts.swap_remove(0);
        let mut settings = Settings(pairs(url.settings())?);
        settings.check_keys()?;
        settings.one_of("serviceDiscoveryMode", "zooKeeper, zooKeeperHA or none")?;

        let (mut configuration, variables) = (pairs(url.configuration())?, pairs(url.variables())?);
        // A `?` or `#` in a password would otherwise switch off the TLS that follows it.
        let mut later_keys = configuration.keys().chain(variables.keys());
        if let Some(key) =
            later_keys.find(|key| *key != "user" && SUPPORTED.contains(&key.as_str()))
        {
            return Err(UnusableUrl::Misplaced(key.clone()));
        }
        settings.take_older_spellings(url, &mut configuration);

        let http = settings.http()?;
        let login = settings.login(&address)?;
        // ZooKeeper may yet say that the server speaks HTTP.
        if matches!(login, Login::Jwt(_)) && http.is_none() && url.discovery().is_none() {
            return Err(UnusableUrl::Needs("auth=jwt", "transportMode=http"));
        }
        Ok(Self {
            login,
            user: settings.get("user"),
            password: settings.get("password"),
            http,
            has_tls: settings.one_of("ssl", "true or false")? == Some("true"),
            trust_store: settings.trust_store(),
            session: settings.session(&url.database(), &configuration, &variables),
            address,
        })
    }

    /// Also of a URL that only Beeline can connect with.
    pub(super) fn trust_store_of(url: &JdbcUrl) -> Option<TrustStore> {
        Settings(pairs(url.settings()).ok()?).trust_store()
    }
}

/// A value may have `=` in it, as a password or a token may, though the driver would misread that.
fn pairs(pieces: Vec<String>) -> Result<BTreeMap<String, String>, UnusableUrl> {
    let mut pairs = BTreeMap::new();
    for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
        let (key, value) = piece.split_once('=').ok_or(UnusableUrl::NoValue)?;
        if pairs.insert(key.to_owned(), value.to_owned()).is_some() {
            return Err(UnusableUrl::Twice(key.to_owned()));
        }
    }
    Ok(pairs)
}

struct Settings(BTreeMap<String, String>);

impl Settings {
    /// For the driver, an empty value is none.
    fn get(&self, key: &str) -> Option<String> {
        self.0.get(key).filter(|value| !value.is_empty()).cloned()
    }

    /// `values` is a list as a message words it.
    fn one_of(
        &self,
        key: &'static str,
        values: &'static str,
    ) -> Result<Option<&'static str>, UnusableUrl> {
        let Some(value) = self.get(key) else { return Ok(None) };
        let mut known = values.split(", ").flat_map(|part| part.split(" or "));
        match known.find(|known| known.eq_ignore_ascii_case(&value)) {
            Some(known) => Ok(Some(known)),
            None => Err(UnusableUrl::Value { key, values }),
        }
    }

    fn with_prefix(&self, prefix: &str) -> Vec<(String, String)> {
        let named = |(key, value): (&String, &String)| {
            Some((key.strip_prefix(prefix)?.to_owned(), value.clone()))
        };
        self.0.iter().filter_map(named).collect()
    }

    fn check_keys(&self) -> Result<(), UnusableUrl> {
        for (key, value) in &self.0 {
            if SUPPORTED.contains(&key.as_str())
                || key.starts_with(HEADER)
                || key.starts_with(COOKIE)
            {
                continue;
            }
            if let Some(meant) =
                SUPPORTED.iter().find(|known| known.eq_ignore_ascii_case(key.trim()))
            {
                return Err(UnusableUrl::Misspelt { written: key.clone(), meant });
            }
            let is_off = ["twoWay", "zooKeeperSSLEnable"].contains(&key.as_str())
                && value.eq_ignore_ascii_case("false");
            let name = key.to_lowercase();
            // A setting of Hive's has no effect in this part of a URL.
            let is_setting =
                ["hive.", "tez.", "mapreduce."].iter().any(|start| name.starts_with(start))
                    && !name.starts_with("hive.server2.");
            if !is_off && !is_setting && TELLING_WORDS.iter().any(|word| name.contains(word)) {
                return Err(UnusableUrl::Unsupported(key.clone()));
            }
        }
        Ok(())
    }

    fn take_older_spellings(
        &mut self,
        url: &JdbcUrl,
        configuration: &mut BTreeMap<String, String>,
    ) {
        configuration.remove("hive.server2.transport.mode");
        configuration.remove("hive.server2.thrift.http.path");
        for key in ["saslQop", "transportMode", "httpPath"] {
            if self.get(key).is_none() {
                self.0.extend(url.given(key).map(|value| (key.to_owned(), value)));
            }
        }
    }

    fn trust_store(&self) -> Option<TrustStore> {
        Some(TrustStore {
            path: self.get("sslTrustStore")?,
            password: self.get("trustStorePassword"),
        })
    }

    fn http(&self) -> Result<Option<HttpSettings>, UnusableUrl> {
        // A server of Hive 4 that has both transports publishes `all`, and the driver then takes the binary one.
        if self.one_of("transportMode", "binary, http or all")? != Some("http") {
            return Ok(None);
        }
        let login_cookie = match self.one_of("cookieAuth", "true or false")? {
            Some("false") => None,
            _ => Some(self.get("cookieName").unwrap_or("hive.server2.auth".to_owned())),
        };
        Ok(Some(HttpSettings {
            path: format!("/{}", self.get("httpPath").unwrap_or_default().trim_start_matches('/')),
            headers: self.with_prefix(HEADER),
            cookies: self.with_prefix(COOKIE),
            login_cookie,
        }))
    }

    fn login(&self, address: &Address) -> Result<Login, UnusableUrl> {
        // The driver has no use for the server's own names, but many URLs have them.
        let auth = self.one_of("auth", "noSasl, jwt, kerberos, ldap, custom, pam or none")?;
        let qop = self.one_of("saslQop", "auth, auth-int or auth-conf")?.map(Qop::named);
        if auth == Some("noSasl") {
            return Ok(Login::NoSasl);
        }
        if let Some(principal) = self.get("principal") {
            return Ok(Login::Kerberos(Kerberos {
                principal: principal
                    .replace("/_HOST", &format!("/{}", address.host().to_lowercase())),
                qop,
                may_canonicalize: self.one_of(CANONICAL_HOST, "true or false")? != Some("false"),
            }));
        }
        if auth == Some("jwt") || self.0.contains_key("jwt") {
            return Ok(Login::Jwt(self.get("jwt")));
        }
        Ok(Login::Password)
    }

    fn session(
        &self,
        database: &str,
        configuration: &BTreeMap<String, String>,
        variables: &BTreeMap<String, String>,
    ) -> BTreeMap<String, String> {
        let mut session = BTreeMap::new();
        for (kind, pairs) in [("hiveconf", configuration), ("hivevar", variables)] {
            session.extend(
                pairs.iter().map(|(key, value)| (format!("set:{kind}:{key}"), value.clone())),
            );
        }
        let database = if database.is_empty() { "default" } else { database };
        let others = [
            ("use:database", Some(database.to_owned())),
            (PROXY_USER, self.get(PROXY_USER)),
            ("set:hivevar:wmpool", self.get("wmPool")),
            ("set:hivevar:wmapp", self.get("applicationName").or(self.get("ApplicationName"))),
        ];
        session
            .extend(others.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        session
    }
}
