//! The host of a service. It owns the sockets and the files, and serves [`samovar_abi::batch`] to
//! an enclave or to the same code in a Linux process.
//!
//! Each of the service's threads has a shard of the connections, and waits on them within its own
//! trade, so a message crosses no other thread. Further threads accept, connect, store and answer
//! health checks, and all of them sleep until there is work.

mod admin;
mod descriptors;
mod door;
mod log;
mod metrics;
mod native;
mod network;
mod ready;
mod settings;
mod shard;
mod shared;
mod stop;
mod storage;
mod thread;

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use samovar_abi::Host;
use samovar_abi::batch::Start;

pub use native::{launch_file, native};
pub use ready::{Announce, Ready};
pub use settings::Settings;
use shared::Shared;
pub use storage::RecordFile;

/// Stores the sealed data key, durably.
pub type KeyKeeper = Box<dyn Fn(&[u8]) -> Result<(), String> + Send + Sync>;

/// What a reactor may have besides its settings.
#[derive(Default)]
pub struct Extras {
    /// For a service that stores data.
    pub keeper: Option<KeyKeeper>,
    /// The other end of a hand-over.
    pub other_release: Option<UnixStream>,
    /// All the time that a cost model has injected on the calling thread.
    pub injected: Option<fn() -> Duration>,
}

/// One service's host. A failure that the service could not outlive, such as a full disk or a port
/// that is taken, prints its cause and ends the process with status 1.
#[derive(Clone)]
pub struct Reactor(Arc<Shared>);

impl Reactor {
    /// Opens the data folder and the admin address. An error names its cause and remedy.
    pub fn start(settings: Settings, start: &Start, extras: Extras) -> io::Result<Self> {
        let shared = Arc::new(Shared::new(settings, start, extras)?);
        network::warn_of_few_descriptors(&shared);
        storage::start(&shared, !start.sealed_key.is_empty())?;
        admin::start(&shared)?;
        Ok(Self(shared))
    }

    /// The host functions for one thread.
    pub fn host(&self) -> Box<dyn Host> {
        Box::new(thread::ThreadHost::new(Arc::clone(&self.0)))
    }

    /// Tells every thread of the service to stop.
    pub fn stop(&self) {
        self.0.stop();
    }

    /// Stops on SIGTERM or SIGINT. A second one, or ten seconds without an end, ends the process.
    pub fn stop_on_signals(&self) -> io::Result<()> {
        stop::on_signals(Arc::clone(&self.0))
    }

    /// The metrics, as the admin address serves them.
    pub fn metrics(&self) -> String {
        self.0.metrics.render()
    }
}
