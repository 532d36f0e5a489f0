//! What is measured.

use std::num::NonZero;
use std::rc::Rc;

use samovar_command::{Error, Result};
use samovar_lab::scaling::{Scaling, Step, Sweep};
use samovar_lab::{Case, Metric, Predictor, Sample, Variant};
use samovar_stream_protocol::Work;

use super::arguments::{Arguments, CLIENTS};
use super::server::Setup;
use super::shared::Shared;
use super::subjects::Subject;
use super::trial::{Experiment, Outcome, Run};
use crate::client::Load;

pub(super) const STARTUP: &str = "startup";
pub(super) const PIPELINED: &str = "pipelined";
pub(super) const WAITING: &str = "waiting";
pub(super) const CONNECTIONS: &str = "connections";
pub(super) const EXITS: &str = "exits_per_message";
pub(super) const MEMORY: &str = "peak_memory";

/// Enough for a few connections. A heap is committed at the start, which takes time.
fn small_heap(threads: usize) -> Option<u64> {
    Some((8 << 20) * (1 + threads as u64))
}

pub(super) struct Cases<'a> {
    pub arguments: Arguments,
    pub subjects: Vec<Rc<Subject>>,
    pub shared: &'a Rc<Shared>,
    pub predictor: Option<Rc<dyn Predictor>>,
}

impl Cases<'_> {
    pub fn all(&self) -> Result<Vec<Case>> {
        let mut cases = vec![self.pipelined(), self.waiting(), self.latency(), self.startup()];
        let Arguments { strong_total, weak_per_client, .. } = self.arguments;
        for (scaling, size) in [(Scaling::Strong, strong_total), (Scaling::Weak, weak_per_client)] {
            let sweep = Sweep { axis: "clients", ..Sweep::threads(scaling, CLIENTS, size as u64) };
            for step in sweep.steps()? {
                cases.push(self.step(step)?);
            }
        }
        cases.push(self.connections());
        Ok(cases)
    }

    fn headline(&self, case: Case) -> Case {
        case.headline(true).predicted_by(self.predictor.clone())
    }

    fn pipelined(&self) -> Case {
        let (clients, depth) = (4, 128);
        let experiment = self.light(clients, self.messages(250_000), depth);
        let case = Case::new(PIPELINED).param("clients", clients).param("depth", depth);
        self.case(self.headline(case), experiment, |outcome| outcome.throughput())
    }

    fn waiting(&self) -> Case {
        let experiment = self.light(1, self.messages(2000), 1);
        self.case(self.headline(Case::new(WAITING)), experiment, |outcome| outcome.throughput())
    }

    /// At least a second, and enough replies for p99.9.
    fn latency(&self) -> Case {
        let rate = self.arguments.rate;
        let mut experiment = self.light(1, rate.max(1000), usize::MAX);
        experiment.load.rate = Some(rate as f64);
        self.case(
            Case::new("latency").param("rate", rate),
            experiment,
            |Outcome { report, injected: [.., injected], .. }| {
                let achieved = Metric::higher_is_better("achieved_rate", "1/s").not_compared();
                let sample = Sample::new().with_latencies(report.latencies.clone());
                let sample = sample.injected(injected / report.messages as f64);
                // The client sets the rate, so none of it is modelled.
                let sample = sample.with_modelled(achieved, report.throughput(), 0.0);
                report.doubt.iter().fold(sample, Sample::warn)
            },
        )
    }

    /// With the heap that `serve` has by default. One message shows that it was really ready.
    fn startup(&self) -> Case {
        let mut experiment = self.light(1, 1, 1);
        experiment.setup.heap_size = None;
        self.case(Case::new(STARTUP), experiment, |outcome| {
            Sample::new()
                .with(Metric::startup(), outcome.startup.as_secs_f64())
                .injected(outcome.injected[0])
        })
    }

    fn step(&self, step: Step) -> Result<Case> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let messages = step.size.try_into().map_err(Error::usage)?;
        let mut experiment = self.light(step.executed, messages, 1);
        experiment.setup.work = self.arguments.work.unwrap_or(Work::Full);
        experiment.setup.threads = self.arguments.threads.unwrap_or(cores.min(16));
        experiment.setup.heap_size = small_heap(experiment.setup.threads);
        let case = Case::new(step.scaling.name()).step(&step).without_noise_floor();
        Ok(self.case(case, experiment, move |outcome| {
            let latency = Metric::lower_is_better("latency_mean", "s").not_compared();
            step.sample(outcome.report.elapsed.as_secs_f64(), outcome.modelled_share)
                .with(latency, outcome.report.latencies.mean().as_secs_f64())
                .modelled(outcome.modelled_share)
        }))
    }

    /// All are open before the first message, and until the last reply.
    fn connections(&self) -> Case {
        let clients = self.arguments.connections;
        let mut experiment = self.light(clients, 2 * clients, 1);
        experiment.setup.heap_size = None;
        let case = Case::new(CONNECTIONS).param("clients", clients).without_noise_floor();
        self.case(case, experiment, move |outcome| {
            let rate = clients as f64 / outcome.report.connecting.as_secs_f64();
            let memory = |sample: Sample, it| sample.with(Metric::lower_is_better(MEMORY, "B"), it);
            (outcome.peak_memory.into_iter().fold(Sample::new(), memory))
                .with(Metric::higher_is_better("handshake_rate", "1/s"), rate)
                .modelled(outcome.injected[1] / outcome.report.connecting.as_secs_f64())
        })
    }

    /// Full work takes some hundred times as long.
    fn messages(&self, if_light: usize) -> usize {
        if self.arguments.work == Some(Work::Full) { if_light.min(2000) } else { if_light }
    }

    fn light(&self, clients: usize, messages: usize, depth: usize) -> Experiment {
        let Arguments { work, threads, .. } = self.arguments;
        let (work, threads) = (work.unwrap_or(Work::Light), threads.unwrap_or(1));
        let setup = Setup { work, threads, heap_size: small_heap(threads) };
        Experiment { setup, clients, load: Load { messages, depth, rate: None } }
    }

    fn case(
        &self,
        case: Case,
        experiment: Experiment,
        sample: impl Fn(&Outcome) -> Sample + Clone + 'static,
    ) -> Case {
        let Setup { work, threads, .. } = experiment.setup;
        let case = case.param("work", work.to_string()).param("server_threads", threads);
        let variant = |subject: &Rc<Subject>| {
            let (subject, shared) = (subject.clone(), self.shared.clone());
            let (title, sample) = (case.id().to_string(), sample.clone());
            Variant::new(subject.name.clone(), Run { experiment, subject, shared, title, sample })
        };
        let variants: Vec<_> = self.subjects.iter().map(variant).collect();
        case.variants(variants)
    }
}
