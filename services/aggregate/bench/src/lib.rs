//! `samovar bench aggregate`.

mod accuracy;
mod calls;
mod figures;
mod import;
mod served;
mod settings;
mod summary;
mod teaclave;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use samovar_abi::Host;
pub use samovar_aggregate_host::Command;
use samovar_aggregate_mechanism::Mechanism;
use samovar_aggregate_workload::Feeder;
use samovar_command::{Output, Result, print};
use samovar_host::Payloads;
use samovar_lab::import::Importer;
use samovar_lab::results::Published;
use samovar_lab::scaling::{Calibrated, Scaling};
use samovar_lab::{Case, Description, Request, Results, Runner, Suite, sweep_plots};
use samovar_meter::Meter;

use calls::Calls;
use settings::{Settings, Size};
use teaclave::Teaclave;

pub use import::IMPORTERS;

const SUITE: &str = "aggregate";

/// The suite of `samovar bench aggregate`.
pub fn suite(_: Payloads) -> Box<dyn Suite> {
    Box::<Aggregate>::default()
}

/// Running totals on every back end, and the errors of the mechanisms.
#[derive(Default)]
struct Aggregate {
    /// Read once, as the file may be a pipe.
    settings: OnceCell<Result<Settings>>,
    calibrated: OnceCell<Calibrated>,
}

#[derive(Args)]
struct Arguments {
    /// What is timed: blt, honaker or tree
    #[arg(long, value_name = "M", default_value_t)]
    mechanism: Mechanism,
    /// The values in one call, in the batched cases
    #[arg(long, value_name = "N", default_value = "1024")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(2..=65536))]
    batch: usize,
    /// Take the TEACLAVE_BENCH_* variables that are not set from this file [default: .env, if any]
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    /// Also print the Teaclave-style summary of each variant's sweeps
    #[arg(long)]
    summary: bool,
}

impl Aggregate {
    /// A bare `bench` is the same in every folder and environment.
    fn settings(&self, request: &Request<'_>) -> Result<Settings> {
        let read = || match request.named || request.full {
            true => Settings::read(request.arguments::<Arguments>()?.env_file),
            false => Settings::defaults(),
        };
        self.settings.get_or_init(read).clone()
    }

    fn calls(&self, request: &Request<'_>) -> Result<Calls> {
        let Arguments { mechanism, batch, .. } = request.arguments()?;
        let (settings, backends) = (self.settings(request)?, request.launcher.backends());
        let teaclave = Teaclave::choose(request, &settings, &mut Description::default());
        Ok(Calls { mechanism, batch, settings, backends, teaclave })
    }
}

/// What the user gave for an option of `bench` itself.
fn chosen<'a>(request: &'a Request<'_>, option: &str) -> Option<Vec<&'a String>> {
    Some(request.matches.try_get_many(option).ok()??.collect())
}

impl Suite for Aggregate {
    fn name(&self) -> &'static str {
        SUITE
    }

    fn about(&self) -> &'static str {
        "Private running totals: one call for each value against batches, scaling, and error"
    }

    fn terms(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("batched", "adding values to a private total in batches"),
            ("per_value", "adding values with one call for each"),
            ("served_batched", "sending batches to the server, which stores them"),
            ("served_per_value", "sending single values to the server, which stores them"),
            ("throughput", "the values that are added in a second"),
        ]
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        Arguments::augment_args(command)
    }

    fn describe(&self, request: &Request<'_>) -> Description {
        let mut description = request.launcher.describe();
        // `cases` reports a failure.
        if let Ok(settings) = self.settings(request) {
            Teaclave::choose(request, &settings, &mut description);
        }
        description
    }

    fn importers(&self) -> &'static [Importer] {
        IMPORTERS
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let calls = self.calls(request)?;
        let predicted = |case: Case| case.predicted_by(request.launcher.predictor());
        let mut cases: Vec<_> = calls.headlines()?.into_iter().map(predicted).collect();
        cases.extend(served::cases(&calls.backends, calls.mechanism)?);
        cases.extend(calls.sweeps(self.calibrated.get())?);
        cases.extend(accuracy::cases(request.full)?);
        Ok(cases)
    }

    /// On the first of the chosen back ends, so that all variants do the same work.
    fn calibrate(&self, request: &Request<'_>, runner: &Runner<'_>) -> Result<Option<Vec<Case>>> {
        let calls = self.calls(request)?;
        let is_sweep = |case: &&String| case.starts_with("weak") || case.starts_with("strong");
        let sweeps = chosen(request, "case").is_none_or(|cases| cases.iter().any(is_sweep));
        let is_chosen = |it: &&String| chosen(request, "on").is_none_or(|on| on.contains(it));
        let backend = calls.backends.iter().find(is_chosen).or(calls.backends.first());
        let is_wanted = sweeps && (request.named || request.full);
        let (Size::Calibrated(calibration), Some(backend), true) =
            (calls.settings.size, backend, is_wanted)
        else {
            return Ok(None);
        };
        let _ = self.calibrated.set(calibration.run(|size| calls.time(runner, backend, size))?);
        self.cases(request).map(Some)
    }

    fn host(&self, payload: &str, injected: fn() -> Duration) -> Option<Box<dyn Host>> {
        (payload == "aggregate-bench")
            .then(|| Box::new(Meter::new(Feeder::default(), injected)) as _)
    }

    fn published(&self) -> Vec<Published> {
        vec![figures::published()]
    }

    fn finish(&self, request: &Request<'_>, results: &Results, output: &Output) -> Result<()> {
        if !request.named && !request.full {
            return Ok(());
        }
        for scaling in [Scaling::Strong, Scaling::Weak] {
            let plots = sweep_plots(results, SUITE, scaling).into_iter().flatten();
            for (plot, name) in plots.zip(["throughput", "speedup_efficiency"]) {
                output.write(format!("{}_{name}.svg", scaling.name()), plot)?;
            }
        }
        if let Some(table) = figures::targets(results) {
            print(format_args!("\n{}", table.to_string().trim_end()));
        }
        if request.arguments::<Arguments>()?.summary {
            summary::all(results, &self.settings(request)?, self.calibrated.get()).for_each(print);
        }
        Ok(())
    }
}
