//! A client's TLS connection to an enclave that has shown acceptable evidence.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use samovar_attest::tls::rustls::pki_types::ServerName;
use samovar_attest::tls::rustls::{ClientConnection, StreamOwned};
use samovar_attest::tls::{Clock, Verifier, client_config};

/// A connection whose server has been accepted, and has shown that it has its certificate's key.
/// The client's last message of the handshake leaves with the first read or write.
pub type Attested = StreamOwned<ClientConnection, TcpStream>;

/// The step at which [`connect_attested`] failed.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    /// No connection could be made.
    #[error(transparent)]
    Socket(io::Error),
    /// The handshake failed. If the server's evidence was refused,
    /// [`refusal_in`](samovar_attest::tls::refusal_in) finds the reason in the cause.
    #[error(transparent)]
    Handshake(io::Error),
}

impl From<ConnectError> for io::Error {
    fn from(error: ConnectError) -> Self {
        let (ConnectError::Socket(cause) | ConnectError::Handshake(cause)) = error;
        cause
    }
}

/// Connects to a server that `verifier` accepts at the time that `clock` shows. The `name`, if
/// there is one, is sent to the server and plays no part in trust.
///
/// The whole handshake may take `patience`, so that a server cannot stretch it by sending slowly.
/// Each later read or write may take as long again.
pub fn connect_attested(
    address: impl ToSocketAddrs,
    name: Option<ServerName<'static>>,
    verifier: Verifier,
    clock: &Clock,
    patience: Duration,
) -> Result<Attested, ConnectError> {
    let name = name.unwrap_or(Ipv4Addr::UNSPECIFIED.into());
    let mut tls = ClientConnection::new(client_config(verifier, None, clock).into(), name)
        .map_err(|cause| ConnectError::Handshake(io::Error::other(cause)))?;
    let mut socket = crate::connect(address, patience).map_err(ConnectError::Socket)?;
    if let Err(cause) = shake_hands(&mut tls, &mut socket, patience) {
        // The alert tells the server why. The outcome does not depend on its arrival.
        tls.send_close_notify();
        while tls.wants_write() && tls.write_tls(&mut socket).is_ok() {}
        return Err(ConnectError::Handshake(cause));
    }
    Ok(StreamOwned::new(tls, socket))
}

fn shake_hands(
    tls: &mut ClientConnection,
    socket: &mut TcpStream,
    patience: Duration,
) -> io::Result<()> {
    let started = Instant::now();
    let timed_out = || io::Error::new(ErrorKind::WouldBlock, format!("it took over {patience:?}"));
    while tls.is_handshaking() {
        while tls.wants_write() {
            tls.write_tls(socket)?;
        }
        let left = patience.checked_sub(started.elapsed()).filter(|left| !left.is_zero());
        socket.set_read_timeout(Some(left.ok_or_else(timed_out)?))?;
        match tls.read_tls(socket) {
            Ok(0) => {
                return Err(io::Error::new(ErrorKind::UnexpectedEof, "it closed the connection"));
            }
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Err(timed_out()),
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            read => read?,
        };
        tls.process_new_packets().map_err(|cause| io::Error::new(ErrorKind::InvalidData, cause))?;
    }
    socket.set_read_timeout(Some(patience))
}
