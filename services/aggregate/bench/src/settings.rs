//! The original's `TEACLAVE_BENCH_*` variables.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use samovar_aggregate_mechanism::MOST_VALUES;
use samovar_command::Result;
use samovar_lab::scaling::Calibration;
use samovar_service_bench::{Sweeps, Variables};

use super::teaclave::MODES;

const PREFIX: &str = "TEACLAVE_BENCH_";

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The noise of a tree's node, in units of the bounds' width.
    pub sigma: f64,
    /// Thread counts, as they were given.
    pub weak: Vec<usize>,
    pub strong: Vec<usize>,
    pub size: Size,
    pub warm_up: u64,
    pub measure: u64,
    /// The most threads that really run.
    pub parallelism: usize,
    pub parallelism_is_given: bool,
    /// An index into [`MODES`].
    pub teaclave_mode: Option<usize>,
}

/// The values of the sweeps' first step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Calibrated(Calibration),
    Given(u64),
}

impl Size {
    fn read(variables: &Variables) -> Result<Self> {
        if let Some(size) = variables.whole("DATA_SIZE", 1, MOST_VALUES)? {
            return Ok(Self::Given(size));
        }
        let initial = variables.whole("INITIAL_SIZE", 1, MOST_VALUES)?.unwrap_or(256);
        let maximum =
            variables.whole("MAX_SIZE", initial, MOST_VALUES)?.unwrap_or(initial.max(65536));
        let time = |name| variables.number(name, "a time above 0", |it| *it > 0.0 && *it < 1e9);
        let seconds = match time("TARGET_MS")? {
            Some(milliseconds) => milliseconds / 1e3,
            None => time("TARGET_US")?.unwrap_or(500.0) / 1e6,
        };
        let growth = variables.number("GROWTH_FACTOR", "a number above 1", |it| *it > 1.0)?;
        let target = Duration::from_secs_f64(seconds);
        Ok(Self::Calibrated(Calibration {
            initial,
            growth: growth.unwrap_or(2.0),
            maximum,
            target,
        }))
    }
}

impl Settings {
    fn new(variables: &Variables) -> Result<Self> {
        let Sweeps { sigma, weak, strong, warm_up, measure, cap } = variables.sweeps()?;
        let mode = |name: &str| MODES.iter().position(|it| it.0.eq_ignore_ascii_case(name));
        Ok(Self {
            sigma,
            weak,
            strong,
            size: Size::read(variables)?,
            warm_up,
            measure,
            parallelism: cap.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get),
            parallelism_is_given: cap.is_some(),
            teaclave_mode: variables.get(
                "ENCLAVE_TYPE",
                &MODES.map(|it| it.0).join(" or "),
                mode,
            )?,
        })
    }

    pub fn defaults() -> Result<Self> {
        Self::new(&Variables::default())
    }

    /// The size that was given, or the first that calibration tries.
    pub fn first_size(&self) -> u64 {
        match self.size {
            Size::Given(size) | Size::Calibrated(Calibration { initial: size, .. }) => size,
        }
    }

    /// The fewest that any sweep requests, and how many of those run.
    pub fn fewest_threads(&self) -> (usize, usize) {
        let requested = self.weak.iter().chain(&self.strong).copied().min().unwrap_or(1);
        (requested, requested.min(self.parallelism))
    }

    pub fn read(file: Option<PathBuf>) -> Result<Self> {
        Self::new(&Variables::read(PREFIX, file)?)
    }
}
