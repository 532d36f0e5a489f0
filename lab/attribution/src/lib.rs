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

use arguments::Arguments;
use chain::Link;
use experiment::Experiment;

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
        "Your own program on Linux and in an enclave, with the slowdown split into its causes"
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        Arguments::augment_args(command)
    }

    fn runs_by_default(&self) -> bool {
        false
    }

    fn describe(&self, request: &Request<'_>) -> Description {
        let model = cost_model(request);
        let mut description = Description::default();
        description.settings.insert("cost_model".into(), model.to_value());
        description.variant_notes.insert("sim".into(), "simulated, not hardware".into());
        description.notes.extend([
            "`native` is the program as it runs on Linux, compiled for the same CPU features. Each \
             later variant switches on one more cause, and from `+sgx-std` on it is simulated. \
             Loading the enclave is not timed."
                .into(),
            model.summary(),
        ]);
        description.notes.extend(model.shortfall());
        description
            .skipped
            .extend(Backend::Sgx.check_available().err().map(|why| Skipped::new("sgx", why)));
        description
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let experiment = Rc::new(Experiment::new(request.arguments()?, self.0)?);
        let links = chain::links(experiment.hardening(), &cost_model(request));
        let before = |index: usize| links[..index].last().map(|link| link.name);
        let variants = links.iter().enumerate().map(|(index, link)| {
            let variant = Variant::new(
                link.name,
                Step { experiment: experiment.clone(), link: link.clone() },
            );
            match link.cause.zip(before(index)) {
                Some((cause, before)) => variant.adds(cause, before),
                None => variant,
            }
        });
        Ok(vec![Case::new(experiment.program()).variants(variants)])
    }
}

/// `--cost-model` belongs to `bench` itself.
fn cost_model(request: &Request<'_>) -> CostModel {
    request.matches.get_one("cost_model").cloned().unwrap_or_else(CostModel::published)
}

struct Step {
    experiment: Rc<Experiment>,
    link: Link,
}

impl Trial for Step {
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        self.experiment.prepare(&self.link, runner)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        self.experiment.measure(&self.link, runner)
    }
}
