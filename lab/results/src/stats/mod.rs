//! Estimates, intervals and verdicts. `docs/internals/statistics.md` explains the choices.

mod median;
mod ratio;
mod verdict;

pub use median::{median, median_interval};
pub use ratio::LogRatio;
pub use verdict::{Criteria, Judgement, judge};

/// With fewer runs, even the whole range of the samples misses the median more than 5% of the time.
pub const MIN_RUNS: usize = 6;

fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
}
