//! Checks the arguments that several functions share.

use std::fmt::Display;
use std::str::FromStr;

use pyo3::prelude::*;
use samovar_aggregate_mechanism::series::{self, Statistics};
use samovar_aggregate_mechanism::{Budget, Parameters};

use crate::errors::invalid;

/// A rho, an epsilon and a delta, as the caller gave them.
pub type GivenBudget = (Option<f64>, Option<f64>, Option<f64>);

/// A stream's mechanism, capacity, bounds and budget.
pub type GivenParameters = (String, u64, [f64; 2], GivenBudget);

pub fn parse<T: FromStr<Err: Display>>(text: &str) -> PyResult<T> {
    text.parse().map_err(invalid)
}

pub fn budget(given: GivenBudget) -> PyResult<Budget> {
    match given {
        (Some(rho), None, None) => Ok(Budget::Rho(rho)),
        (None, Some(epsilon), Some(delta)) => Ok(Budget::Approximate { epsilon, delta }),
        _ => Err(invalid("give a budget either as rho, or as both epsilon and delta")),
    }
}

pub fn parameters((mechanism, capacity, bounds, given): GivenParameters) -> PyResult<Parameters> {
    Parameters::new(parse(&mechanism)?, capacity, bounds, budget(given)?).map_err(invalid)
}

/// What a series publishes, known to be valid.
#[pyclass(frozen, module = "samovar._native")]
pub struct Plan(pub series::Plan);

#[pymethods]
impl Plan {
    #[new]
    fn new(
        statistics: (bool, bool, bool),
        bounds: Option<[f64; 2]>,
        max_rows: u32,
        budget: GivenBudget,
    ) -> PyResult<Self> {
        let ((count, sum, mean), budget) = (statistics, self::budget(budget)?);
        let plan = series::Plan::new(Statistics { count, sum, mean }, bounds, max_rows, budget);
        plan.map(Self).map_err(invalid)
    }

    /// The names of the statistics that are published.
    #[getter]
    pub fn statistics(&self) -> Vec<&'static str> {
        let Statistics { count, sum, mean } = self.0.statistics();
        let named = series::Figures::NAMES.into_iter().zip([count, sum, mean]);
        named.filter_map(|(name, is_wanted)| is_wanted.then_some(name)).collect()
    }
}
