//! What a server has shown, as read-only Python objects.

use pyo3::prelude::*;
use samovar_aggregate_client as client;
use samovar_aggregate_mechanism::series::Live;
use samovar_attest::Root;

use crate::arguments::Plan;
use crate::errors::invalid;

/// What was verified about a server.
#[pyclass(frozen, get_all, module = "samovar")]
pub struct Evidence {
    simulated: bool,
    debug: bool,
    mrenclave: String,
    mrsigner: String,
    settings_hash: String,
    tcb_status: String,
}

impl From<&client::Evidence> for Evidence {
    fn from(it: &client::Evidence) -> Self {
        Self {
            simulated: it.root == Root::Simulator,
            debug: it.identity.debug,
            mrenclave: it.identity.mrenclave.to_string(),
            mrsigner: it.identity.mrsigner.to_string(),
            settings_hash: it.settings_hash.to_string(),
            tcb_status: it.tcb_status.to_string(),
        }
    }
}

/// A stream's parameters and its latest total.
#[pyclass(frozen, get_all, module = "samovar")]
pub struct Stream {
    name: String,
    mechanism: String,
    capacity: u64,
    bounds: (f64, f64),
    rho: f64,
    closed: bool,
    count: u64,
    sum: f64,
    std_error: f64,
}

impl From<client::Stream> for Stream {
    fn from(it: client::Stream) -> Self {
        Self {
            name: it.name.to_string(),
            mechanism: it.parameters.mechanism().to_string(),
            capacity: it.parameters.capacity(),
            bounds: it.parameters.bounds().into(),
            rho: it.parameters.rho(),
            closed: it.closed,
            count: it.last.count,
            sum: it.last.sum,
            std_error: it.last.std_error,
        }
    }
}

#[pymethods]
impl Stream {
    fn __repr__(&self) -> String {
        let Self { name, count, sum, std_error, .. } = self;
        format!("<Stream {name}: {count} values, sum {sum} ± {std_error}>")
    }
}

/// All that is public about a live series, apart from its figures.
#[pyclass(frozen, module = "samovar")]
pub struct Series(pub client::Series);

#[pymethods]
impl Series {
    #[getter]
    fn name(&self) -> String {
        self.0.name.to_string()
    }

    #[getter]
    fn every(&self) -> String {
        self.0.design.every().to_string()
    }

    #[getter]
    fn keys(&self) -> Vec<String> {
        self.0.design.keys().to_vec()
    }

    #[getter]
    fn statistics(&self) -> Vec<&'static str> {
        Plan(*self.0.design.plan()).statistics()
    }

    #[getter]
    fn bounds(&self) -> Option<(f64, f64)> {
        self.0.design.plan().bounds().map(Into::into)
    }

    #[getter]
    fn max_rows(&self) -> u32 {
        self.0.design.plan().max_rows()
    }

    #[getter]
    fn rho(&self) -> PyResult<f64> {
        Ok(Live::cost(self.0.design.plan()).map_err(invalid)?.rho)
    }

    #[getter]
    fn closed(&self) -> bool {
        self.0.closed
    }

    #[getter]
    fn published(&self) -> u64 {
        self.0.published
    }

    fn __repr__(&self) -> String {
        format!("<Series {}: every {}, {} published>", self.name(), self.every(), self.published())
    }
}
