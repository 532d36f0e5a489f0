//! The ratio of two sets of samples, and how sure it is.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{MIN_RUNS, sorted};

/// One part in this many is dropped at each end, so that stalls do not move the estimate.
const TRIM: usize = 5;

/// The logarithm of a ratio, as a 20% trimmed mean with Yuen's standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogRatio {
    /// The estimate.
    pub centre: f64,
    /// The runs behind it, on the side that has fewer.
    pub runs: usize,
    variance: f64,
    freedom: f64,
}

impl LogRatio {
    /// For samples taken in the same blocks, where drift cancels within each pair. Samples past
    /// the end of the shorter side are left out. None unless all are positive.
    pub fn paired(variant: &[f64], baseline: &[f64]) -> Option<Self> {
        Self::trimmed(variant.iter().zip(baseline).map(|(one, other)| one.ln() - other.ln()))
    }

    /// For samples from separate runs of the lab. None unless all are positive.
    pub fn unpaired(variant: &[f64], baseline: &[f64]) -> Option<Self> {
        let logarithms = |samples: &[f64]| Self::trimmed(samples.iter().map(|sample| sample.ln()));
        let (one, other) = (logarithms(variant)?, logarithms(baseline)?);
        let variance = one.variance + other.variance;
        let share = |side: Self| (side.variance / variance).powi(2) / side.freedom;
        Some(Self {
            centre: one.centre - other.centre,
            runs: one.runs.min(other.runs),
            variance,
            freedom: if variance > 0.0 { 1.0 / (share(one) + share(other)) } else { one.freedom },
        })
    }

    fn trimmed(values: impl Iterator<Item = f64>) -> Option<Self> {
        let values = sorted(values);
        let runs = values.len();
        if runs == 0 || !values.iter().all(|value| value.is_finite()) {
            return None;
        }
        // Three or four runs get no interval, but their estimate should still shrug off a stall.
        let cut = (runs / TRIM).max(usize::from(runs > 2));
        let kept = &values[cut..runs - cut];
        let size = kept.len() as f64;
        let winsorised = || values.iter().map(|value| value.clamp(kept[0], kept[kept.len() - 1]));
        let mean = winsorised().sum::<f64>() / runs as f64;
        let squares: f64 = winsorised().map(|value| (value - mean).powi(2)).sum();
        let freedom = (size - 1.0).max(1.0);
        let centre = kept.iter().sum::<f64>() / size;
        Some(Self { centre, runs, variance: squares / (size * freedom), freedom })
    }

    /// The ratio itself.
    pub fn ratio(&self) -> f64 {
        self.centre.exp()
    }

    /// The interval that misses the true ratio with chance `level`; none below [`MIN_RUNS`].
    pub fn interval(&self, level: f64) -> Option<(f64, f64)> {
        let reach = self.reach(level)?;
        Some(((self.centre - reach).exp(), (self.centre + reach).exp()))
    }

    /// Half the width of that interval, as a logarithm.
    pub fn reach(&self, level: f64) -> Option<f64> {
        Some(self.distribution()?.inverse_cdf(1.0 - level / 2.0) * self.standard_error())
    }

    /// The chance of a ratio this far from 1 if the two sides were alike.
    pub fn p_value(&self) -> Option<f64> {
        let distribution = self.distribution()?;
        Some(match self.centre.abs() / self.standard_error() {
            t if t.is_nan() => 1.0,
            t => 2.0 * distribution.sf(t),
        })
    }

    /// Returns the standard error of the logarithm of the ratio.
    pub fn standard_error(&self) -> f64 {
        self.variance.sqrt()
    }

    /// What more runs would give if the centre and the noise stayed as they are.
    pub fn with_runs(&self, runs: usize) -> Self {
        let growth = runs as f64 / self.runs as f64;
        Self { runs, variance: self.variance / growth, freedom: self.freedom * growth, ..*self }
    }

    fn distribution(&self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom).ok().filter(|_| self.runs >= MIN_RUNS)
    }
}
