//! Plans benchmark runs and replicates them. It knows no service and no back end.
//!
//! A [`Suite`] describes [`Case`]s. Each has [`Variant`]s, whose [`Trial`] gives one [`Sample`]
//! per fresh process. [`Bench`] runs them in randomised blocks and turns the samples into
//! [`Results`], from which alone every table and plot is drawn.
//!
//! The data is defined in `samovar-results`, and `samovar-report` shows it. This crate exports all
//! that a suite needs from both.

mod commands;
pub mod latency;
mod run;
mod suite;

pub use commands::{Bench, BenchArgs};
pub use run::{Finished, Process, Runner, Streams};
use samovar_command::print;
pub use samovar_command::{Error, Output, Result};
use samovar_report::export;
pub use samovar_report::{import, sweep_plots, with_transfer};
pub use samovar_results as results;
use samovar_results::text;
pub use samovar_results::{Metric, Results, Sample, scaling, stats};
pub use suite::{
    Case, CostModel, Description, Job, Launcher, Metered, NoBackends, Predictor, Request,
    StoreBypassMitigation, Suite, Trial, Variant,
};

#[cfg(test)]
mod tests;
