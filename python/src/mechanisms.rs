//! Runs the mechanisms in this process.

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use samovar_aggregate_mechanism::series::{Batch, Every, Keys, Row};
use samovar_aggregate_mechanism::{Answer, Seed, Total};

use crate::arguments::{self, GivenParameters, Plan, parse};
use crate::arrays::{read, write_answer, write_lines};
use crate::errors::invalid;

/// A release of this many lines takes about a gigabyte, before it becomes a data frame.
const MOST_LINES: i64 = 10_000_000;

/// The people, unless each row has its own, and then the keys, periods and values.
type Columns<'a> = (Option<&'a [u8]>, &'a [u8], &'a [u8], &'a [u8]);

/// The published keys, their lines, the cost, and the threshold of selection.
type Released = (Vec<u32>, Vec<u8>, [f64; 3], Option<f64>);

fn fresh_seed() -> PyResult<Seed> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|cause| PyOSError::new_err(format!("cannot get random bytes: {cause}")))?;
    Ok(Seed::new(bytes))
}

/// Returns the number of the period that holds each time, which is in seconds since 1970.
#[pyfunction]
pub fn period_numbers(every: &str, seconds: &[u8]) -> PyResult<Vec<u8>> {
    let every: Every = parse(every)?;
    Ok(read(seconds, i64::from_ne_bytes).flat_map(|it| every.period(it).to_ne_bytes()).collect())
}

/// Returns the start of each period from `first` to `last`, in seconds since 1970.
#[pyfunction]
pub fn period_starts(every: &str, first: i64, last: i64) -> PyResult<Vec<i64>> {
    let every: Every = parse(every)?;
    Ok((first..=last).map(|it| every.start(it)).collect())
}

/// Releases a series for so many declared `keys`, or with `None` for those that it selects.
#[pyfunction]
pub fn release(
    py: Python<'_>,
    plan: &Plan,
    periods: i64,
    keys: Option<u32>,
    columns: Columns<'_>,
    whole: bool,
) -> PyResult<Released> {
    let keys = keys.map_or(Keys::Selected, Keys::Declared);
    let mut batch = Batch::new(plan.0, periods, keys, fresh_seed()?).map_err(invalid)?;
    let (cost, threshold) = (batch.cost(), batch.threshold());
    py.detach(|| {
        let numbers = |bytes| read(bytes, u32::from_ne_bytes);
        let mut people = numbers(columns.0.unwrap_or_default());
        let places = numbers(columns.1).zip(numbers(columns.2));
        for ((key, period), value) in places.zip(read(columns.3, f64::from_ne_bytes)) {
            batch.add(people.next(), Row { key, period, value });
        }
        let mut release = batch.release();
        let (keys, mut lines) = (release.keys().to_vec(), Vec::new());
        if !i64::try_from(keys.len()).is_ok_and(|it| it * periods <= MOST_LINES) {
            return Err(invalid(
                "the result would have over 10,000,000 rows; choose fewer periods or keys",
            ));
        }
        keys.iter().for_each(|&key| write_lines(release.lines(key), whole, &mut lines));
        Ok((keys, lines, [cost.rho, cost.delta, cost.distance], threshold))
    })
}

/// Returns the answer after each value.
#[pyfunction]
pub fn running_totals(
    py: Python<'_>,
    parameters: GivenParameters,
    values: &[u8],
) -> PyResult<Vec<u8>> {
    let parameters = arguments::parameters(parameters)?;
    py.detach(|| {
        let mut total = Total::new(&parameters, fresh_seed()?, Answer::default());
        let mut answers = Vec::new();
        for value in read(values, f64::from_ne_bytes) {
            write_answer(total.add(value).map_err(invalid)?, &mut answers);
        }
        Ok(answers)
    })
}
