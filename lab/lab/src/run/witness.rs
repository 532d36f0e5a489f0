//! Notices whether a run uses the simulator, whose times must all say how much of them is modelled.

use std::cell::Cell;
use std::process::Command;
use std::rc::Rc;

use crate::{Description, Error, Job, Launcher, Predictor, Result, Sample};

const SIMULATOR: &str = "sim";

/// Stands between one run and its launcher.
pub(super) struct Witness<'a> {
    launcher: &'a dyn Launcher,
    has_simulated: Cell<bool>,
}

impl<'a> Witness<'a> {
    pub(super) fn new(launcher: &'a dyn Launcher) -> Self {
        Self { launcher, has_simulated: Cell::new(false) }
    }

    /// Refuses a simulated time that would pass for a measured one.
    pub(super) fn vouch_for(&self, sample: Sample) -> Result<Sample> {
        match sample.observations.iter().find(|it| it.lacks_share && self.has_simulated.get()) {
            None => Ok(sample),
            Some(time) => Err(Error::failed(format!(
                "it used the simulator, but does not say how much of {} is modelled; its suite \
                 must call `Sample::modelled` or `Sample::injected`",
                time.metric.name
            ))),
        }
    }

    fn note(&self, backend: &str) -> &dyn Launcher {
        self.has_simulated.update(|so_far| so_far || backend == SIMULATOR);
        self.launcher
    }
}

impl Launcher for Witness<'_> {
    fn backends(&self) -> Vec<String> {
        self.launcher.backends()
    }

    fn command(&self, backend: &str, job: &Job) -> Result<Command> {
        self.note(backend).command(backend, job)
    }

    fn server(&self, backend: &str, arguments: &[String]) -> Result<Command> {
        self.note(backend).server(backend, arguments)
    }

    fn predictor(&self) -> Option<Rc<dyn Predictor>> {
        self.launcher.predictor()
    }

    fn describe(&self) -> Description {
        self.launcher.describe()
    }
}
