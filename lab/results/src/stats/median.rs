//! A median and its interval, with no assumption about the distribution.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::{MIN_RUNS, sorted};

const CONFIDENCE: f64 = 0.95;

/// The middle of the samples; NaN if there are none.
pub fn median(samples: &[f64]) -> f64 {
    let samples = sorted(samples.iter().copied());
    match samples.len() {
        0 => f64::NAN,
        count => f64::midpoint(samples[(count - 1) / 2], samples[count / 2]),
    }
}

/// The median's 95% interval, or none with fewer than [`MIN_RUNS`] samples.
///
/// Order statistics give only certain levels, so this interpolates between the two pairs that
/// lie on either side of 95%, by Hettmansperger and Sheather's rule.
pub fn median_interval(samples: &[f64]) -> Option<(f64, f64)> {
    let count = samples.len();
    if count < MIN_RUNS {
        return None;
    }
    let below = Binomial::new(0.5, count as u64).ok()?;
    // The chance that the median lies between the rank-th samples from either end.
    let coverage = |rank: usize| 1.0 - 2.0 * below.cdf(rank as u64 - 1);
    let rank = (1..count / 2).take_while(|&rank| coverage(rank) >= CONFIDENCE).last()?;
    let excess = (coverage(rank) - CONFIDENCE) / (coverage(rank) - coverage(rank + 1));
    let inward =
        (count - rank) as f64 * excess / (rank as f64 + (count - 2 * rank) as f64 * excess);
    let samples = sorted(samples.iter().copied());
    let between = |outer: f64, inner: f64| outer + (inner - outer) * inward;
    Some((
        between(samples[rank - 1], samples[rank]),
        between(samples[count - rank], samples[count - rank - 1]),
    ))
}
