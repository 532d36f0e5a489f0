//! A running server's admin address, as a benchmark reads it.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use samovar_command::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(30);

/// Where a server that was started with `--admin` serves health and metrics.
pub struct Admin(SocketAddr);

/// A server's metrics at one time.
pub struct Metrics(String);

impl Admin {
    /// That of a server whose address is known.
    pub fn at(address: SocketAddr) -> Self {
        Self(address)
    }

    /// Whether it passes its health check.
    pub fn is_healthy(&self) -> bool {
        self.get("/health").is_ok_and(|page| page.starts_with("HTTP/1.1 200"))
    }

    /// Reads its metrics.
    pub fn metrics(&self) -> Result<Metrics> {
        let failed = |cause| Error::failed(format!("cannot read the server's metrics ({cause})"));
        self.get("/metrics").map(Metrics).map_err(failed)
    }

    fn get(&self, path: &str) -> io::Result<String> {
        let (mut socket, mut page) = (TcpStream::connect(self.0)?, String::new());
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
        socket.read_to_string(&mut page).map(|_| page)
    }
}

impl Metrics {
    /// The enclave's exits to its reactor.
    pub const EXITS: &str = "samovar_exchanges_total";
    /// The seconds that the cost model has injected.
    pub const MODELLED: &str = "samovar_modelled_seconds_total";
    /// The most bytes that its process has had resident, the whole heap among them.
    pub const PEAK_MEMORY: &str = "process_resident_memory_max_bytes";

    /// A service's own counter is absent until it has counted something.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    }

    /// Each phase that the service has named, with its processor time in seconds.
    pub fn phases(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.lines().filter_map(|line| {
            let (name, seconds) =
                line.strip_prefix("samovar_phase_")?.split_once("_seconds_total ")?;
            Some((name, seconds.parse().ok()?))
        })
    }

    /// For a metric that every server has.
    pub fn require(&self, name: &str) -> Result<f64> {
        self.get(name).ok_or_else(|| Error::failed(format!("the server reports no {name}")))
    }
}
