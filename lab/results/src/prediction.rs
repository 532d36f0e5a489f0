//! What a case would cost on hardware. In a file it is a comparison; in memory it is kept apart, so
//! that nothing can draw it as a measurement.

use serde::{Deserialize, Serialize};

use crate::{Better, Comparison, Measurement, text};

/// The variant that a prediction's comparison names.
pub const PREDICTED: &str = "predicted";

/// A slowdown that is smaller than this is not worth naming a cause for.
const NOTICEABLE: f64 = 1.05;

/// A modelled ratio of a case's main metric, on hardware, to the same natively.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The ratio. Its ends cover the model's error as well as the noise.
    pub comparison: Comparison,
    /// What lies behind it.
    pub details: Details,
}

/// What a prediction has beyond its ratio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// Where it would run, such as "an Ice Lake enclave".
    pub hardware: String,
    /// The direction in which the metric improves.
    pub better: Better,
    /// The predicted time, if the metric is one.
    pub seconds: Option<f64>,
    /// How long hardware would take to create the largest of its enclaves.
    pub start_seconds: f64,
    /// What slows it, the largest first.
    pub causes: Vec<PredictedCause>,
    /// Why the range is wider than usual, a sentence for each reason.
    pub doubts: Vec<String>,
}

/// One cause of a predicted slowdown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictedCause {
    /// Its name.
    pub name: String,
    /// Whether its size comes from a model, and not from timing on this machine.
    pub modelled: bool,
    /// The part of the predicted time that removing it would save, from 0 to 1.
    pub saves_share: f64,
    /// That saving as a time, if the metric is one.
    pub saves_seconds: Option<f64>,
    /// How to remove it, as a command with no capital and no full stop.
    pub remedy: String,
}

impl Prediction {
    /// How many times as long the work takes, and the two ends of that, whatever the metric.
    pub fn slowdown(&self) -> [f64; 3] {
        let ratio = self.comparison.ratio;
        let (low, high) = self.comparison.interval().unwrap_or((ratio, ratio));
        match self.details.better {
            Better::Lower => [ratio, low, high],
            Better::Higher => [ratio, high, low].map(f64::recip),
        }
    }

    /// The same as text, with as many digits as a model is good for.
    pub fn rounded_slowdown(&self) -> [String; 3] {
        self.slowdown().map(rounded)
    }

    /// Whether `figure` is of the case that it predicts.
    pub fn is_of(&self, figure: &Measurement) -> bool {
        figure.suite == self.comparison.suite && figure.id() == self.comparison.id()
    }

    /// Names its case.
    pub fn subject(&self) -> String {
        text::one_line(&format!("{} {}", self.comparison.suite, self.comparison.id()))
    }

    /// The answer, in one sentence.
    pub fn sentence(&self) -> String {
        let Details { hardware, start_seconds, causes, .. } = &self.details;
        let slowdown = self.slowdown();
        let [times, low, high] = self.rounded_slowdown();
        let all: f64 = causes.iter().map(|it| it.saves_share).sum();
        let why = match &causes[..] {
            _ if slowdown[0] < NOTICEABLE => String::new(),
            [first, ..] if first.saves_share > all * 0.6 => format!(", mostly from {}", first.name),
            [first, second, ..] => format!(", above all from {} and {}", first.name, second.name),
            _ => String::new(),
        };
        let start = rounded(*start_seconds);
        text::one_line(&format!(
            "About {times} times as long on {hardware} ({low} to {high}){why}; it starts in {start} s."
        ))
    }
}

/// Two digits, as a model is good for no more.
fn rounded(value: f64) -> String {
    match value {
        ..0.995 => format!("{value:.2}"),
        ..9.95 => format!("{value:.1}"),
        _ => {
            let step = 10f64.powf(value.log10().floor() - 1.0).max(1.0);
            format!("{:.0}", (value / step).round() * step)
        }
    }
}

/// Makes `predictions` of those `comparisons` that are such.
pub(crate) fn take_from(comparisons: &mut Vec<Comparison>) -> Vec<Prediction> {
    let predicted = comparisons.extract_if(.., |it| it.prediction.is_some());
    let split = |mut comparison: Comparison| {
        Some(Prediction { details: *comparison.prediction.take()?, comparison })
    };
    predicted.filter_map(split).collect()
}

impl From<&Prediction> for Comparison {
    fn from(Prediction { comparison, details }: &Prediction) -> Self {
        Self { prediction: Some(details.clone().into()), ..comparison.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Results;

    fn prediction(better: Better, [ratio, low, high]: [f64; 3], shares: &[f64]) -> Prediction {
        let cause = |(name, &saves_share): (&str, _)| PredictedCause {
            name: name.into(),
            modelled: true,
            saves_share,
            saves_seconds: None,
            remedy: String::new(),
        };
        Prediction {
            comparison: Comparison {
                ratio,
                low: Some(low),
                high: Some(high),
                ..Default::default()
            },
            details: Details {
                hardware: "a test".into(),
                better,
                seconds: None,
                start_seconds: 0.704,
                causes: ["tea", "cake"].into_iter().zip(shares).map(cause).collect(),
                doubts: Vec::new(),
            },
        }
    }

    #[test]
    fn times_and_rates_are_said_in_one_direction() {
        let said =
            "About 2.0 times as long on a test (1.6 to 2.5), mostly from tea; it starts in 0.70 s.";
        assert_eq!(prediction(Better::Lower, [2.0, 1.6, 2.5], &[0.4, 0.1]).sentence(), said);
        assert_eq!(prediction(Better::Higher, [0.5, 0.4, 0.625], &[0.5]).sentence(), said);
        let shared = prediction(Better::Lower, [1234.0, 9.97, 4000.0], &[0.5, 0.4]).sentence();
        assert!(
            shared
                .contains("1200 times as long on a test (10 to 4000), above all from tea and cake")
        );
        assert!(!prediction(Better::Lower, [1.02, 0.9, 1.1], &[0.02]).sentence().contains("tea"));
    }

    #[test]
    fn it_is_a_comparison_in_the_file_and_nowhere_else() {
        let predictions = vec![prediction(Better::Lower, [2.0, 1.6, 2.5], &[0.5])];
        let results = Results { predictions, ..Results::new() };
        let file = serde_json::to_value(&results).unwrap();
        assert_eq!(file["comparisons"][0]["ratio"], 2.0);
        assert_eq!(serde_json::from_value::<Results>(file).unwrap(), results);
    }
}
