//! One place in every block: a variant, or the baseline's hidden twin.

use std::time::Duration;

use crate::latency::Latencies;
use crate::results::distinct;
use crate::{Error, Metric, Result, Sample, stats};

/// Work that keeps a CPU busy for less than this share of its time is mostly waiting.
const IDLE: f64 = 0.2;
/// Shorter runs are too short for the kernel's accounts.
const SHORTEST_JUDGED: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Slot {
    /// The index of the variant that it runs.
    pub(super) variant: usize,
    pub(super) samples: Vec<Sample>,
    /// For each run, its processor time over its wall-clock time.
    pub(super) cpu_shares: Vec<f64>,
    pub(super) last_duration: Option<Duration>,
    pub(super) build_time: Option<Duration>,
    pub(super) failure: Option<String>,
    /// Whether its case goes on without it.
    pub(super) is_retired: bool,
}

impl Slot {
    /// The values of the metric at `index`.
    pub(super) fn values(&self, index: usize) -> Vec<f64> {
        self.samples.iter().map(|sample| sample.observations[index].value).collect()
    }

    pub(super) fn modelled_share(&self, index: usize) -> f64 {
        let shares = self.samples.iter().map(|sample| sample.observations[index].modelled_share);
        stats::median(&shares.collect::<Vec<_>>())
    }

    /// The latencies of all runs together, if they have any.
    pub(super) fn latencies(&self) -> Option<Latencies> {
        let mut all = None::<Latencies>;
        for run in self.samples.iter().filter_map(|sample| sample.latencies.as_ref()) {
            all.get_or_insert_default().merge(run);
        }
        all
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let mut warnings = distinct(self.samples.iter().flat_map(|run| run.warnings.clone()));
        let is_timed = |sample: &Sample| {
            let unit = &sample.observations[0].metric.unit;
            // A latency test idles by design.
            sample.latencies.is_none() && !sample.is_paced && (unit == "s" || unit.ends_with("/s"))
        };
        let judged =
            self.last_duration > Some(SHORTEST_JUDGED) && self.samples.iter().all(is_timed);
        if judged && stats::median(&self.cpu_shares) < IDLE {
            warnings.push(
                "it was idle for most of its time, so the figure measures a sleep or a wait; \
                 remove the pause unless that is what you mean to measure"
                    .into(),
            );
        }
        warnings
    }
}

/// Refuses a sample that could not be summarised along with an `earlier` one.
pub(super) fn checked(sample: Sample, earlier: Option<&Sample>) -> Result<Sample> {
    let metrics = |sample: &Sample| -> Vec<Metric> {
        sample.observations.iter().map(|observation| observation.metric.clone()).collect()
    };
    if sample.observations.is_empty() || earlier.is_some_and(|one| metrics(one) != metrics(&sample))
    {
        return Err(Error::failed("its runs must all give the same metrics, and at least one"));
    }
    for observation in &sample.observations {
        let possible = (0.0..f64::INFINITY).contains(&observation.value)
            && (0.0..=1.0).contains(&observation.modelled_share);
        if !possible {
            let (name, value) = (&observation.metric.name, observation.value);
            return Err(Error::failed(format!("it gave an impossible figure: {name} = {value}")));
        }
    }
    Ok(sample)
}
