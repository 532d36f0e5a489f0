//! A ratio in one direction, so that above 1 is always worse; and what a CI job makes of it.

use crate::stats::MIN_RUNS;
use crate::{Better, Comparison, Measurement, Verdict, text};

/// An interval that reaches this many times the threshold's ratio rules out too little to pass.
const WIDEST_DOUBT: f64 = 2.0;

/// How many times as much a variant costs as its baseline. For a rate that is the inverse ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    /// The estimate.
    pub ratio: f64,
    /// Its interval, if there were enough runs.
    pub interval: Option<(f64, f64)>,
    /// What the ratio shows.
    pub verdict: Verdict,
    /// Whether the metric is a time or a rate, so that more is slower.
    pub is_time: bool,
}

/// How a cost stands to a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// It lies within the threshold.
    Passed,
    /// It was shown to be worse, and lies beyond the threshold.
    Regression,
    /// The runs are too few or too noisy to tell.
    Unjudged,
}

impl Cost {
    /// That of a comparison whose numerator is `figure`.
    pub fn new(comparison: &Comparison, figure: &Measurement) -> Self {
        let (ratio, interval) = match figure.direction() {
            Better::Lower => (comparison.ratio, comparison.interval()),
            Better::Higher => {
                let inverted = |(low, high): (f64, f64)| (high.recip(), low.recip());
                (comparison.ratio.recip(), comparison.interval().map(inverted))
            }
        };
        Self { ratio, interval, verdict: comparison.verdict, is_time: figure.is_time() }
    }

    /// The worst that the interval allows, such as "at most 26% slower".
    pub fn bound(&self) -> Option<String> {
        let worse = if self.is_time { "slower" } else { "worse" };
        Some(match self.interval?.1 {
            ..=1.0 => format!("no {worse}"),
            high @ ..2.0 => format!("at most {} {worse}", text::percent(high - 1.0)),
            high => format!("at most {} {worse}", text::times(high)),
        })
    }

    /// The verdict. One that is inconclusive goes on to say what was shown.
    pub fn verdict_in_words(&self) -> String {
        match (self.verdict, self.bound()) {
            (Verdict::Inconclusive, Some(bound)) => format!("inconclusive, {bound}"),
            (Verdict::Inconclusive, None) => {
                format!("inconclusive, needs at least {MIN_RUNS} runs")
            }
            (verdict, _) => verdict.name().into(),
        }
    }

    /// Holds it against the accepted loss, which is a fraction.
    pub fn gate(&self, threshold: f64) -> Gate {
        let (Some((_, high)), limit) = (self.interval, 1.0 + threshold) else {
            return Gate::Unjudged;
        };
        match (self.ratio > limit, self.verdict) {
            (true, Verdict::Worse) => Gate::Regression,
            (true, _) => Gate::Unjudged,
            _ if high > limit * WIDEST_DOUBT => Gate::Unjudged,
            _ => Gate::Passed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(unit: &str, [ratio, low, high]: [f64; 3], verdict: Verdict) -> Cost {
        let (low, high) = (Some(low), Some(high));
        let comparison = Comparison { ratio, low, high, verdict, ..Comparison::default() };
        Cost::new(&comparison, &Measurement { unit: unit.into(), ..Measurement::default() })
    }

    #[test]
    fn a_time_and_a_rate_that_mean_the_same_have_one_cost() {
        let time = cost("s", [1.0, 0.5, 1.25], Verdict::Inconclusive);
        assert_eq!(time, cost("1/s", [1.0, 0.8, 2.0], Verdict::Inconclusive));
        assert_eq!(time.verdict_in_words(), "inconclusive, at most 25% slower");
    }

    #[test]
    fn a_loss_that_is_likely_or_may_be_large_does_not_pass_for_lack_of_proof() {
        let gate = |ends, verdict| cost("s", ends, verdict).gate(0.1);
        assert_eq!(gate([1.2, 1.1, 1.3], Verdict::Worse), Gate::Regression);
        assert_eq!(gate([1.08, 1.06, 1.11], Verdict::Worse), Gate::Passed);
        assert_eq!(gate([1.0, 0.8, 1.2], Verdict::Inconclusive), Gate::Passed);
        assert_eq!(gate([10.0, 0.9, 99.0], Verdict::Inconclusive), Gate::Unjudged);
        assert_eq!(gate([1.0, 0.3, 3.0], Verdict::Inconclusive), Gate::Unjudged);
    }
}
