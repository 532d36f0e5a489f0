//! This module provides blocking connections to a cluster. Each can carry any number of users.

mod control;
mod data;

use std::io;
use std::net::TcpStream;
use std::time::Duration;

pub use samovar_client::add_frame;
use samovar_client::{not_the_protocol, read_frame, write_frame};
use samovar_messaging_protocol::{Manifest, Port};

use crate::Error;
pub use control::{Control, Logins};
pub use data::DataLink;

/// A client gives up on a server that is silent for as long as the servers would on one another,
/// beyond an epoch.
fn patience(manifest: &Manifest) -> Duration {
    Duration::from_secs(manifest.patience_seconds.into()) + 2 * manifest.epoch()
}

/// Returns the socket and its address.
fn connect(manifest: &Manifest, server: usize, port: Port) -> Result<(TcpStream, String), Error> {
    let address = manifest.address(server, port).map_err(Error::usage)?;
    let socket = samovar_client::connect(&address, patience(manifest))
        .map_err(|cause| failed(&address, &cause))?;
    Ok((socket, address))
}

fn failed(address: &str, cause: &io::Error) -> Error {
    if let Some(refusal) = samovar_attest::tls::refusal_in(cause) {
        return Error::Untrusted { address: address.into(), refusal: refusal.clone() };
    }
    Error::unreachable(samovar_client::explain(address, cause))
}
