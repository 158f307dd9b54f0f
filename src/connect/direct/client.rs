//! Scripts run one after another, in one session of HiveServer2's service.

use std::time::Duration;

use super::fault::Fault;
use super::message::MAX_ANSWER_MIB;
use super::service::Service;
use super::socket::{Deadline, Dialer};
use super::target::{Login, Target};
use super::{Direct, tls, trust_store};
use crate::connect::failure::{Failure, MAX_OUTPUT_MIB};
use crate::connect::interrupt;
use crate::connect::no_connection::NoConnection;
use crate::connect::secrets::Secrets;
use crate::connect::session::{Client, Output, read_password};
use crate::connect::url::{JdbcUrl, UnusableUrl};
use crate::hive::dump::queries;
use crate::hive::hiveql::OnError;

/// A server that speaks another protocol may never answer.
const TIME_TO_LOG_IN: Duration = Duration::from_secs(20);
/// Where Hive's driver looks for a token that is not in the URL.
const TOKEN_VARIABLE: &str = "JWT";

pub(crate) struct DirectClient {
    direct: Direct,
    url: JdbcUrl,
    secrets: Secrets,
    service: Option<Service>,
    /// The session's answer to `version()`.
    version: Option<String>,
}

impl Client for DirectClient {
    fn ask(
        &mut self,
        opening: &[String],
        queries: &[String],
        on_error: OnError,
    ) -> Result<Output, Failure> {
        self.execute(opening, queries, on_error, &mut || {})
    }

    fn run(
        &mut self,
        opening: &[String],
        statements: &[String],
        done: &mut dyn FnMut(),
    ) -> Result<Output, Failure> {
        self.execute(opening, statements, OnError::Stop, done)
    }

    fn close(&mut self) {
        self.service = None;
    }
}

impl DirectClient {
    pub(crate) fn new(direct: Direct) -> Self {
        let url = JdbcUrl::parse(&direct.url);
        Self { secrets: url.secrets(), url, direct, service: None, version: None }
    }

    fn execute(
        &mut self,
        opening: &[String],
        statements: &[String],
        on_error: OnError,
        done: &mut dyn FnMut(),
    ) -> Result<Output, Failure> {
        if on_error == OnError::Continue {
            self.close();
        }
        let (mut service, opening) = match self.service.take() {
            Some(service) => (service, &[][..]),
            None => (self.open()?, opening),
        };
        let mut output = Output::new("Hive", self.url.clone(), self.secrets.clone());
        for (index, statement) in opening.iter().chain(statements).enumerate() {
            if interrupt::is_pending() {
                return Err(Failure::Interrupted);
            }
            let result = self.print(&mut service, statement, &mut output);
            output.is_whole = result.is_ok();
            match result {
                Ok(()) if index < opening.len() => {}
                Ok(()) => done(),
                Err(Fault::Refused(said)) => {
                    output.error.get_or_insert(said);
                    if on_error == OnError::Stop {
                        return Ok(output);
                    }
                }
                Err(_) if output.is_full() => return Err(Failure::TooLarge(MAX_OUTPUT_MIB)),
                Err(fault) => return Err(self.failure(fault)),
            }
        }
        if on_error == OnError::Stop {
            self.service = Some(service);
        }
        Ok(output)
    }

    fn print(
        &mut self,
        service: &mut Service,
        statement: &str,
        output: &mut Output,
    ) -> Result<(), Fault> {
        // Hive compiles even these. This connection needs no marker to know where a script has got to.
        let is_version = statement == queries::version();
        let known =
            if is_version { self.version.clone() } else { queries::answer_to_marker(statement) };
        if let Some(answer) = known {
            output.results += &answer;
            return Ok(());
        }
        let start = output.results.len();
        service.execute(statement, self.direct.timeout, &mut |line| {
            output.add_line(line);
            if output.is_full() { Err(Fault::TooLarge) } else { Ok(()) }
        })?;
        if is_version {
            self.version = Some(output.results[start..].to_owned());
        }
        Ok(())
    }

    fn open(&mut self) -> Result<Service, Failure> {
        self.version = None;
        let target = self.target()?;
        let other_port = self.url.http_default_address().filter(|_| target.http.is_some());
        match (self.open_at(target.clone()), other_port) {
            (
                Err(Failure::NotConnected { cause: NoConnection::Unreachable, .. }),
                Some(address),
            ) => self.open_at(Target { address, ..target }),
            (result, _) => result,
        }
    }

    fn open_at(&self, target: Target) -> Result<Service, Failure> {
        let mut dialer = Dialer {
            address: target.address.clone(),
            tls: None,
            deadline: Deadline::after(self.direct.timeout.min(TIME_TO_LOG_IN)),
        };
        if target.has_tls {
            let trusted = trust_store::trusted(target.trust_store.as_ref())?;
            dialer.tls = Some(tls::config(trusted).map_err(|fault| self.failure(fault))?);
        }
        // Hive 4.0.1 hangs up without a word, both on SASL that it lacks and on a call that skips it.
        let hung_up = match (&target.http, &target.login) {
            (Some(_), _) => NoConnection::NoHttp,
            (None, Login::NoSasl) => NoConnection::WantsSasl,
            (None, _) => NoConnection::SilentLogin,
        };
        match Service::open(target, dialer, self.direct.timeout) {
            Ok(service) => Ok(service),
            Err(Fault::Broken(detail)) => Err(self.failure(Fault::because(hung_up, detail))),
            Err(Fault::Unexpected(detail)) => {
                Err(self.failure(Fault::because(NoConnection::Unknown, detail)))
            }
            Err(fault) => Err(self.failure(fault)),
        }
    }

    /// The URL's, with the login that is given beside it.
    fn target(&mut self) -> Result<Target, Failure> {
        let mut target = Target::of(&self.url)?;
        if let Some(user) = &self.direct.user {
            target.user = Some(user.clone());
        }
        if let Some(file) = &self.direct.password_file {
            target.password = Some(read_password(file)?).filter(|password| !password.is_empty());
        }
        self.secrets.add(target.password.as_deref().unwrap_or_default());
        if let Login::Jwt(token) = &mut target.login {
            let found = token.take().or(std::env::var(TOKEN_VARIABLE).ok());
            let found =
                found.filter(|token| !token.trim().is_empty()).ok_or(UnusableUrl::NoToken)?;
            self.secrets.add(found.trim());
            *token = Some(found.trim().to_owned());
        }
        Ok(target)
    }

    fn failure(&self, fault: Fault) -> Failure {
        match fault {
            Fault::TimedOut if interrupt::is_pending() => Failure::Interrupted,
            Fault::TimedOut => Failure::NoAnswer(self.direct.timeout.as_secs()),
            Fault::NotConnected(cause, detail) => Failure::NotConnected {
                cause,
                detail: format!("Cause: {}", self.secrets.quote(&detail)),
            },
            Fault::Refused(said) => Failure::Refused(self.secrets.quote(&said)),
            Fault::Cancelled => Failure::Cancelled,
            Fault::TooLarge => Failure::TooLarge(MAX_ANSWER_MIB),
            Fault::Broken(detail) | Fault::Unexpected(detail) => {
                Failure::Disconnected(self.secrets.quote(&detail))
            }
        }
    }
}
