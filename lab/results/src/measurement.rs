//! One figure, with the samples behind it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::scaling::Step;
use crate::{Metric, stats, text};
use crate::{Params, is_default};

/// A case's name and parameters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseId {
    /// The name.
    pub case: String,
    /// The parameters.
    #[serde(default)]
    pub params: Params,
}

impl CaseId {
    /// Names one of its variants in a message.
    pub fn label(&self, suite: &str, variant: &str) -> String {
        match self.case == suite && self.params.is_empty() {
            true => format!("{suite} {variant}"),
            false => format!("{suite} {self} on {variant}"),
        }
    }
}

impl fmt::Display for CaseId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.case)?;
        match self.params.is_empty() {
            true => Ok(()),
            false => write!(formatter, " ({})", text::params(&self.params)),
        }
    }
}

/// The direction in which a metric improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    /// A cost.
    Lower,
    /// A gain.
    Higher,
}

/// One link in a chain of variants that splits a slowdown into its causes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addition {
    /// The one thing that it switches on.
    pub cause: String,
    /// The variant that lacks it.
    pub to: String,
}

/// One metric of one variant in one case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The suite.
    pub suite: String,
    /// The case.
    pub case: String,
    /// The variant.
    pub variant: String,
    /// The case's parameters.
    #[serde(default)]
    pub params: Params,
    /// The metric.
    pub metric: String,
    /// Its unit.
    pub unit: String,
    /// One value for each fresh process, in the order of the blocks.
    pub samples: Vec<f64>,
    /// Their median.
    pub median: f64,
    /// The low end of its 95% interval; none with fewer than 6 samples.
    pub low: Option<f64>,
    /// The high end.
    pub high: Option<f64>,
    /// The part of the time that the cost model injected, from 0 to 1.
    #[serde(default)]
    pub modelled_share: f64,
    /// The metric's direction; see [`direction`](Self::direction).
    pub better: Option<Better>,
    /// Whether it gets no ratio and no verdict.
    #[serde(default, skip_serializing_if = "is_default")]
    pub auxiliary: bool,
    /// The samples of the hidden control, which ran this baseline a second time in each block.
    #[serde(default, skip_serializing_if = "is_default")]
    pub twin_samples: Vec<f64>,
    /// The case to which this one only adds work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub against: Option<CaseId>,
    /// Whether it runs the same code as that case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub control: bool,
    /// Its place in a scaling sweep.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: Option<Step>,
    /// What sets it apart from another variant of its case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub adds: Option<Addition>,
    /// The file of another tool that it was read from. Samovar did not measure it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported_from: Option<String>,
}

impl Measurement {
    /// Summarises samples, of which there must be at least one.
    pub fn new(suite: &str, id: CaseId, variant: &str, metric: Metric, samples: Vec<f64>) -> Self {
        let (low, high) = stats::median_interval(&samples).unzip();
        Self {
            suite: suite.to_owned(),
            case: id.case,
            variant: variant.to_owned(),
            params: id.params,
            metric: metric.name,
            unit: metric.unit,
            median: stats::median(&samples),
            samples,
            low,
            high,
            better: Some(metric.better),
            auxiliary: !metric.compared,
            ..Self::default()
        }
    }

    /// The same figure with other samples.
    pub fn with_samples(self, samples: Vec<f64>) -> Self {
        let (low, high) = stats::median_interval(&samples).unzip();
        Self { median: stats::median(&samples), samples, low, high, ..self }
    }

    /// The case's name and parameters.
    pub fn id(&self) -> CaseId {
        CaseId { case: self.case.clone(), params: self.params.clone() }
    }

    /// The median's interval, if it has one.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    /// The direction in which it improves. Where a file does not say, rates improve upward.
    pub fn direction(&self) -> Better {
        let gain = self.unit.ends_with("/s")
            || ["throughput", "speedup", "efficiency"].contains(&self.metric.as_str());
        self.better.unwrap_or(if gain { Better::Higher } else { Better::Lower })
    }

    /// Whether it is a time or a rate.
    pub fn is_time(&self) -> bool {
        crate::sample::is_time(&self.unit)
    }

    /// Whether both are figures of the same thing.
    pub fn is_same_figure(&self, other: &Self) -> bool {
        (&self.case, &self.variant, &self.metric, &self.suite, &self.params)
            == (&other.case, &other.variant, &other.metric, &other.suite, &other.params)
    }

    /// Names it in a message.
    pub fn label(&self) -> String {
        self.id().label(&self.suite, &self.variant)
    }
}
