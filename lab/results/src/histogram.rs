//! Latencies in an HDR histogram.

use std::time::Duration;

use hdrhistogram::Histogram;

use crate::{Metric, Sample};

/// The metrics of a latency sample: name, quantile, and whether it gets a ratio.
pub const PERCENTILES: [(&str, f64, bool); 4] = [
    ("latency_p50", 0.5, true),
    ("latency_p90", 0.9, false),
    ("latency_p99", 0.99, true),
    ("latency_p999", 0.999, false),
];
/// With fewer replies, p99.9 is merely the slowest one.
const ENOUGH_FOR_THE_TAIL: u64 = 1000;
/// Where a distribution is kept for plotting; the percentiles are among these.
const PLOTTED: [f64; 16] =
    [0.0, 0.1, 0.25, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99, 0.995, 0.9975, 0.999, 0.9999];

/// Says whether a metric is one of the [`PERCENTILES`].
pub fn is_percentile(metric: &str) -> bool {
    PERCENTILES.iter().any(|(name, ..)| *name == metric)
}

/// Latencies, each kept to three significant digits.
#[derive(Clone, Debug)]
pub struct Latencies(Histogram<u64>);

impl Default for Latencies {
    fn default() -> Self {
        Self(Histogram::new(3).expect("three digits are allowed"))
    }
}

impl Latencies {
    /// Adds one.
    pub fn record(&mut self, latency: Duration) {
        let nanoseconds = u64::try_from(latency.as_nanos()).unwrap_or(u64::MAX).min(u64::MAX / 4);
        self.0.record(nanoseconds).expect("the histogram grows to fit");
    }

    /// Adds all of another histogram's.
    pub fn merge(&mut self, other: &Self) {
        self.0.add(&other.0).expect("the histogram grows to fit");
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        self.0.len()
    }

    /// Their mean.
    pub fn mean(&self) -> Duration {
        Duration::from_secs_f64(self.0.mean() / 1e9)
    }

    /// The latency that this share of them, from 0 to 1, does not exceed.
    pub fn quantile(&self, quantile: f64) -> Duration {
        Duration::from_nanos(self.0.value_at_quantile(quantile))
    }

    /// Quantiles and their seconds, as far into the tail as there are replies.
    pub fn curve(&self) -> Vec<(f64, f64)> {
        let known = |quantile: &f64| ((1.0 - quantile) * self.count() as f64) > 0.999;
        PLOTTED.into_iter().filter(known).map(|at| (at, self.quantile(at).as_secs_f64())).collect()
    }
}

impl Sample {
    /// Adds `latency_p50`, `latency_p90`, `latency_p99` and `latency_p999`, and keeps the
    /// distribution for the report.
    pub fn with_latencies(mut self, latencies: Latencies) -> Self {
        for (name, quantile, compared) in PERCENTILES {
            let metric = Metric { compared, ..Metric::lower_is_better(name, "s") };
            self = self.with(metric, latencies.quantile(quantile).as_secs_f64());
        }
        if latencies.count() < ENOUGH_FOR_THE_TAIL {
            self = self.warn("p99.9 rests on fewer than 1,000 replies a run; send more requests");
        }
        Self { latencies: Some(latencies), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_right_to_three_digits() {
        let (mut odd, mut even) = (Latencies::default(), Latencies::default());
        for half in 1..=5000 {
            odd.record(Duration::from_micros(half * 2 - 1));
            even.record(Duration::from_micros(half * 2));
        }
        odd.merge(&even);
        let sample = Sample::new().with_latencies(odd);
        for (observation, expected) in sample.observations.iter().zip([5e-3, 9e-3, 9.9e-3, 9.99e-3])
        {
            assert!((observation.value / expected - 1.0).abs() < 1.5e-3, "{observation:?}");
        }
        assert!(sample.warnings.is_empty());
    }

    #[test]
    fn a_short_run_claims_no_tail() {
        let mut few = Latencies::default();
        (0..100).for_each(|_| few.record(Duration::MAX));
        assert_eq!(few.curve().last().unwrap().0, 0.99);
        assert_eq!(Sample::new().with_latencies(few).warnings.len(), 1);
    }
}
