//! Plans benchmark runs, replicates them, compares and reports. Knows no service and no back end.
//!
//! A [`Suite`] describes [`Case`]s. Each has [`Variant`]s, whose [`Trial`] gives one [`Sample`]
//! per fresh process. [`Bench`] runs them in randomised blocks and turns the samples into
//! [`Results`], from which alone every table and plot is drawn.

mod commands;
mod export;
pub mod import;
pub mod latency;
mod report;
pub mod results;
mod run;
pub mod scaling;
pub mod stats;
mod suite;
mod text;

pub use commands::{Bench, BenchArgs, CompareArgs, ReportArgs};
pub use export::with_transfer;
pub use report::sweep_plots;
pub use results::Results;
pub use run::{Finished, Process, Runner, Streams};
pub use samovar_command::{Error, Output, Result};
use samovar_command::{cells, print};
pub use suite::{
    Case, CostModel, Description, Job, Launcher, Metered, Metric, NoBackends, Request, Sample,
    StoreBypassMitigation, Suite, Trial, Variant,
};

#[cfg(test)]
mod tests;
