//! What a benchmark suite tells the lab.

mod case;
mod launcher;
mod metered;
mod predictor;
mod variant;

pub use case::Case;
pub use launcher::{CostModel, Description, Job, Launcher, NoBackends, StoreBypassMitigation};
pub use metered::Metered;
pub use predictor::Predictor;
pub use variant::{Trial, Variant};

use std::time::Duration;

use samovar_abi::Host;

use crate::import::Importer;
use crate::results::Published;
use crate::{Error, Output, Result, Results, Runner};

/// A family of cases, and a subcommand of `bench`.
pub trait Suite {
    /// The subcommand, and the `suite` of every measurement.
    fn name(&self) -> &'static str;

    /// One line for the help and the report.
    fn about(&self) -> &'static str;

    /// The names of its cases and metrics, each with its meaning as a phrase with no capital and no
    /// full stop. A case's phrase must suit "… takes twice as long". The report leads with the first.
    fn terms(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Adds the suite's own arguments, as `MyArgs::augment_args(command)` does.
    fn arguments(&self, command: clap::Command) -> clap::Command {
        command
    }

    /// Whether a bare `bench` includes it. Suites that need an argument answer no.
    fn runs_by_default(&self) -> bool {
        true
    }

    /// What a reader must know about its variants. Only a suite that does not run by default may
    /// depart from the [`Launcher`]'s description.
    fn describe(&self, request: &Request<'_>) -> Description {
        request.launcher.describe()
    }

    /// Describes every case. This also serves `--list`, so slow work belongs in
    /// [`Trial::prepare`]. With no cases, nothing is run or written.
    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>>;

    /// Replaces the cases, if their sizes must be found by measuring; see
    /// [`Calibration`](crate::scaling::Calibration). It is called once the run is sure to start.
    fn calibrate(&self, _request: &Request<'_>, _runner: &Runner<'_>) -> Result<Option<Vec<Case>>> {
        Ok(None)
    }

    /// The host functions that a thread of this suite's `payload` calls from its enclave, under a
    /// [`Meter`](samovar_meter::Meter) that reads the cost model's share from `injected`. A payload
    /// for which no suite answers gets the meter alone.
    fn host(&self, _payload: &str, _injected: fn() -> Duration) -> Option<Box<dyn Host>> {
        None
    }

    /// Figures from other hardware, shown for context and never compared.
    fn published(&self) -> Vec<Published> {
        Vec::new()
    }

    /// The readers of the files of the benchmark that it replaces, for `report` and `compare`.
    fn importers(&self) -> &'static [Importer] {
        &[]
    }

    /// Writes further files or prints further tables. `results` may be partial after a failure
    /// or Ctrl-C, and may hold other suites too.
    fn finish(&self, _request: &Request<'_>, _results: &Results, _output: &Output) -> Result<()> {
        Ok(())
    }
}

/// What the user asked of a suite.
pub struct Request<'a> {
    /// Use the published sizes.
    pub full: bool,
    /// Whether the suite was named on the command line. If not, its arguments are the defaults.
    pub named: bool,
    /// Starts payloads on back ends.
    pub launcher: &'a dyn Launcher,
    /// The parsed arguments; see [`arguments`](Self::arguments).
    pub matches: clap::ArgMatches,
}

impl Request<'_> {
    /// The arguments that [`Suite::arguments`] added.
    pub fn arguments<T: clap::FromArgMatches>(&self) -> Result<T> {
        T::from_arg_matches(&self.matches).map_err(Error::usage)
    }

    /// One variant for each back end, the baseline first, each running `job` under the meter.
    pub fn on_backends(&self, job: &Job) -> Vec<Variant> {
        let variant = |backend: String| Variant::new(&backend, Metered::job(&backend, job.clone()));
        self.launcher.backends().into_iter().map(variant).collect()
    }
}
