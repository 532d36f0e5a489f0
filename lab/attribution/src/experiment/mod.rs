//! Measuring one link of the chain, and checking it against plain Linux.

mod commands;
mod running;
mod sharing;
mod stand_in;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use samovar_command::{Cause, Context, Error, Result};
use samovar_image::Settings;
use samovar_lab::{Finished, Metric, Runner, Sample};
use samovar_prediction::{BUSY_SHARE, NATIVE};
use samovar_toolchain::Hardening;
use tempfile::TempDir;

use crate::arguments::Arguments;
use crate::build::Program;
use crate::chain::{Link, Linux, Setup};
use crate::diagnosis;
use crate::record::Record;
use samovar_host::Payloads;

/// Below this, the start of the runtime drowns the program's own work.
const SHORTEST_USEFUL: f64 = 0.005;

/// One run may take this many times as long as another by chance.
const NOISE: f64 = 1.5;

pub(crate) struct Experiment {
    arguments: Arguments,
    program: Program,
    settings: Settings,
    input: Vec<u8>,
    payloads: Payloads,
    /// Made at the first build, among the user's own build products, where programs may run.
    scratch: OnceCell<TempDir>,
    cpu_features: OnceCell<String>,
    /// Whether the program for Linux asks the CPU for its features.
    has_cpuid: Cell<bool>,
    /// Whether the baseline runs on a heap that is committed beforehand, as the enclave does.
    commits_glibcs_heap: Cell<bool>,
    sharing: sharing::Sharing,
    images: RefCell<HashMap<Hardening, PathBuf>>,
    /// The plain Linux run, which every other must agree with.
    reference: OnceCell<Run>,
}

/// One run: of the program, or of the load against it.
struct Run {
    finished: Finished,
    record: Record,
}

impl Experiment {
    /// Checks all that can be checked without building.
    pub fn new(arguments: Arguments, payloads: Payloads) -> Result<Self> {
        let program =
            Program::find(&arguments.path, arguments.bin.as_deref(), arguments.features.clone())?;
        let defaults = Settings { debug: true, ..Settings::default() };
        let settings =
            arguments.sizes.settings(Some(&program.package), defaults).map_err(Error::usage)?;
        let read = |path: &PathBuf| {
            fs::read(path).map_err(|cause| {
                Error::usage(Context::aside(format!("cannot read {path:?} for --stdin"), cause))
            })
        };
        let input = arguments.stdin.as_ref().map(read).transpose()?.unwrap_or_default();
        samovar_host::check_memory(settings.memory()).map_err(Error::usage)?;
        samovar_host::cpu::check_default_features().map_err(Error::usage)?;
        let (scratch, cpu_features, has_cpuid, sharing, images, reference) = Default::default();
        Ok(Self {
            arguments,
            program,
            settings,
            input,
            payloads,
            scratch,
            cpu_features,
            has_cpuid,
            commits_glibcs_heap: Cell::new(false),
            sharing,
            images,
            reference,
        })
    }

    pub fn program(&self) -> &str {
        &self.program.name
    }

    pub fn hardening(&self) -> Hardening {
        self.arguments.codegen.hardening
    }

    /// Builds what `link` runs, unless an earlier one has, and returns how long that took.
    pub fn prepare(&self, link: &Link, runner: &Runner<'_>) -> Result<Option<Duration>> {
        let started = Instant::now();
        let mut built = self.scratch.get().is_none();
        if built {
            self.build_native()?;
        }
        if let Setup::Enclave { hardening, .. } = link.setup
            && !self.images.borrow().contains_key(&hardening)
        {
            self.build_enclave(hardening)?;
            built = true;
        }
        let build_time = built.then(|| started.elapsed());
        if self.reference.get().is_none() {
            let on_linux = |error| match error {
                why @ Error::Failed(_) => Error::usage(Context::new(
                    format!("{} fails on Linux too", self.program.name),
                    why,
                )),
                other => other,
            };
            let Run { finished, record } =
                self.run(&Setup::Linux(Linux::default()), runner).map_err(on_linux)?;
            let finished = finished.success().map_err(on_linux)?;
            let plain = self.reference.get_or_init(|| Run { finished, record });
            // On such a heap glibc must clear and copy large blocks that it would otherwise only
            // map. A program that gains from that keeps the gain, which an enclave does not have.
            self.commits_glibcs_heap.set(true);
            let committed = self.run(&Setup::Linux(Linux::default()), runner).map_err(on_linux)?;
            let times = self
                .seconds(&committed.finished, &committed.record)
                .zip(self.seconds(&plain.finished, &plain.record));
            self.commits_glibcs_heap
                .set(times.is_some_and(|(committed, plain)| committed < plain * NOISE));
        }
        Ok(build_time)
    }

    fn seconds(&self, finished: &Finished, record: &Record) -> Option<f64> {
        match self.arguments.load {
            Some(_) => Some(finished.elapsed.as_secs_f64()),
            None => record.number("seconds"),
        }
    }

    fn measure(&self, link: &Link, runner: &Runner<'_>) -> Result<Sample> {
        let reference = self.reference.get().expect("it was prepared");
        let in_enclave = matches!(link.setup, Setup::Enclave { .. });
        let explained =
            |why: Cause, errors: &[u8]| match diagnosis::lacks(&reference.record, errors)
                .filter(|_| in_enclave)
            {
                Some(lacks) => Error::failed(Context::of(why).remedy(lacks)),
                None => Error::failed(why),
            };
        let Run { finished, record } = match self.run(&link.setup, runner) {
            Err(why @ Error::Failed(_)) => return Err(explained(why.into(), b"")),
            other => other?,
        };
        let errors = finished.stderr.clone();
        let finished = finished.success().map_err(|why| match &link.setup {
            Setup::Linux(_) if why.to_string().contains("memory allocation") => Error::failed(
                Context::of(why)
                    .remedy("raise `heap-size` in [package.metadata.fortanix-sgx], or --heap-size"),
            ),
            _ => explained(why.into(), &errors),
        })?;
        if !self.arguments.ignore_output && finished.stdout != reference.finished.stdout {
            let difference = diagnosis::difference(&reference.finished.stdout, &finished.stdout);
            return Err(explained(
                format!("its output differs (waive that with --ignore-output): {difference}")
                    .into(),
                &errors,
            ));
        }

        let untimed = || {
            Error::failed(
                "it could not be timed; link it dynamically and let it exit in the usual way",
            )
        };
        let seconds = self.seconds(&finished, &record).ok_or_else(untimed)?;
        let [busy, injected] =
            ["processor_seconds", "injected_seconds"].map(|it| record.number(it));
        // Threads that run at once can inject more than the time on the wall.
        let share = injected.zip(busy).map_or(0.0, |(injected, busy)| injected / seconds.max(busy));
        let mut sample = Sample::new().with_modelled(Metric::seconds(), seconds, share.min(1.0));
        if let Some(busy) = busy {
            let metric = Metric::lower_is_better(BUSY_SHARE, "").not_compared();
            // Waiting for a core on a loaded machine is no sign that the program waits for input.
            let queued = record.number("queued_seconds").unwrap_or(0.0);
            sample = sample.with(metric, ((busy + queued) / seconds).min(1.0));
        }
        Ok(match link.name == NATIVE && seconds < SHORTEST_USEFUL {
            true => sample
                .warn("it runs for under 5 ms, so start-up outweighs its work; give it more to do"),
            false => sample,
        })
    }
}
