//! One attested handshake, with no data.

use std::io;
use std::time::Duration;

use samovar_attest::Time;
use samovar_attest::tls::rustls::pki_types::{CertificateDer, ServerName};
use samovar_attest::tls::{self, Clock, Verifier};
use samovar_client::{Attested, ConnectError, connect_attested};
use samovar_command::text::one_line;
use samovar_command::{Error, Result};

use super::Verdict;

/// For the whole handshake, so that a server cannot stretch it by sending slowly.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The certificates of a server that `verifier` accepts, and that has shown that it has their key.
pub fn handshake(
    address: &str,
    verifier: Verifier,
    now: Time,
) -> Result<Verdict<Vec<CertificateDer<'static>>>> {
    let (name, port) = parse(address).ok_or_else(|| {
        Error::usage(format!("{address:?} is no address; write it as HOST:PORT, or [IPv6]:PORT"))
    })?;
    let failed = |what: &str, cause: io::Error, remedy: &str| {
        Error::failed(one_line(&format!("{what} {address} ({cause}); {remedy}")))
    };
    let host = name.to_str().into_owned();
    match connect_attested((host, port), Some(name), verifier, &Clock::at(now), TIMEOUT) {
        Ok(Attested { mut conn, mut sock }) => {
            // The verdict does not depend on the arrival of our last flight.
            conn.send_close_notify();
            while conn.wants_write() && conn.write_tls(&mut sock).is_ok() {}
            Ok(Ok(conn.peer_certificates().unwrap_or_default().to_vec()))
        }
        Err(ConnectError::Socket(cause)) => {
            Err(failed("cannot connect to", cause, "check that the server runs there"))
        }
        Err(ConnectError::Handshake(cause)) => match tls::refusal_in(&cause) {
            Some(refusal) => Ok(Err(refusal.clone())),
            None => {
                Err(failed("no TLS handshake with", cause, "give the port of an attested service"))
            }
        },
    }
}

fn parse(address: &str) -> Option<(ServerName<'static>, u16)> {
    let address = address.trim().trim_start_matches("https://").trim_end_matches('/');
    let (host, port) = address.rsplit_once(':')?;
    Some((host.trim_matches(['[', ']']).to_owned().try_into().ok()?, port.parse().ok()?))
}
