//! `samovar bench crate`: what a user's own program loses in an enclave, and to what.
//!
//! The program is run as a chain of variants, from plain Linux to the simulator under its cost
//! model, each of which switches on one more cause.

mod arguments;
mod build;
mod chain;
mod diagnosis;
mod experiment;
mod fixed_cpu;
mod record;

use std::rc::Rc;
use std::time::Duration;

use clap::Args;
use samovar_command::Result;
use samovar_host::Backend;
use samovar_host::Payloads;
use samovar_host::cost::CostModel;
use samovar_lab::results::Skipped;
use samovar_lab::{Case, Description, Request, Runner, Sample, Suite, Trial, Variant};
use samovar_options::HardwareOptions;

use arguments::Arguments;
use chain::Link;
use experiment::Experiment;

/// With its watched runs, this gives the answer for a program of one second within two minutes.
const TIME_BUDGET: Duration = Duration::from_secs(90);

/// The suite. It runs enclaves through the current program, which must be `samovar`.
pub struct Crate(Payloads);

impl Crate {
    /// A suite that preloads its libraries from these payloads.
    pub fn new(payloads: Payloads) -> Self {
        Self(payloads)
    }
}

impl Suite for Crate {
    fn name(&self) -> &'static str {
        "crate"
    }

    fn about(&self) -> &'static str {
        "What your own program would cost in an enclave on hardware, and why"
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        Arguments::augment_args(command)
    }

    fn runs_by_default(&self) -> bool {
        false
    }

    fn describe(&self, request: &Request<'_>) -> Description {
        let mut description =
            samovar_prediction::describe(&cost_model(request).unwrap_or_default());
        description.notes.insert(
            0,
            "`native` is the program as it runs on Linux, compiled for the same CPU features. Each \
             later variant switches on one more cause, and from `+sgx-std` on it is simulated. \
             Loading the enclave is not timed, and neither are the first touches of memory on Linux."
                .into(),
        );
        description
            .skipped
            .extend(Backend::Sgx.check_available().err().map(|why| Skipped::new("sgx", why)));
        description
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let experiment = Rc::new(Experiment::new(request.arguments()?, self.0)?);
        let links: Rc<[Link]> = chain::links(experiment.hardening(), &cost_model(request)?).into();
        let before = |index: usize| links[..index].last().map(|link| link.name);
        let variants = links.iter().enumerate().map(|(index, link)| {
            let variant = Variant::new(
                link.name,
                Step { experiment: experiment.clone(), links: links.clone(), index },
            );
            match link.cause.zip(before(index)) {
                Some((cause, before)) => variant.adds(cause.name(), before),
                None => variant,
            }
        });
        let case = Case::new(experiment.program()).variants(variants).time_budget(TIME_BUDGET);
        Ok(vec![case.predicted_by(request.launcher.predictor())])
    }
}

/// Its options belong to `bench` itself.
fn cost_model(request: &Request<'_>) -> Result<CostModel> {
    request.arguments::<HardwareOptions>()?.cost_model()
}

struct Step {
    experiment: Rc<Experiment>,
    links: Rc<[Link]>,
    index: usize,
}

impl Trial for Step {
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        self.experiment.prepare(&self.links[self.index], runner)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        self.experiment.sample(&self.links, self.index, runner)
    }
}
