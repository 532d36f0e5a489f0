//! One TLS connection, on the interface of `rustls` that keeps no buffers of its own.

use std::sync::Arc;

use rustls::client::UnbufferedClientConnection;
use rustls::pki_types::ServerName;
use rustls::server::UnbufferedServerConnection;
use rustls::unbuffered::{
    ConnectionState, EncodeError, EncryptError, InsufficientSizeError, UnbufferedStatus,
};
use rustls::{ClientConfig, CommonState, Error, ServerConfig};

pub(super) enum Session {
    Server(UnbufferedServerConnection),
    Client(UnbufferedClientConnection),
}

/// What to write, once there is nothing more to read.
#[derive(Clone, Copy)]
pub(super) enum Then<'a> {
    Nothing,
    Send(&'a [u8]),
    Close,
}

/// Memory that all sessions share, one at a time.
#[derive(Default)]
pub(super) struct Scratch {
    /// What was decrypted.
    pub plain: Vec<u8>,
    /// Whether the other end has said that it will send no more.
    pub ended: bool,
    wire: Vec<u8>,
}

impl Session {
    pub fn server(config: &Arc<ServerConfig>) -> Result<Self, Error> {
        UnbufferedServerConnection::new(config.clone()).map(Self::Server)
    }

    pub fn client(config: &Arc<ClientConfig>, name: ServerName<'static>) -> Result<Self, Error> {
        UnbufferedClientConnection::new(config.clone(), name).map(Self::Client)
    }

    pub fn state(&self) -> &CommonState {
        match self {
            Self::Server(session) => session,
            Self::Client(session) => session,
        }
    }

    /// Reads all whole records of `incoming`, and returns how many bytes are used up. The rest must
    /// start the next call's. After an error the alert has been sent, and the session is of no use.
    pub fn advance(
        &mut self,
        incoming: &mut [u8],
        then: Then,
        scratch: &mut Scratch,
        send: &mut dyn FnMut(&[u8]),
    ) -> Result<usize, Error> {
        let (mut used, mut failure) = (0, None);
        while failure.is_none() || self.state().wants_write() {
            let rest = &mut incoming[used..];
            let (discard, more) = match self {
                Self::Server(it) => step(it.process_tls_records(rest), then, scratch, send),
                Self::Client(it) => step(it.process_tls_records(rest), then, scratch, send),
            };
            used += discard;
            match more {
                Ok(true) => {}
                Err(error) if failure.is_none() => failure = Some(error),
                _ => break,
            }
        }
        failure.map_or(Ok(used), Err)
    }
}

/// Returns the bytes used, and whether there is more to do.
fn step<D>(
    status: UnbufferedStatus<D>,
    then: Then,
    scratch: &mut Scratch,
    send: &mut dyn FnMut(&[u8]),
) -> (usize, Result<bool, Error>) {
    let more = status.state.and_then(|state| {
        match state {
            ConnectionState::ReadTraffic(mut traffic) => {
                while let Some(record) = traffic.next_record() {
                    scratch.plain.extend_from_slice(record?.payload);
                }
            }
            ConnectionState::EncodeTlsData(mut data) => {
                send(scratch.fill(|wire| match data.encode(wire) {
                    Err(EncodeError::InsufficientSize(size)) => Err(Some(size)),
                    other => other.or(Err(None)),
                })?);
            }
            ConnectionState::TransmitTlsData(data) => data.done(),
            ConnectionState::PeerClosed => scratch.ended = true,
            ConnectionState::WriteTraffic(mut traffic) => {
                send(scratch.fill(|wire| {
                    let written = match then {
                        Then::Nothing => Ok(0),
                        Then::Send(bytes) => traffic.encrypt(bytes, wire),
                        Then::Close => traffic.queue_close_notify(wire),
                    };
                    match written {
                        Err(EncryptError::InsufficientSize(size)) => Err(Some(size)),
                        other => other.or(Err(None)),
                    }
                })?);
                return Ok(false);
            }
            _ => return Ok(false),
        }
        Ok(true)
    });
    (status.discard, more)
}

impl Scratch {
    /// Has `write` fill the wire buffer, which grows if it says that it is too small.
    fn fill(
        &mut self,
        mut write: impl FnMut(&mut [u8]) -> Result<usize, Option<InsufficientSizeError>>,
    ) -> Result<&[u8], Error> {
        loop {
            match write(&mut self.wire) {
                Ok(len) => return Ok(&self.wire[..len]),
                Err(Some(size)) if size.required_size > self.wire.len() => {
                    self.wire.resize(size.required_size, 0);
                }
                Err(_) => return Err(Error::EncryptError),
            }
        }
    }
}
