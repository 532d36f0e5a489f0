//! One ratio, with its verdict.

use serde::{Deserialize, Serialize};

use crate::stats::{Criteria, Judgement, LogRatio};
use crate::{CaseId, Details, Measurement, Params, is_default};

/// What a ratio shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Shown to be worse than the baseline.
    Worse,
    /// Shown to be better.
    Better,
    /// Shown to lie within the margin.
    Same,
    /// None of these was shown.
    #[default]
    Inconclusive,
}

impl Verdict {
    /// Its name in files and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Worse => "worse",
            Self::Better => "better",
            Self::Same => "same",
            Self::Inconclusive => "inconclusive",
        }
    }

    /// Whether a difference was shown.
    pub fn differs(self) -> bool {
        matches!(self, Self::Worse | Self::Better)
    }
}

/// A variant's metric divided by its baseline's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The suite.
    pub suite: String,
    /// The case.
    pub case: String,
    /// The variant.
    pub variant: String,
    /// The variant that it is divided by.
    pub baseline: String,
    /// The case's parameters.
    #[serde(default)]
    pub params: Params,
    /// The metric.
    pub metric: String,
    /// The ratio.
    pub ratio: f64,
    /// The low end of its interval; none with fewer than 6 runs.
    pub low: Option<f64>,
    /// The high end.
    pub high: Option<f64>,
    /// What it shows.
    pub verdict: Verdict,
    /// If inconclusive: about how many runs would settle it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runs_needed: Option<usize>,
    /// How far from 1 the interval of the baseline against itself reached, as a fraction.
    #[serde(default, skip_serializing_if = "is_default")]
    pub noise_floor: Option<f64>,
    /// The baseline's case, if it is another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub against: Option<CaseId>,
    /// Whether both sides run the same code.
    #[serde(default, skip_serializing_if = "is_default")]
    pub control: bool,
    /// The one thing in which the variant differs from this baseline, in a chain of causes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: Option<String>,
    /// What that cause adds to the median, in the metric's unit. A cause that the cost model
    /// injects never adds more than was injected.
    #[serde(default, skip_serializing_if = "is_default")]
    pub added: Option<f64>,
    /// Only in a file, where it marks a [`Prediction`](crate::Prediction).
    #[serde(default, skip_serializing_if = "is_default")]
    pub prediction: Option<Box<Details>>,
}

impl Comparison {
    /// Makes the comparison of a figure with its baseline, from their ratio and its judgement.
    pub fn new(
        variant: &Measurement,
        baseline: &Measurement,
        ratio: LogRatio,
        judgement: Judgement,
        criteria: Criteria,
    ) -> Self {
        let (low, high) = ratio.interval(criteria.level).unzip();
        let against = Some(baseline.id()).filter(|other| *other != variant.id());
        let adds = variant.adds.as_ref().filter(|adds| adds.to == baseline.variant);
        let injected = |figure: &Measurement| figure.median * figure.modelled_share;
        let most = Some(injected(variant) - injected(baseline)).filter(|it| *it > 0.0);
        Self {
            prediction: None,
            cause: adds.map(|adds| adds.cause.clone()),
            added: adds.map(|_| (variant.median - baseline.median).min(most.unwrap_or(f64::MAX))),
            suite: variant.suite.clone(),
            case: variant.case.clone(),
            variant: variant.variant.clone(),
            baseline: baseline.variant.clone(),
            params: variant.params.clone(),
            metric: variant.metric.clone(),
            ratio: ratio.ratio(),
            low,
            high,
            verdict: judgement.verdict,
            runs_needed: judgement.runs_needed,
            noise_floor: None,
            control: variant.control && against.is_some(),
            against,
        }
    }

    /// The case's name and parameters.
    pub fn id(&self) -> CaseId {
        CaseId { case: self.case.clone(), params: self.params.clone() }
    }

    /// The ratio's interval, if it has one.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    /// Whether `measurement` is its numerator.
    pub fn is_about(&self, measurement: &Measurement) -> bool {
        let Measurement { suite, case, variant, params, metric, .. } = measurement;
        (&self.case, &self.variant, &self.metric, &self.suite, &self.params)
            == (case, variant, metric, suite, params)
    }

    /// Names the baseline: a variant, or what sets its case apart.
    pub fn baseline_label(&self) -> String {
        match &self.against {
            None => self.baseline.clone(),
            Some(other) if other.case != self.case || other.params.is_empty() => other.to_string(),
            Some(other) => {
                let mut params = other.params.clone();
                params.retain(|name, value| self.params.get(name) != Some(value));
                crate::text::params(&params)
            }
        }
    }
}
