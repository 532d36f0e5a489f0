//! The aggregation server. All of it is trusted code.
//!
//! A value goes from its request to [`Total::add`](samovar_aggregate_mechanism::Total::add) as raw
//! bits. Everything else is steered by what is public: counts, parameters and noisy answers. Noise
//! never leaves memory, and a TLS session ends with its enclave, so a value meets one instance of
//! a mechanism whatever the host restores or replays.

mod log;
mod replies;
mod series;
mod server;
mod streams;

use samovar_aggregate_protocol::{HOST_NAMES, Input, LONGEST_REQUEST, Manifest};
use samovar_service::{Failure, Frames, Kind, Runtime, Sealed, Service, Tls};

use server::Server;

const CLIENTS: Kind = Kind(0);

/// What unfinished frames may hold, and as much for unfinished TLS records.
const INPUT_BUDGET: usize = 8 << 20;

const MOST_SESSIONS: usize = 4096;

/// Room for those, for the replies that wait, and for the most streams and series.
pub const HEAP_SIZE: u64 = 160 << 20;

/// The server without its TLS and its sealing.
pub fn service(manifest: Manifest, input: Input) -> impl Service + use<> {
    Frames::new(Server::new(manifest, input), CLIENTS, LONGEST_REQUEST).with_budget(INPUT_BUDGET)
}

/// The program.
pub fn main(mut runtime: Runtime) -> Result<(), Failure> {
    let manifest = Manifest::from_bytes(runtime.manifest())?;
    let server = service(manifest, Input::from_bytes(runtime.input())?);
    let server = Sealed::new(server, runtime.data_key()?);
    let server = Tls::attested(server, CLIENTS, &runtime.credentials(&HOST_NAMES)?, None);
    runtime.serve_one(server.with_budget(INPUT_BUDGET).with_most_sessions(MOST_SESSIONS))
}
