//! Where servers are, which is the host's word and is trusted by nobody.

use serde::{Deserialize, Serialize};

use crate::ManifestError;
use crate::manifest::invalid;

/// A server's ports, counted from the one in its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    /// Registering and logging in, over attested TLS.
    Control = 0,
    /// Uploads and mailboxes.
    Data = 1,
    /// The other servers, over mutually attested TLS.
    Peers = 2,
}

impl Port {
    /// This port's address, given the server's.
    pub fn of(self, address: &str) -> Result<String, ManifestError> {
        let parts = address.rsplit_once(':').and_then(|(host, port)| {
            let port = port.parse::<u16>().ok().filter(|it| *it > 0)?.checked_add(self as u16)?;
            let is_host = (1..=240).contains(&host.len()) && !host.contains(['/', ' ']);
            is_host.then(|| format!("{host}:{port}"))
        });
        parts.ok_or_else(|| {
            invalid(format!("{address:?} is not HOST:PORT with a port from 1 to 65533"))
        })
    }
}

/// What a server is told beside the manifest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Placement {
    /// Its own number.
    pub me: usize,
    /// The address to listen at.
    pub listen: String,
    /// Every server's address.
    pub addresses: Vec<String>,
    /// The address at which it takes relays, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relays_at: Option<String>,
}
