//! One piece of work, done by several variants.

use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;

use crate::results::{CaseId, Params};
use crate::scaling::Step;
use crate::{Predictor, Variant};

/// One piece of work. Each variant is compared with the first.
pub struct Case {
    pub(crate) id: CaseId,
    pub(crate) variants: Vec<Variant>,
    pub(crate) headline: bool,
    pub(crate) cores: Option<usize>,
    pub(crate) against: Option<CaseId>,
    pub(crate) control: bool,
    pub(crate) twin: bool,
    pub(crate) step: Option<Step>,
    pub(crate) warnings: Vec<String>,
    pub(crate) predictor: Option<Rc<dyn Predictor>>,
    pub(crate) time_budget: Option<Duration>,
}

impl Case {
    /// A case that is not pinned and is no headline.
    pub fn new(name: impl ToString) -> Self {
        Self {
            id: CaseId { case: name.to_string(), params: Params::new() },
            variants: Vec::new(),
            headline: false,
            cores: None,
            against: None,
            control: false,
            twin: true,
            step: None,
            warnings: Vec::new(),
            predictor: None,
            time_budget: None,
        }
    }

    /// Sets a parameter. Cases of one name must differ in their parameters.
    pub fn param(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.id.params.insert(name.to_owned(), value.into());
        self
    }

    /// Adds a variant. The first is the baseline.
    pub fn variant(self, variant: Variant) -> Self {
        self.variants([variant])
    }

    /// Adds variants, such as [`Request::on_backends`](crate::Request::on_backends).
    pub fn variants(mut self, variants: impl IntoIterator<Item = Variant>) -> Self {
        self.variants.extend(variants);
        self
    }

    /// Whether a bare `bench` runs it.
    pub fn headline(mut self, headline: bool) -> Self {
        self.headline = headline;
        self
    }

    /// Says how many cores the work keeps busy. Its processes are pinned to that many.
    pub fn cores(mut self, cores: usize) -> Self {
        self.cores = Some(cores.max(1));
        self
    }

    /// Also compares each variant with itself in another case, to which this one only adds work:
    /// a mitigation against `none`.
    pub fn against(mut self, other: CaseId) -> Self {
        self.against = Some(other);
        self.twin = false;
        self
    }

    /// Compares with the case that differs only in having `value` for the parameter `name`.
    /// Call it after the last [`param`](Self::param).
    pub fn against_param(self, name: &str, value: impl Into<Value>) -> Self {
        let mut other = self.id();
        other.params.insert(name.to_owned(), value.into());
        if other == self.id { self } else { self.against(other) }
    }

    /// Marks a case that runs the same code as the one it is set [`against`](Self::against).
    pub fn control(mut self, control: bool) -> Self {
        self.control = control;
        self
    }

    /// Leaves out the hidden second run of the baseline, where it would cost too much.
    pub fn without_noise_floor(mut self) -> Self {
        self.twin = false;
        self
    }

    /// Makes it a step of a sweep. Cases of one name whose other parameters agree form a curve.
    /// A step over `threads` also sets [`cores`](Self::cores).
    pub fn step(mut self, step: &Step) -> Self {
        self.id.params.extend(step.params());
        self.step = Some(step.clone());
        if step.axis == "threads" { self.cores(step.executed) } else { self }
    }

    /// Adds reasons to doubt it, each with its remedy, such as a calibration's miss.
    pub fn warn(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    /// Also predicts its cost on hardware, usually by [`Launcher::predictor`](crate::Launcher::predictor).
    pub fn predicted_by(self, predictor: Option<Rc<dyn Predictor>>) -> Self {
        Self { predictor, ..self }
    }

    /// Unless the user chose a number of runs, starts no block that would end after this time,
    /// builds apart. A case whose baseline takes over a second gets as many times the budget.
    pub fn time_budget(self, budget: Duration) -> Self {
        Self { time_budget: Some(budget), ..self }
    }

    /// Its name and parameters.
    pub fn id(&self) -> CaseId {
        self.id.clone()
    }
}
