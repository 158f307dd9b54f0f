//! A session on one HiveServer2, through either connection: which server, its role, and the settings that it may refuse.

mod connector;
mod dump;
mod identity;
mod output;
mod registry;
mod server;
mod settings;
mod web_ui;

pub(crate) use connector::Connector;
pub(super) use connector::{Client, read_password};
pub(super) use output::Output;
use settings::Settings;

use super::beeline::check_arguments;
use super::failure::Failure;
use super::mark::Mark;
use super::server::ServerError;
use super::url::JdbcUrl;
use super::{direct, interrupt, zookeeper};
use crate::hive::hiveql::{FETCH_SETTING, OnError, WITHOUT_JOBS, set_role};
use crate::hive::names::check_role;

/// The cost-based optimiser takes a third to a half of the time of a dump's queries, and has nothing to gain.
const OPTIMISER_SETTING: &str = "hive.cbo.enable";

/// One script, to be sent with a session's opening statements.
type Attempt<'a> = &'a mut dyn FnMut(&mut dyn Client, &[String]) -> Result<Output, Failure>;

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub(crate) struct Session {
    connector: Connector,
    client: Option<Box<dyn Client>>,
    place: Place,
    /// False on a server that refuses those settings and does not need them.
    sets_fetching: bool,
    /// False on a server that refuses the setting.
    skips_optimiser: bool,
    /// The first dump brings them, unless it is all that the session is for.
    settings: Option<Settings>,
    is_for_one_dump: bool,
    /// The last dump could read the `sys` tables.
    has_sys: bool,
    /// Each new session on the server first checks for it.
    mark: Option<Mark>,
}

/// Which server a session is on.
#[derive(Clone)]
enum Place {
    /// The one that the URL leads to.
    AsInUrl,
    /// One of those in ZooKeeper, which has yet to be asked.
    ToBeFound,
    /// The session stays there, also when it connects again.
    Found(JdbcUrl),
    /// Why hiveplan cannot read ZooKeeper. Beeline asks it for each connection.
    LeftToBeeline(String),
}

impl Session {
    /// Nothing connects until it is used.
    pub(crate) fn new(connector: Connector) -> Result<Self, ServerError> {
        match &connector {
            Connector::Beeline(beeline) => {
                check_arguments(&beeline.arguments).map_err(ServerError::lost)?;
            }
            Connector::Direct(direct) => {
                direct::check_url(&direct.url).map_err(ServerError::lost)?;
            }
        }
        if let Some(role) = connector.role() {
            check_role(role).map_err(ServerError::lost)?;
        }
        let place = match JdbcUrl::parse(connector.url()).discovery() {
            Some(_) => Place::ToBeFound,
            None => Place::AsInUrl,
        };
        Ok(Self {
            connector,
            client: None,
            place,
            sets_fetching: true,
            skips_optimiser: true,
            settings: None,
            is_for_one_dump: false,
            has_sys: false,
            mark: None,
        })
    }

    /// Any server will do for one dump, and Beeline finds one by itself.
    pub(crate) fn for_one_dump(mut self) -> Self {
        self.is_for_one_dump = true;
        if let Connector::Beeline(_) = self.connector {
            self.place = Place::AsInUrl;
        }
        self
    }

    /// That of the one server, once ZooKeeper has named it.
    fn server_url(&self) -> JdbcUrl {
        match &self.place {
            Place::Found(url) => url.clone(),
            _ => JdbcUrl::parse(self.connector.url()),
        }
    }

    fn ask(&mut self, queries: &[String], on_error: OnError) -> Result<Output, Failure> {
        self.execute(&mut |client, opening| client.ask(opening, queries, on_error))
    }

    fn execute(&mut self, attempt: Attempt<'_>) -> Result<Output, Failure> {
        let output = self.send(attempt)?;
        if self.mark.as_ref().is_some_and(|mark| output.lacks_property(&mark.key())) {
            return Err(Failure::OtherServer);
        }
        if output.is_whole {
            return Ok(output);
        }
        match output.failure() {
            Failure::SettingRefused { key, .. }
                if self.skips_optimiser && key == OPTIMISER_SETTING =>
            {
                self.skips_optimiser = false;
                self.execute(attempt)
            }
            Failure::SettingRefused { key, .. }
                if self.sets_fetching && key.starts_with(FETCH_SETTING) =>
            {
                self.sets_fetching = false;
                // With no marker, as that would be a job in the pools.
                let question = [format!("SET {FETCH_SETTING}")];
                let asked = self.send(&mut |client, opening| {
                    client.ask(opening, &question, OnError::Continue)
                })?;
                let is_needless = asked.results.contains(&format!("{FETCH_SETTING}=more"));
                self.sets_fetching = !is_needless;
                if is_needless { self.execute(attempt) } else { Ok(output) }
            }
            _ => Ok(output),
        }
    }

    fn close(&mut self) {
        if let Some(client) = &mut self.client {
            client.close();
        }
    }

    fn mark_question(&self) -> Vec<String> {
        Vec::from_iter(self.mark.as_ref().map(|mark| format!("SET {}", mark.key())))
    }

    fn opening(&self) -> Vec<String> {
        let mut opening = self.mark_question();
        opening.extend(self.connector.role().map(set_role));
        if self.sets_fetching {
            opening.extend(WITHOUT_JOBS.map(str::to_owned));
        }
        if self.skips_optimiser {
            opening.push(format!("SET {OPTIMISER_SETTING}=false"));
        }
        opening
    }

    fn send(&mut self, attempt: Attempt<'_>) -> Result<Output, Failure> {
        if interrupt::is_pending() {
            return Err(Failure::Interrupted);
        }
        if let Place::ToBeFound = self.place {
            match (self.servers_in_zookeeper(), &self.connector) {
                (Ok(servers), _) => return self.send_to_first_of(servers, attempt),
                (Err(failure), Connector::Direct(_)) => return Err(failure),
                (Err(failure), Connector::Beeline(_)) => {
                    self.place = Place::LeftToBeeline(failure.detail());
                }
            }
        }
        let opening = self.opening();
        let client = self.client.get_or_insert_with(|| self.connector.clone().client());
        attempt(client.as_mut(), &opening)
    }

    fn servers_in_zookeeper(&self) -> Result<Vec<JdbcUrl>, Failure> {
        zookeeper::servers(&JdbcUrl::parse(self.connector.url()), self.connector.timeout())
    }

    /// ZooKeeper lists a server that has crashed until its session there expires. As Hive's driver does, this goes
    /// on to the next after any failure to connect, but it tries a wrong password only once.
    fn send_to_first_of(
        &mut self,
        servers: Vec<JdbcUrl>,
        attempt: Attempt<'_>,
    ) -> Result<Output, Failure> {
        let is_down = |failure: &Failure| matches!(failure, Failure::NotConnected { cause, .. } if !cause.is_denial());
        let mut result = Err(zookeeper::nothing_registered());
        for server in servers {
            let mut client = self.connector.to(server.text()).client();
            result = attempt(client.as_mut(), &self.opening());
            let is_up = match &result {
                Ok(output) => output.is_whole || !is_down(&output.failure()),
                Err(failure) => !is_down(failure),
            };
            if is_up {
                (self.client, self.place) = (Some(client), Place::Found(server));
                break;
            }
        }
        result
    }
}
