//! What an operator may choose.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Announce;

/// A reactor's settings. No guarantee of a service rests on them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// The folder of the service's files, if it has any.
    pub data: Option<PathBuf>,
    /// Where `/health` and `/metrics` are served, if anywhere.
    pub admin: Option<SocketAddr>,
    /// How long a connection may take to be made, to shake hands, or to take its last bytes.
    pub handshake_timeout: Duration,
    /// How long a client may go with no byte moving either way.
    pub idle_timeout: Option<Duration>,
    /// Further connections are closed as they are accepted.
    pub max_connections: usize,
    /// The same, for one address. Without it that is at most 1,024, and any number from this machine.
    pub max_per_address: Option<usize>,
    /// How the names of the files begin that the service can do without. One that is damaged is
    /// set aside, and on a full disk the operator is told how to remove the oldest.
    pub expendable: Vec<String>,
    /// The [version](samovar_abi::batch::VERSION) of the batches that the image speaks.
    pub batch_version: u32,
    /// Bytes that may wait for all connections. Beyond it, the one with the most is closed.
    pub queue_limit: usize,
    /// The least [`Level`](samovar_abi::batch::Level) that is logged, as its number.
    pub log_level: u8,
    /// Where the [`Ready`](crate::Ready) signal is given, if anywhere.
    pub announce: Option<Announce>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            data: None,
            admin: None,
            handshake_timeout: Duration::from_secs(10),
            idle_timeout: Some(Duration::from_mins(5)),
            max_connections: 16_384,
            max_per_address: None,
            expendable: Vec::new(),
            batch_version: samovar_abi::batch::VERSION,
            queue_limit: 128 << 20,
            log_level: samovar_abi::batch::Level::Info as u8,
            announce: None,
        }
    }
}
