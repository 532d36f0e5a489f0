//! An enclave's life: load it, run it to its end.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, OnceLock};
use std::time::Instant;

use samovar_abi::{Host, NoFunctions};
use samovar_image::Image;
use samovar_quoting::{Attestation, Pccs};

use crate::cost::{CostModel, Padding};
use crate::crash::Autopsy;
use crate::ending::Ending;
use crate::observe::{self, Ledger, Observation, Peaks, Watch, excerpts};
use crate::system::System;
use crate::usercalls::{Events, Queues, Streams, Threads, UserMemory};
use crate::{Backend, Crash, Error, Platform, Provisions, Registers, coverage, os, thread};

/// Makes the host functions for one enclave thread, on that thread.
pub type HostFactory = Box<dyn Fn() -> Box<dyn Host> + Send + Sync>;

/// An enclave that is loaded and has not started.
///
/// It has the process to itself and is unloaded by the process's end: nothing else can stop a
/// thread that is inside.
pub struct Enclave {
    image: Arc<Image>,
    platform: Box<dyn Platform>,
    cost_model: CostModel,
    functions: HostFactory,
    is_metered: bool,
    provisions: Provisions,
}

/// How an enclave ended. The ABI carries no more than success or failure.
#[derive(Debug)]
pub enum Outcome {
    /// It exited with status 0.
    Success,
    /// It exited with another status, panicked, or did what an enclave cannot.
    Failure(Crash),
}

/// What an enclave's threads share.
pub(crate) struct Running {
    pub image: Arc<Image>,
    pub platform: Box<dyn Platform>,
    pub cost_model: CostModel,
    pub padding: OnceLock<Option<Padding>>,
    pub functions: HostFactory,
    pub attestation: Attestation,
    pub memory: UserMemory,
    pub streams: Streams,
    pub queues: OnceLock<Queues>,
    pub system: System,
    pub threads: Threads,
    pub events: Vec<Events>,
    pub out_of_threads: Once,
    pub ending: Ending,
    pub ledger: Ledger,
    pub excerpts: Option<excerpts::Writer>,
}

impl Enclave {
    /// Loads `image`. The cost model applies to the simulator alone.
    pub fn load(image: Image, backend: Backend, cost_model: CostModel) -> Result<Self, Error> {
        Ok(Self {
            platform: backend.load(&image)?,
            image: Arc::new(image),
            cost_model: if backend == Backend::Sim { cost_model } else { CostModel::none() },
            functions: Box::new(|| Box::new(NoFunctions)),
            is_metered: false,
            provisions: Provisions::default(),
        })
    }

    /// The image, which outlives the run.
    pub fn image(&self) -> Arc<Image> {
        Arc::clone(&self.image)
    }

    /// Serves the enclave's calls to [`Host`] with what `factory` makes.
    pub fn with_functions(self, factory: HostFactory) -> Self {
        Self { functions: factory, ..self }
    }

    /// Gives it named streams, a place for its sealed folder, or its package.
    pub fn with_provisions(self, provisions: Provisions) -> Self {
        Self { provisions, ..self }
    }

    /// Says that it is a benchmark, of which only the [timed batches](samovar_abi::timing) belong
    /// in [excerpts].
    pub fn metered(self) -> Self {
        Self { is_metered: true, ..self }
    }

    /// Runs `main` with `args`, of which the first is the program's name, until the enclave ends.
    /// Its other threads may still be running then, and the process should exit.
    pub fn run(self, args: &[OsString]) -> Result<Outcome, Error> {
        self.start(args, Watch::Time)?.wait().0
    }

    /// As [`run`](Self::run), and also returns how much memory it used, where the host can tell.
    pub fn run_for_peaks(self, args: &[OsString]) -> Result<(Outcome, Option<Peaks>), Error> {
        let running = self.start(args, Watch::Time)?;
        Ok((running.wait().0?, Peaks::of(&running.image, &*running.platform)))
    }

    /// As [`run`](Self::run), and watches. SIGINT and SIGTERM end the run and not the process, so
    /// that a server can be watched too; call it before the process has other threads. SIGUSR1
    /// says that a server is ready, and leaves the processor time so far out of the observation.
    pub fn observe(self, args: &[OsString], watch: Watch) -> Result<Observation, Error> {
        let interrupts = os::Interrupts::hold();
        let running = self.start(args, watch)?;
        let interrupted = Arc::new(AtomicBool::new(false));
        let (enclave, flag) = (Arc::clone(&running), Arc::clone(&interrupted));
        let ready = Arc::clone(&running);
        let mark = move || observe::mark(&ready);
        let end = move || {
            flag.store(true, Ordering::Release);
            enclave.ending.report(Ok(Outcome::Success));
        };
        std::thread::Builder::new()
            .spawn(move || interrupts.wait(mark, end))
            .map_err(Error::os("start a thread"))?;
        let (outcome, ended) = running.wait();
        let outcome = Some(outcome?).filter(|_| !interrupted.load(Ordering::Acquire));
        Ok(observe::close(&running, outcome, ended))
    }

    fn start(self, args: &[OsString], watch: Watch) -> Result<Arc<Running>, Error> {
        let threads = self.image.threads().len();
        let tell = |cause: &samovar_quoting::Error| crate::warn(format_args!("{cause}"));
        let system = System::new(&self.image, &self.provisions.sealed, self.provisions.package);
        let running = Arc::new(Running {
            excerpts: excerpts::Writer::open(&self.image, &*self.platform, self.is_metered)
                .map_err(Error::os("write to the folder in SAMOVAR_EXCERPTS"))?,
            attestation: Attestation::new(self.platform.quoter(), Pccs::from_environment(), tell),
            image: self.image,
            platform: self.platform,
            cost_model: self.cost_model,
            padding: OnceLock::new(),
            functions: self.functions,
            memory: UserMemory::new(),
            streams: Streams::new(watch == Watch::Profile, self.provisions.streams)
                .map_err(Error::os("share the standard streams"))?,
            queues: OnceLock::new(),
            system: system.map_err(Error::Sealed)?,
            threads: Threads::new(threads),
            events: (0..threads).map(|_| Events::default()).collect(),
            out_of_threads: Once::new(),
            ending: Ending::new(threads),
            ledger: Ledger::new(watch, threads),
        });
        let arguments =
            pass_arguments(&running.memory, args).map_err(Error::os("pass the arguments"))?;
        thread::start(&running, 0, arguments).map_err(Error::os("start a thread"))?;
        Ok(running)
    }
}

impl Running {
    /// Also returns when the end was first reported.
    fn wait(self: &Arc<Self>) -> (Result<Outcome, Error>, Instant) {
        let mut stuck = None;
        let (outcome, ended) = self.ending.wait(|| {
            // The threads are looked at one by one, so only the same finding twice is sure.
            let now = self.stuck_threads();
            if let Some(threads) = now.as_ref().filter(|_| now == stuck) {
                self.ending.report(Ok(Outcome::Failure(Autopsy::deadlock(
                    self,
                    threads.iter().map(|it| it.0),
                ))));
            }
            stuck = now;
        });
        self.queues.get().inspect(|queues| queues.finish(self));
        let written = (self.excerpts.iter().try_for_each(|it| it.append(None)))
            .map_err(Error::os("write to the folder in SAMOVAR_EXCERPTS"))
            .and(
                coverage::write(&self.image, &*self.platform)
                    .map_err(Error::os("write to LLVM_PROFILE_FILE")),
            );
        (written.and(outcome), ended)
    }

    /// All the threads, if nothing can end the wait of any.
    fn stuck_threads(&self) -> Option<Vec<(usize, u64, u64)>> {
        let waiting = self.threads.all_waiting()?;
        let has_news = waiting.iter().any(|&(thread, _, mask)| self.events[thread].has(mask));
        (!has_news && self.queues.get().is_none_or(Queues::is_idle)).then_some(waiting)
    }

    /// The number of the thread whose TCS is at `address`.
    pub fn thread_of_tcs(&self, address: u64) -> Option<usize> {
        let offset = address.checked_sub(self.platform.base())?;
        self.image.threads().binary_search_by_key(&offset, |thread| thread.tcs).ok()
    }
}

/// The registers of the main entry: an array of `ByteBuffer`s, which the enclave frees.
fn pass_arguments(memory: &UserMemory, args: &[OsString]) -> std::io::Result<Registers> {
    if args.is_empty() {
        return Ok([0; 5]);
    }
    let buffers: Vec<_> =
        args.iter().map(|arg| memory.byte_buffer(arg.as_bytes())).collect::<Result<_, _>>()?;
    let array = memory.alloc(buffers.as_flattened().len() as u64, 8)?;
    array.write(buffers.as_flattened());
    Ok([array.address(), args.len() as u64, 0, 0, 0])
}
