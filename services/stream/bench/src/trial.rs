//! One run: a fresh server, and a load on it.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use samovar_command::Result;
use samovar_lab::{Metric, Runner, Sample, Trial};

use super::cases::EXITS;
use super::server::{Server, Serving, Setup};
use super::shared::Shared;
use super::subjects::Subject;
use super::warm_up;
use crate::client::{Clients, Load, Report};

/// A variant's part in a case.
pub(super) struct Run<F> {
    pub experiment: Experiment,
    pub subject: Rc<Subject>,
    pub shared: Rc<Shared>,
    pub title: String,
    pub sample: F,
}

impl<F: Fn(&Outcome) -> Sample> Trial for Run<F> {
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        self.subject.prepare(runner)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        let outcome = self.experiment.run(runner, &self.subject, &self.shared.machine()?)?;
        self.shared.log(&self.subject.name, &self.title, &outcome);
        outcome.report.success()?;
        let sample = (self.sample)(&outcome);
        Ok(if outcome.is_warm { sample } else { sample.warn(warm_up::UNSTEADY) })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Experiment {
    pub setup: Setup,
    pub clients: usize,
    pub load: Load,
}

pub(super) struct Outcome {
    pub report: Report,
    pub startup: Duration,
    /// The server's calls to its host during the load. In an enclave each is an exit.
    pub exits: Option<f64>,
    pub modelled_share: f64,
    /// The seconds that the cost model injected until the server was ready, then until all clients
    /// were connected, and during the load.
    pub injected: [f64; 3],
    pub peak_memory: Option<f64>,
    is_warm: bool,
    pub server_log: Vec<u8>,
}

impl Experiment {
    fn run(&self, runner: &Runner<'_>, subject: &Subject, machine: &Path) -> Result<Outcome> {
        let interrupt = &|| runner.check_interrupt();
        let server = Server::start(runner, subject, machine, Serving::Lines(self.setup))?;
        let at_start = server.counters()?.modelled;
        let mut clients = Clients::connect(&server.target(), self.clients, interrupt)?;
        let connecting = server.counters()?.modelled - at_start;
        warm_up::briefly(&mut clients, self.load, interrupt)?;
        // A single message only shows that the server is ready.
        let is_warm = server.is_own()
            || self.load.messages == 1
            || warm_up::until_steady(&mut clients, self.load, interrupt)?;

        let before = server.counters()?;
        let report = clients.run(self.load, interrupt)?;
        let after = server.counters()?;
        // A server that is stopped waits for clients that are in mid-talk.
        drop(clients);
        let available = report.elapsed.as_secs_f64() * self.setup.threads as f64;
        Ok(Outcome {
            startup: server.startup,
            exits: after.exits.zip(before.exits).map(|(after, before)| after - before),
            is_warm,
            injected: [at_start, connecting, after.modelled - before.modelled],
            modelled_share: ((after.modelled - before.modelled) / available).clamp(0.0, 1.0),
            peak_memory: after.peak_memory,
            server_log: server.stop()?,
            report,
        })
    }
}

impl Outcome {
    /// The throughput, and what explains it.
    pub fn throughput(&self) -> Sample {
        let Report { messages, computing, elapsed, .. } = self.report;
        let about = |name, unit| Metric::lower_is_better(name, unit).not_compared();
        let (rate, share) = (self.report.throughput(), self.modelled_share);
        let sample = Sample::new().with_modelled(Metric::throughput(), rate, share);
        let exits = |sample: Sample, exits| sample.with(about(EXITS, ""), exits / messages as f64);
        (self.exits.into_iter().fold(sample, exits))
            .with(about("client_busy", "ratio"), computing.div_duration_f64(elapsed))
            .with(about("latency_mean", "s"), self.report.latencies.mean().as_secs_f64())
            .modelled(share)
    }
}
