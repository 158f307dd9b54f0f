//! Whether a server is the passive one of an HA pair.
//!
//! Hive 4.0.1 opens no session there. Hive 3.1.3 does, and its ACTIVATE succeeds, but the active server never loads the plan.

use itertools::Itertools as _;

use super::{Place, Session};
use crate::connect::address::Address;
use crate::connect::failure::Failure;
use crate::connect::no_connection::NoConnection;
use crate::connect::server::Standing;
use crate::connect::url::JdbcUrl;
use crate::connect::zookeeper;
use crate::hive::dump::queries;
use crate::hive::names::NAMESPACE_SETTING;

pub(super) const HA_SETTING: &str = "hive.server2.active.passive.ha.enable";
const SETTINGS: [&str; 6] = [
    HA_SETTING,
    "hive.server2.support.dynamic.service.discovery",
    "hive.server2.instance.uri",
    "hive.zookeeper.quorum",
    "hive.zookeeper.client.port",
    "hive.server2.active.passive.ha.registry.namespace",
];

/// By the results of a dump that has also asked for `HA_SETTING`. Only Hive 4 has namespaces.
pub(super) fn may_be_passive(results: &str) -> bool {
    is_on(queries::answer(results, HA_SETTING))
        && queries::answer(results, NAMESPACE_SETTING).is_none()
}

fn is_on(value: Option<&str>) -> bool {
    value.is_some_and(|value| value.trim().eq_ignore_ascii_case("true"))
}

impl Session {
    /// The session does not tell, but it names the ZooKeeper that does.
    pub(super) fn standing(&mut self) -> Result<Standing, Failure> {
        if self.may_be_passive == Some(false) || !matches!(self.place, Place::AsInUrl) {
            return Ok(Standing::Serves);
        }
        let [has_ha, has_discovery, own, quorum, port, namespace] = self.settings(SETTINGS)?;
        if !is_on(has_ha.as_deref()) || !is_on(has_discovery.as_deref()) {
            return Ok(Standing::Serves);
        }
        let own = own.and_then(|own| Address::parse(&own, 0));
        let (Some(own), Some(registry)) = (own, registry(quorum, port, namespace)) else {
            return Ok(Standing::Unknown("It does not name its ZooKeeper.".to_owned()));
        };
        match zookeeper::servers(&registry, self.route.timeout()) {
            Ok(leaders) => match leaders.iter().map(JdbcUrl::address).join(", ") {
                leader if leader.eq_ignore_ascii_case(&own.to_string()) => Ok(Standing::Serves),
                leader => {
                    let detail = format!("ZooKeeper names {leader} as the active one.");
                    let passive = Failure::NotConnected { cause: NoConnection::Passive, detail };
                    Ok(Standing::Passive(passive.into()))
                }
            },
            Err(failure @ Failure::NotConnected { cause: NoConnection::NoLeader, .. }) => {
                Ok(Standing::Passive(failure.into()))
            }
            Err(Failure::NotConnected { detail, .. }) => Ok(Standing::Unknown(detail)),
            Err(failure) => Err(failure),
        }
    }
}

/// A URL that finds the leader. It has none of the user's login.
fn registry(
    quorum: Option<String>,
    port: Option<String>,
    namespace: Option<String>,
) -> Option<JdbcUrl> {
    let port = port?.trim().parse().ok()?;
    let hosts: Option<Vec<_>> =
        quorum?.split(',').map(|host| Address::parse(host.trim(), port)).collect();
    let mut url = JdbcUrl::parse(&format!("jdbc:hive2://{}/", hosts?.iter().join(",")));
    url.set("serviceDiscoveryMode", "zooKeeperHA");
    url.set("zooKeeperNamespace", &namespace?);
    Some(url)
}
