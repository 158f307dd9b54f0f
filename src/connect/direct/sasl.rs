//! Thrift's SASL transport: the login, by PLAIN or GSSAPI (RFC 4752), and the frames that follow it.

use std::io::{Read, Write};

use super::fault::{Fault, other_protocol};
use super::gssapi::{Context, PROTECTED_CHANNEL, Sealing};
use super::kerberos;
use super::message::MAX_ANSWER_BYTES;
use super::target::{Kerberos, Qop};
use crate::connect::no_connection::NoConnection;

/// The status of a message of the login.
const START: u8 = 1;
const OK: u8 = 2;
const BAD: u8 = 3;
const ERROR: u8 = 4;
const COMPLETE: u8 = 5;
/// A ticket with many groups in it has some tens of kilobytes.
const MAX_LOGIN_BYTES: usize = 1 << 20;

/// A stream on which the login has succeeded.
pub(super) struct Sasl<S> {
    stream: S,
    protection: Option<(Context, Sealing)>,
}

impl<S: Read + Write> Sasl<S> {
    pub(super) fn with_password(stream: S, user: &str, password: &str) -> Result<Self, Fault> {
        let mut sasl = Self { stream, protection: None };
        // In one write: a server that refuses the mechanism hangs up, and a second write would lose its words.
        let login = format!("\0{user}\0{password}");
        sasl.send(&[(START, b"PLAIN"), (COMPLETE, login.as_bytes())])?;
        sasl.receive(COMPLETE, NoConnection::WrongPassword)?;
        Ok(sasl)
    }

    pub(super) fn with_kerberos(stream: S, settings: &Kerberos) -> Result<Self, Fault> {
        const DENIED: NoConnection = NoConnection::KerberosFailed;
        let mut sasl = Self { stream, protection: None };
        let (mut context, token) = kerberos::start(settings, PROTECTED_CHANNEL)?;
        sasl.send(&[(START, b"GSSAPI"), (OK, &token)])?;
        while !context.is_established {
            let token = context.step(&sasl.receive(OK, DENIED)?)?;
            sasl.send(&[(OK, &token)])?;
        }
        let (offer, _) = context.unwrap(&sasl.receive(OK, DENIED)?)?;
        let qop = choose(offer.first().copied().unwrap_or_default(), settings.qop)?;
        // With the largest message that this side takes.
        let (choice, _) = context.wrap(&[qop as u8, 0xff, 0xff, 0xff], Sealing::Signed)?;
        sasl.send(&[(COMPLETE, &choice)])?;
        sasl.receive(COMPLETE, DENIED)?;
        sasl.protection = match qop {
            Qop::Auth => None,
            Qop::AuthInt => Some((context, Sealing::Signed)),
            Qop::AuthConf => Some((context, Sealing::Encrypted)),
        };
        Ok(sasl)
    }

    /// HiveServer2 answers each call with one frame.
    pub(super) fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Fault> {
        let frame = match &mut self.protection {
            Some((context, sealing)) => {
                framed(&sealed(context.wrap(request, *sealing)?, *sealing)?)
            }
            None => framed(request),
        };
        self.stream.write_all(&frame)?;
        self.stream.flush()?;
        let mut length = [0; 4];
        self.stream.read_exact(&mut length)?;
        let answer = self.payload(length, MAX_ANSWER_BYTES)?;
        match &mut self.protection {
            Some((context, sealing)) => sealed(context.unwrap(&answer)?, *sealing),
            None => Ok(answer),
        }
    }

    fn send(&mut self, messages: &[(u8, &[u8])]) -> Result<(), Fault> {
        let mut bytes = Vec::new();
        for (status, payload) in messages {
            bytes.push(*status);
            bytes.extend(framed(payload));
        }
        self.stream.write_all(&bytes)?;
        Ok(self.stream.flush()?)
    }

    /// `denied` is the cause of a refusal that the server's words do not explain.
    fn receive(&mut self, expected: u8, denied: NoConnection) -> Result<Vec<u8>, Fault> {
        let mut header = [0; 5];
        self.stream.read_exact(&mut header)?;
        let [status, length @ ..] = header;
        if ![expected, BAD, ERROR].contains(&status) {
            let unknown = || Fault::garbled(format!("its login has the status {status}"));
            return Err(other_protocol(&header).unwrap_or_else(unknown));
        }
        let payload = self.payload(length, MAX_LOGIN_BYTES)?;
        if status == expected {
            return Ok(payload);
        }
        let said = String::from_utf8_lossy(&payload);
        Err(Fault::because(NoConnection::of_login(&said).unwrap_or(denied), said))
    }

    fn payload(&mut self, length: [u8; 4], limit: usize) -> Result<Vec<u8>, Fault> {
        let length = u32::from_be_bytes(length) as usize;
        if length > limit {
            return Err(Fault::TooLarge);
        }
        let mut payload = vec![0; length];
        self.stream.read_exact(&mut payload)?;
        Ok(payload)
    }
}

fn framed(payload: &[u8]) -> Vec<u8> {
    let length = u32::try_from(payload.len()).unwrap_or(u32::MAX);
    [&length.to_be_bytes(), payload].concat()
}

fn choose(offer: u8, wanted: Option<Qop>) -> Result<Qop, Fault> {
    for qop in [Qop::AuthConf, Qop::AuthInt, Qop::Auth] {
        if offer & qop as u8 != 0 && wanted.is_none_or(|wanted| wanted == qop) {
            return Ok(qop);
        }
    }
    let names = [(1, "auth"), (2, "auth-int"), (4, "auth-conf")].into_iter();
    let offered: Vec<_> = names.filter(|(bit, _)| offer & bit != 0).map(|(_, name)| name).collect();
    Err(Fault::because(NoConnection::OtherQop, format!("it offers {}", offered.join(", "))))
}

fn sealed((message, found): (Vec<u8>, Sealing), agreed: Sealing) -> Result<Vec<u8>, Fault> {
    if agreed == Sealing::Encrypted && found != agreed {
        return Err(Fault::Broken(
            "a message is not encrypted, though saslQop is auth-conf".to_owned(),
        ));
    }
    Ok(message)
}
