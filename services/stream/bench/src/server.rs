//! A stream server under measurement.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use samovar_command::{Error, Result};
use samovar_lab::{Process, Runner};
use samovar_runtimes::Instance;
use samovar_service_bench::{Admin, Metrics, Server as OwnServer};
use samovar_stream_protocol::Work;

use super::subjects::{Runtime, Subject};
use crate::client::{Target, Trust};

const LOOPBACK: &str = "127.0.0.1";
const TIMEOUT: Duration = Duration::from_secs(60);

/// What a server does.
#[derive(Clone, Copy)]
pub(super) enum Serving {
    /// It answers lines with their checksums.
    Lines(Setup),
    /// It adds values to the original's tree, on one thread.
    Tree,
}

#[derive(Clone, Copy)]
pub(super) struct Setup {
    pub work: Work,
    pub threads: usize,
    /// Or else the default of `serve`. Other runtimes size their own.
    pub heap_size: Option<u64>,
}

pub(super) struct Server {
    running: Running,
    host: String,
    port: u16,
    trust: Arc<Trust>,
    pub startup: Duration,
}

enum Running {
    Own(Process, Admin),
    Other(Box<Instance>),
}

pub(super) struct Counters {
    /// Only Samovar's own server counts them.
    pub exits: Option<f64>,
    /// The seconds that the cost model has injected.
    pub modelled: f64,
    /// The most bytes that its process has had resident, the whole heap among them.
    pub peak_memory: Option<f64>,
}

impl Server {
    pub fn start(
        runner: &Runner<'_>,
        on: &Subject,
        machine: &Path,
        serving: Serving,
    ) -> Result<Self> {
        let built = match &on.runtime {
            Runtime::Backend(backend) => return Self::own(runner, backend, machine, serving),
            Runtime::Other(_, built) => built.get().and_then(|it| it.as_ref().ok()),
        };
        let other = built.ok_or_else(|| Error::failed("it has not been built"))?;
        let (work, threads) = match serving {
            Serving::Lines(setup) => (setup.work.to_string(), setup.threads),
            Serving::Tree => ("tree".into(), 1),
        };
        let options = [
            ("work", work),
            ("threads", threads.to_string()),
            // A cold JVM's first handshakes are slow.
            ("handshake-timeout", "60".into()),
        ];
        let instance = other.start(runner, 0, &options)?;
        Ok(Self {
            host: instance.host.clone().unwrap_or(LOOPBACK.into()),
            port: instance.port,
            trust: other.trust(),
            startup: instance.startup,
            running: Running::Other(instance.into()),
        })
    }

    fn own(runner: &Runner<'_>, backend: &str, machine: &Path, serving: Serving) -> Result<Self> {
        let mut arguments =
            ["aggregate", "serve", "--port=0", "--legacy"].map(String::from).to_vec();
        if let Serving::Lines(Setup { work, threads, heap_size }) = serving {
            arguments = ["stream", "serve", "--port=0"].map(String::from).to_vec();
            arguments.extend([format!("--work={work}"), format!("--threads={threads}")]);
            arguments.extend(heap_size.map(|size| format!("--heap-size={size}")));
        }
        let command = OwnServer::command(runner, backend, machine, &arguments)?;
        let OwnServer { process, address, admin, startup } = OwnServer::start(runner, command)?;
        let (running, port) = (Running::Own(process, admin), address.port());
        Ok(Self { running, host: LOOPBACK.into(), port, trust: Trust::any_enclave(), startup })
    }

    pub fn target(&self) -> Target {
        Target {
            host: self.host.clone(),
            port: self.port,
            trust: self.trust.clone(),
            timeout: TIMEOUT,
        }
    }

    /// Whether it is known to be compiled ahead of time.
    pub fn is_own(&self) -> bool {
        matches!(self.running, Running::Own(..))
    }

    pub fn counters(&self) -> Result<Counters> {
        let metrics = match &self.running {
            Running::Own(_, admin) => admin.metrics()?,
            Running::Other(it) => {
                let peak_memory = peak_memory(it.process.id()).filter(|_| it.host.is_none());
                return Ok(Counters { exits: None, modelled: 0.0, peak_memory });
            }
        };
        Ok(Counters {
            exits: Some(metrics.require(Metrics::EXITS)?),
            modelled: metrics.require(Metrics::MODELLED)?,
            peak_memory: Some(metrics.require(Metrics::PEAK_MEMORY)?),
        })
    }

    /// Returns its log.
    pub fn stop(self) -> Result<Vec<u8>> {
        Ok(match self.running {
            Running::Own(process, _) => process.stop()?.success()?.stderr,
            // Not every runtime exits with 0 when it is told to stop.
            Running::Other(instance) => instance.stop()?.stderr,
        })
    }
}

fn peak_memory(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    size.trim().parse().ok().map(|kibibytes: f64| kibibytes * 1024.0)
}
