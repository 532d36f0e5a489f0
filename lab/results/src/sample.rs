//! What one fresh process measured.

use std::time::Duration;

use crate::Better;
use crate::histogram::Latencies;

/// A named quantity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metric {
    /// Its name in the results.
    pub name: String,
    /// The unit of its values.
    pub unit: String,
    /// The direction in which it improves.
    pub better: Better,
    /// Whether it gets a ratio and a verdict.
    pub compared: bool,
}

impl Metric {
    /// A cost. Times take the unit `s`, sizes `B`.
    pub fn lower_is_better(name: &str, unit: &str) -> Self {
        Self { name: name.into(), unit: unit.into(), better: Better::Lower, compared: true }
    }

    /// A gain.
    pub fn higher_is_better(name: &str, unit: &str) -> Self {
        Self { better: Better::Higher, ..Self::lower_is_better(name, unit) }
    }

    /// `seconds`: the time that one piece of steady work takes.
    pub fn seconds() -> Self {
        Self::lower_is_better("seconds", "s")
    }

    /// `startup_seconds`: from the start of the process until it is ready for work.
    pub fn startup() -> Self {
        Self::lower_is_better("startup_seconds", "s")
    }

    /// `phase_NAME_seconds`: a part of a time. Reports show the parts end to end.
    pub fn phase(name: &str) -> Self {
        Self::lower_is_better(&crate::PHASE_AFFIXES.join(name), "s").not_compared()
    }

    /// `throughput`: the work of all threads together, in a second.
    pub fn throughput() -> Self {
        Self::higher_is_better(crate::scaling::THROUGHPUT, "1/s")
    }

    /// Keeps the figure in the files but gives it no ratio and no verdict.
    pub fn not_compared(self) -> Self {
        Self { compared: false, ..self }
    }
}

/// One figure of one run.
#[derive(Clone, Debug)]
pub struct Observation {
    /// What was measured.
    pub metric: Metric,
    /// The figure, in the metric's unit.
    pub value: f64,
    /// The share of it that the cost model injected, from 0 to 1.
    pub modelled_share: f64,
    /// Whether it is a time or a rate whose share has not been given. The lab refuses such a figure
    /// from a run that used the simulator.
    pub lacks_share: bool,
}

/// Whether figures in this unit are times or rates.
pub(crate) fn is_time(unit: &str) -> bool {
    ["s", "ticks"].contains(&unit) || unit.ends_with("/s")
}

/// The figures of one run. Every run of a variant gives the same metrics, the main one first.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// The figures, the main one first.
    pub observations: Vec<Observation>,
    /// The reasons to doubt them.
    pub warnings: Vec<String>,
    /// The latency of every reply, if the run recorded them.
    pub latencies: Option<Latencies>,
    /// Whether the run idles by design.
    pub is_paced: bool,
}

impl Sample {
    /// A sample with no figures yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A sample whose metric is `seconds`.
    pub fn seconds(elapsed: Duration) -> Self {
        Self::new().with(Metric::seconds(), elapsed.as_secs_f64())
    }

    /// Adds a figure. If it is a time or a rate from the simulator, [`modelled`](Self::modelled) or
    /// [`injected`](Self::injected) must follow.
    pub fn with(mut self, metric: Metric, value: f64) -> Self {
        let lacks_share = is_time(&metric.unit);
        self.observations.push(Observation { metric, value, modelled_share: 0.0, lacks_share });
        self
    }

    /// Adds a figure of whose time the cost model injected a share, from 0 to 1.
    pub fn with_modelled(mut self, metric: Metric, value: f64, modelled_share: f64) -> Self {
        self.observations.push(Observation { metric, value, modelled_share, lacks_share: false });
        self
    }

    /// Gives this modelled share, from 0 to 1, to every time and rate that has none yet.
    pub fn modelled(self, share: f64) -> Self {
        self.with_shares(|_| share)
    }

    /// Says that the cost model injected so many seconds into each time that has no share yet.
    pub fn injected(self, seconds: f64) -> Self {
        self.with_shares(|time| if time > 0.0 { seconds / time } else { 0.0 })
    }

    fn with_shares(mut self, share: impl Fn(f64) -> f64) -> Self {
        for observation in self.observations.iter_mut().filter(|it| it.lacks_share) {
            observation.modelled_share = share(observation.value).clamp(0.0, 1.0);
            observation.lacks_share = false;
        }
        self
    }

    /// Adds the next stage of its main time, in seconds: as its probes saw it, and without their
    /// cost. Reports show the stages as a table and a waterfall.
    pub fn with_stage(self, name: &str, raw: f64, net: f64) -> Self {
        let name = name.replace(' ', "_");
        crate::STAGE_PREFIXES.into_iter().zip([net, raw]).fold(self, |sample, (prefix, value)| {
            sample.with(
                Metric::lower_is_better(&format!("{prefix}{name}_seconds"), "s").not_compared(),
                value,
            )
        })
    }

    /// Says that the run idles by design, between the things that it times.
    pub fn paced(self) -> Self {
        Self { is_paced: true, ..self }
    }

    /// Adds a reason to doubt the figures, with its remedy. Equal warnings are shown once.
    pub fn warn(mut self, warning: impl ToString) -> Self {
        self.warnings.push(warning.to_string());
        self
    }
}
