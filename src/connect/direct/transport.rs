//! The three ways in which a call travels.

use std::io::{BufRead as _, BufReader, Write as _};

use thrift::protocol::TMessageIdentifier;

use super::fault::{Fault, other_protocol};
use super::http::{Authorization, Http};
use super::message::{self, Value};
use super::sasl::Sasl;
use super::socket::{Dialer, Stream};
use super::target::{Login, Target};
use crate::connect::no_connection::NoConnection;

/// What Hive's driver logs in with when it has no user or no password.
const ANONYMOUS: &str = "anonymous";

pub(super) enum Transport {
    NoSasl(BufReader<Stream>),
    Sasl(Sasl<Stream>),
    Http(Http),
}

impl Transport {
    /// Over HTTP, nothing is sent before the first call.
    pub(super) fn open(target: Target, dialer: Dialer) -> Result<Self, Fault> {
        let user = target.user.unwrap_or(ANONYMOUS.to_owned());
        let password = target.password.unwrap_or(ANONYMOUS.to_owned());
        if let Some(settings) = target.http {
            let authorization = match target.login {
                Login::NoSasl | Login::Password => Authorization::Basic { user, password },
                Login::Kerberos(kerberos) => Authorization::Negotiate(kerberos),
                Login::Jwt(token) => Authorization::Bearer(token.unwrap_or_default()),
            };
            return Ok(Self::Http(Http::new(dialer, settings, authorization)));
        }
        let stream = dialer.dial()?;
        let sasl = match target.login {
            Login::NoSasl => return Ok(Self::NoSasl(BufReader::new(stream))),
            Login::Kerberos(kerberos) => Sasl::with_kerberos(stream, &kerberos),
            Login::Password | Login::Jwt(_) => Sasl::with_password(stream, &user, &password),
        };
        match sasl {
            // A server with no SASL takes the login for the start of a very long call.
            Err(Fault::TimedOut) => {
                Err(Fault::because(NoConnection::SilentLogin, "the wait has timed out"))
            }
            sasl => Ok(Self::Sasl(sasl?)),
        }
    }

    pub(super) fn call(
        &mut self,
        header: &TMessageIdentifier,
        arguments: &Value,
    ) -> Result<Value, Fault> {
        let request = message::encode(header, arguments)?;
        match self {
            Self::Sasl(sasl) => message::decode(header, sasl.exchange(&request)?.as_slice()),
            Self::Http(http) => message::decode(header, http.exchange(&request)?.as_slice()),
            Self::NoSasl(stream) => {
                stream.get_mut().write_all(&request)?;
                stream.get_mut().flush()?;
                let start = stream.fill_buf()?;
                // The status ERROR of a SASL login.
                if start.first() == Some(&4) {
                    return Err(Fault::because(
                        NoConnection::WantsSasl,
                        "it answered with a SASL error",
                    ));
                }
                match other_protocol(start) {
                    Some(fault) => Err(fault),
                    None => message::decode(header, stream),
                }
            }
        }
    }
}
