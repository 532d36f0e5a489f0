//! Moving a data key from one release to the next.
//!
//! The two speak mutually attested TLS, in which the old release is the server and sends 32 bytes
//! for each of the key's generations, the oldest first. Each checks the other against the approval: the old one so that the key stays secret,
//! the new one so that the host cannot plant a key of its own.

use std::io::{ErrorKind, Read, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;

use rustls::{ClientConnection, Connection, ServerConnection};
use samovar_attest::tls::{self, Clock, Verifier};
use samovar_attest::{Approval, Check, Policy, Release, TCB_EVALUATION_FLOOR};

use crate::{Credentials, DataKey, Error};

/// Agreed by ALPN. Without it, a host could join the successor to the old release's service port,
/// and 32 bytes of an ordinary reply would become the key.
const PROTOCOL: &[u8] = b"samovar-handover/1";

/// One end of a hand-over, which moves a [`DataKey`] from an old release to its successor.
///
/// Carry each end's [`outgoing`](Self::outgoing) bytes to the other end's
/// [`receive`](Self::receive) until [`is_done`](Self::is_done) is true.
///
/// The old release changes nothing, so after a failure or a crash at any point it still has its
/// data, and the hand-over can be repeated. The upgrade is complete when the successor has stored
/// the key, [sealed](DataKey::seal), beside the old sealed copy and not over it.
#[derive(Debug)]
pub struct Handover {
    connection: Connection,
    state: State,
}

#[derive(Debug)]
enum State {
    Giving(DataKey),
    Given,
    Taking { key: DataKey, filled: usize },
    Taken(DataKey),
}

impl Handover {
    /// Starts the old release's end, which gives `key` to the successor that `approval` names.
    pub fn give(
        credentials: &Arc<Credentials>,
        approval: &Approval,
        key: &DataKey,
        clock: &Clock,
    ) -> Result<Self, Error> {
        let successor = verifier(credentials, approval, approval.from, approval.to)?;
        if key.generation() != approval.generation {
            let (approved, actual) = (approval.generation, key.generation());
            return Err(Error::Refused(Check::Approval.refuse(format!(
                "it is for generation {approved} of the data key, which has generation {actual}; \
                 approve with --generation {actual}"
            ))));
        }
        let mut config = tls::server_config(credentials.for_handover()?, Some(successor), clock);
        config.alpn_protocols = vec![PROTOCOL.into()];
        let connection = ServerConnection::new(config.into()).map_err(Error::handover)?;
        Ok(Self { connection: connection.into(), state: State::Giving(key.clone()) })
    }

    /// Starts the successor's end, which takes the key from the old release that `approval` names.
    /// This end sends the first bytes.
    pub fn take(
        credentials: &Arc<Credentials>,
        approval: &Approval,
        clock: &Clock,
    ) -> Result<Self, Error> {
        let predecessor = verifier(credentials, approval, approval.to, approval.from)?;
        let mut config = tls::client_config(predecessor, Some(credentials.for_handover()?), clock);
        config.alpn_protocols = vec![PROTOCOL.into()];
        let connection = ClientConnection::new(config.into(), Ipv4Addr::UNSPECIFIED.into());
        if !(1..DataKey::MOST_GENERATIONS).contains(&approval.generation) {
            return Err(Error::Generations);
        }
        let state = State::Taking { key: DataKey::zeroed(approval.generation as usize), filled: 0 };
        Ok(Self { connection: connection.map_err(Error::handover)?.into(), state })
    }

    /// Returns the bytes to send to the peer now. Call it after a failure too, because those bytes
    /// tell the peer what went wrong.
    pub fn outgoing(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        while self.connection.wants_write() {
            self.connection.write_tls(&mut bytes).expect("a vector takes everything");
        }
        bytes
    }

    /// Processes bytes from the peer, which may be split anywhere. After an error, send the
    /// [`outgoing`](Self::outgoing) bytes and drop the hand-over.
    pub fn receive(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() && !self.is_done() {
            self.connection.read_tls(&mut bytes).map_err(Error::handover)?;
            self.connection.process_new_packets().map_err(Error::handover)?;
            if !self.connection.is_handshaking() {
                self.move_key()?;
            }
        }
        Ok(())
    }

    /// Returns whether this end needs nothing more from the peer. There may still be bytes to send.
    pub fn is_done(&self) -> bool {
        matches!(self.state, State::Given | State::Taken(_))
    }

    /// Returns the received key if this is the successor's end and the hand-over is done. It has a
    /// [new generation](DataKey::next_generation), which the old release never learns.
    pub fn into_key(self) -> Option<DataKey> {
        match self.state {
            State::Taken(key) => Some(key),
            _ => None,
        }
    }

    fn move_key(&mut self) -> Result<(), Error> {
        if self.connection.alpn_protocol() != Some(PROTOCOL) {
            return Err(Error::Handover("the peer is not there for a hand-over".into()));
        }
        match &mut self.state {
            State::Giving(key) => {
                self.connection
                    .writer()
                    .write_all(key.0.as_flattened())
                    .map_err(Error::handover)?;
                self.connection.send_close_notify();
                self.state = State::Given;
            }
            State::Taking { key, filled } => {
                let bytes = key.0.as_flattened_mut();
                while *filled < bytes.len() {
                    match self.connection.reader().read(&mut bytes[*filled..]) {
                        Ok(0) => return Err(Error::Handover("the peer sent no key".into())),
                        Ok(len) => *filled += len,
                        Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                        Err(error) => return Err(Error::handover(error)),
                    }
                }
                self.state = State::Taken(key.next_generation()?);
            }
            State::Given | State::Taken(_) => {}
        }
        Ok(())
    }
}

/// Accepts `peer` alone, if `approval` is genuine and this enclave is its other end.
fn verifier(
    credentials: &Credentials,
    approval: &Approval,
    own: Release,
    peer: Release,
) -> Result<Verifier, Error> {
    let enclave = credentials.enclave();
    let (policy, actual) = (enclave.policy(), enclave.release());
    approval.check(policy)?;
    if actual != own {
        let Release { mrenclave, settings_hash } = actual;
        return Err(Error::Refused(Check::Approval.refuse(format!(
            "it is not for this release (mrenclave {mrenclave}, settings hash {settings_hash}); \
             approve this one"
        ))));
    }
    Ok(Verifier::new(Policy {
        mrenclave: [peer.mrenclave].into(),
        settings_hash: Some(peer.settings_hash),
        allow_tcb: &policy.allow_tcb | &approval.allow_tcb,
        min_tcb_evaluation: (policy.min_tcb_evaluation.max(approval.min_tcb_evaluation))
            .max(TCB_EVALUATION_FLOOR),
        // A host can launch any measurement for debugging, so that takes more than the policy.
        allow_debug: policy.allow_debug && enclave.identity().debug,
        allow_simulated: policy.allow_simulated,
        ..Policy::default()
    })?)
}
