//! A session as a `Server`.

use super::{Output, Place, Session};
use crate::connect::doubt::Doubt;
use crate::connect::mark::Mark;
use crate::connect::server::{Depth, HaRole, Registered, Server, ServerError};
use crate::hive::dump::{Dump, queries};
use crate::hive::hiveql::OnError;
use crate::hive::metrics::Scrape;
use crate::hive::names::check_namespace;
use crate::hive::stored::Plans;

impl Server for Session {
    fn dump(&mut self, namespace: Option<&str>) -> Result<Dump, ServerError> {
        self.dump_to_depth(namespace, Depth::InUse)
    }

    fn dump_to_depth(
        &mut self,
        namespace: Option<&str>,
        depth: Depth,
    ) -> Result<Dump, ServerError> {
        if let Some(namespace) = namespace {
            check_namespace(namespace).map_err(ServerError::lost)?;
        }
        Ok(Session::dump(self, namespace, depth)?)
    }

    fn glance(
        &mut self,
        namespace: Option<&str>,
        names: &[&str],
        lists_all: bool,
    ) -> Result<Option<Plans>, ServerError> {
        Ok(Session::glance(self, namespace, names, lists_all)?)
    }

    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError> {
        if !statements.is_empty() {
            self.execute(&mut |client, opening| client.run(opening, statements, done))?.whole()?;
        }
        Ok(())
    }

    fn on_record(&mut self, statements: &[String]) -> Option<Result<String, ServerError>> {
        let script = [statements, &queries::settings(&[])].concat();
        Some(self.ask(&script, OnError::Stop).and_then(Output::whole).map_err(ServerError::from))
    }

    fn url(&self) -> Option<&str> {
        Some(self.connector.url())
    }

    fn disconnect(&mut self) {
        self.close();
    }

    fn scrape(&mut self) -> Option<Scrape> {
        let metrics = self.read_web_ui();
        Some(Scrape { instance: self.server_url().address(), metrics })
    }

    fn ha_role(&mut self) -> Result<HaRole, ServerError> {
        Ok(Session::ha_role(self)?)
    }

    fn unreached(&mut self) -> Result<Option<Doubt>, ServerError> {
        Ok(Session::unreached(self)?)
    }

    fn leads_to_several(&mut self) -> Result<bool, ServerError> {
        Ok(Session::leads_to_several(self)?)
    }

    fn mark(&mut self) -> Result<Option<Mark>, ServerError> {
        Ok(Some(Session::mark(self)?))
    }

    fn registered(&mut self) -> Result<Registered, ServerError> {
        if let Place::ToBeFound = self.place {
            self.settings()?;
        }
        let own = match &self.place {
            Place::AsInUrl | Place::ToBeFound => return Ok(Registered::NotAsked),
            Place::LeftToBeeline(why) => return Ok(Registered::Unreadable(why.clone())),
            Place::Found(url) => url.address(),
        };
        let mut others: Vec<(String, Box<dyn Server>)> = Vec::new();
        let servers = match self.servers_in_zookeeper() {
            Ok(servers) => servers,
            Err(failure) => return Ok(Registered::Unreadable(failure.detail())),
        };
        for url in servers {
            if url.address() != own {
                others.push((url.address(), Box::new(Self::new(self.connector.to(url.text()))?)));
            }
        }
        Ok(Registered::Servers { own, others })
    }
}
