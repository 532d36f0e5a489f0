//! One attested handshake, with no data.

use std::io::{self, ErrorKind};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use samovar_attest::Time;
use samovar_attest::tls::rustls::ClientConnection;
use samovar_attest::tls::rustls::pki_types::{CertificateDer, ServerName};
use samovar_attest::tls::{self, Clock, Verifier};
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
    let mut socket = samovar_client::connect((&*name.to_str(), port), TIMEOUT)
        .map_err(|cause| failed("cannot connect to", cause, "check that the server runs there"))?;
    let config = tls::client_config(verifier, None, &Clock::at(now));
    let mut connection = ClientConnection::new(config.into(), name).map_err(Error::failed)?;
    let shaken = shake_hands(&mut connection, &mut socket);
    // Our last flight, or the alert that says why not. The verdict does not depend on its arrival.
    connection.send_close_notify();
    while connection.wants_write() && connection.write_tls(&mut socket).is_ok() {}
    match shaken {
        Ok(()) => Ok(Ok(connection.peer_certificates().unwrap_or_default().to_vec())),
        Err(cause) => match tls::refusal_in(&cause) {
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

fn shake_hands(connection: &mut ClientConnection, socket: &mut TcpStream) -> io::Result<()> {
    let deadline = Instant::now() + TIMEOUT;
    let timed_out = || io::Error::other(format!("it took over {TIMEOUT:?}"));
    while connection.is_handshaking() {
        while connection.wants_write() {
            connection.write_tls(socket)?;
        }
        let left = deadline.checked_duration_since(Instant::now()).ok_or_else(timed_out)?;
        socket.set_read_timeout(Some(left))?;
        match connection.read_tls(socket) {
            Ok(0) => return Err(io::Error::other("it closed the connection")),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Err(timed_out()),
            read => read?,
        };
        connection.process_new_packets().map_err(io::Error::other)?;
    }
    Ok(())
}
