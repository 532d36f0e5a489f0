//! One way of doing a case's work.

use std::time::Duration;

use crate::results::Addition;
use crate::{Result, Runner, Sample};

/// Gives one sample from fresh processes. Closures implement it; see [`Variant::from_fn`].
pub trait Trial {
    /// Gets ready, once, before anything is measured. Returns the time spent building, if it
    /// built something, which is reported apart as `build_seconds`.
    fn prepare(&mut self, _runner: &Runner<'_>) -> Result<Option<Duration>> {
        Ok(None)
    }

    /// Untimed work before each run.
    fn set_up(&mut self, _runner: &Runner<'_>) -> Result<()> {
        Ok(())
    }

    /// Untimed work after each run, even one that failed.
    fn tear_down(&mut self, _runner: &Runner<'_>) -> Result<()> {
        Ok(())
    }

    /// Starts fresh processes through `runner`, checks their result and measures them. An error
    /// voids every sample of the variant.
    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample>;
}

impl<F: FnMut(&Runner<'_>) -> Result<Sample>> Trial for F {
    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        self(runner)
    }
}

/// A back end, a peer or another runtime.
pub struct Variant {
    pub(crate) name: String,
    pub(crate) trial: Box<dyn Trial>,
    pub(crate) warm_up: bool,
    pub(crate) adds: Option<Addition>,
    pub(crate) note: Option<&'static str>,
}

impl Variant {
    /// A variant that runs `trial`.
    pub fn new(name: impl ToString, trial: impl Trial + 'static) -> Self {
        Self {
            name: name.to_string(),
            trial: Box::new(trial),
            warm_up: false,
            adds: None,
            note: None,
        }
    }

    /// A variant whose trial is a closure.
    pub fn from_fn(
        name: impl ToString,
        trial: impl FnMut(&Runner<'_>) -> Result<Sample> + 'static,
    ) -> Self {
        Self::new(name, trial)
    }

    /// Says that it is the variant `to` with one more `cause` of cost. It is then compared with
    /// that one, and a chain of such variants splits a slowdown into its causes.
    pub fn adds(self, cause: &str, to: &str) -> Self {
        Self { adds: Some(Addition { cause: cause.into(), to: to.into() }), ..self }
    }

    /// Says what it is, in a few words that go wherever it is named.
    pub fn note(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }

    /// Discards whole runs until their first metric is steady. For trials that do not warm up
    /// inside their process, as the meter does. If all of a case's variants do this and none
    /// uses more than one core meanwhile, the case is pinned to one.
    pub fn warm_up(mut self) -> Self {
        self.warm_up = true;
        self
    }
}
