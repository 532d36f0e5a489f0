//! How suites reach back ends without knowing them.

use std::collections::BTreeMap;
use std::process::Command;
use std::rc::Rc;

use crate::results::{Params, Skipped};
use crate::{Error, Predictor, Result};

/// Turns jobs into commands. The `samovar` command implements it.
pub trait Launcher {
    /// The back ends of this machine, the baseline first.
    fn backends(&self) -> Vec<String>;

    /// A command that runs `job` once. It is asked for before every run, outside the timing.
    fn command(&self, backend: &str, job: &Job) -> Result<Command>;

    /// A command that starts a service as its operator would, such as `stream serve --port 0`.
    fn server(&self, backend: &str, arguments: &[String]) -> Result<Command> {
        Err(Error::usage(format!("this program cannot run {arguments:?} on {backend}")))
    }

    /// What predicts costs on the hardware that the user chose, if anything can.
    fn predictor(&self) -> Option<Rc<dyn Predictor>> {
        None
    }

    /// What a reader of the results must know about the back ends.
    fn describe(&self) -> Description {
        Description::default()
    }
}

/// What a [`Launcher`] adds to the results.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// Further `settings`, such as the cost model.
    pub settings: Params,
    /// Further `machine` entries.
    pub machine: Params,
    /// Sentences shown with every table and report.
    pub notes: Vec<String>,
    /// A few words that go wherever a variant is named: `sim` is "simulated, not hardware".
    pub variant_notes: BTreeMap<String, String>,
    /// Back ends that this machine lacks, and why.
    pub skipped: Vec<Skipped>,
}

/// One run of a payload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// The payload's name.
    pub payload: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// The enclave's heap in bytes, if not the launcher's default.
    pub heap_size: Option<u64>,
    /// How many threads may be inside at once.
    pub threads: usize,
    /// Whether speculative store bypass is disabled.
    pub store_bypass_mitigation: StoreBypassMitigation,
    /// Whether costs are injected.
    pub cost_model: CostModel,
}

impl Job {
    /// A job with one thread and every default.
    pub fn new(payload: impl ToString, args: impl IntoIterator<Item: ToString>) -> Self {
        Self {
            payload: payload.to_string(),
            args: args.into_iter().map(|argument| argument.to_string()).collect(),
            heap_size: None,
            threads: 1,
            store_bypass_mitigation: StoreBypassMitigation::Default,
            cost_model: CostModel::Default,
        }
    }
}

/// A job's choice of the store-bypass mitigation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StoreBypassMitigation {
    /// As the back end and its cost model have it.
    #[default]
    Default,
    /// On, even natively.
    On,
    /// Off, where the back end allows it.
    Off,
}

/// A job's choice of cost model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CostModel {
    /// The one that the user chose.
    #[default]
    Default,
    /// Inject nothing.
    None,
}

/// A launcher for suites that bring their own commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoBackends;

impl Launcher for NoBackends {
    fn backends(&self) -> Vec<String> {
        Vec::new()
    }

    fn command(&self, backend: &str, _job: &Job) -> Result<Command> {
        Err(Error::usage(format!("there is no back end {backend:?} in this program")))
    }
}
