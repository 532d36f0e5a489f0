//! The trial of a process that runs under the meter.

use std::process::Command;
use std::time::Duration;

use samovar_meter::{BUDGET_VARIABLE, Reading};

use crate::{Error, Job, Metric, Result, Runner, Sample, Trial};

/// Watching takes most of a watched run, and the rest must still give some dozens of excerpts.
const WATCHED_BUDGET: Duration = Duration::from_millis(600);

type MakeCommand = dyn Fn(&Runner<'_>) -> Result<Command>;

/// Runs a process and reads the line that its meter prints.
///
/// Unless told otherwise it gives `seconds` per iteration, and two figures that are not compared:
/// `cycles` (time-stamp ticks per iteration) and `iterations`.
pub struct Metered {
    command: Box<MakeCommand>,
    metrics: Box<dyn Fn(&Reading) -> Sample>,
    budget: Option<Duration>,
}

impl Metered {
    /// Runs `job` on a back end.
    pub fn job(backend: &str, job: Job) -> Self {
        let backend = backend.to_owned();
        Self::command(move |runner| runner.launcher().command(&backend, &job))
    }

    /// Runs any command that prints a reading.
    pub fn command(command: impl Fn(&Runner<'_>) -> Result<Command> + 'static) -> Self {
        let metrics = Box::new(Self::usual_metrics);
        Self { command: Box::new(command), metrics, budget: None }
    }

    /// Chooses the metrics. Times and rates that are given no modelled share get the reading's.
    pub fn metrics(self, metrics: impl Fn(&Reading) -> Sample + 'static) -> Self {
        Self { metrics: Box::new(metrics), ..self }
    }

    /// Sets the meter's time budget for each process.
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// The metrics that it gives unless told otherwise.
    pub fn usual_metrics(reading: &Reading) -> Sample {
        let cycles = Metric::lower_is_better("cycles", "ticks").not_compared();
        let iterations = Metric::higher_is_better("iterations", "").not_compared();
        Sample::new()
            .with_modelled(Metric::seconds(), reading.seconds, reading.modelled_share)
            .with_modelled(cycles, reading.ticks, reading.modelled_share)
            .with(iterations, reading.iterations as f64)
    }
}

impl Trial for Metered {
    /// Makes the command once, so that a job that cannot start is refused before any long work.
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        (self.command)(runner).map(|_| None)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        let mut command = (self.command)(runner)?;
        if let Some(budget) = runner.is_watched().then_some(WATCHED_BUDGET).max(self.budget) {
            command.env(BUDGET_VARIABLE, budget.as_secs_f64().to_string());
        }
        let output = runner.run(command)?.stdout;
        let reading = Reading::parse(&String::from_utf8_lossy(&output)).map_err(Error::failed)?;
        let mut sample = (self.metrics)(&reading).modelled(reading.modelled_share);
        sample.warnings.extend(reading.warnings);
        Ok(sample)
    }
}
