//! From a table of ratios to verdicts.

use super::{LogRatio, MIN_RUNS};
use crate::{Better, Verdict};

/// Standard errors of slack that give a forecast of runs four chances in five of being enough.
const POWER: f64 = 0.84;
const MOST_RUNS_FORECAST: usize = 1_000_000;

/// What counts as shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Criteria {
    /// The chance that a table holds any false `worse` or `better`.
    pub level: f64,
    /// Ratios shown to lie between `1 / (1 + margin)` and `1 + margin` are `same`.
    pub margin: f64,
}

impl Default for Criteria {
    fn default() -> Self {
        Self { level: 0.05, margin: 0.05 }
    }
}

/// The verdict on one ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// What was shown.
    pub verdict: Verdict,
    /// If nothing was: about how many runs in all would settle it. Below [`MIN_RUNS`] the
    /// noise is unknown, and this is that minimum.
    pub runs_needed: Option<usize>,
}

/// Judges the ratios of one table together, with Holm's correction for their number.
pub fn judge(table: &[(LogRatio, Better)], criteria: Criteria) -> Vec<Judgement> {
    let p_values: Vec<_> = table.iter().filter_map(|(ratio, _)| ratio.p_value()).collect();
    let corrected_level = holm_level(p_values, criteria.level);
    let judge_one = |&(ratio, better): &(LogRatio, Better)| {
        let verdict = if is_same(ratio, criteria, 0.0) {
            Verdict::Same
        } else if ratio.p_value().is_none_or(|p_value| p_value > corrected_level) {
            Verdict::Inconclusive
        } else if (ratio.centre > 0.0) == (better == Better::Lower) {
            Verdict::Worse
        } else {
            Verdict::Better
        };
        let unsettled = verdict == Verdict::Inconclusive;
        let runs_needed = unsettled.then(|| runs_needed(ratio, criteria, corrected_level));
        Judgement { verdict, runs_needed }
    };
    table.iter().map(judge_one).collect()
}

/// The level at which Holm's procedure stops: smaller p-values stand, larger ones do not.
fn holm_level(p_values: Vec<f64>, level: f64) -> f64 {
    let p_values = super::sorted(p_values);
    let levels = (1..=p_values.len()).rev().map(|left| level / left as f64);
    levels.zip(p_values).find(|(level, p_value)| p_value > level).map_or(level, |(level, _)| level)
}

fn is_same(ratio: LogRatio, criteria: Criteria, slack: f64) -> bool {
    let furthest = |reach| ratio.centre.abs() + reach + slack;
    ratio.reach(criteria.level).is_some_and(|reach| furthest(reach) <= criteria.margin.ln_1p())
}

fn runs_needed(mut ratio: LogRatio, criteria: Criteria, corrected_level: f64) -> usize {
    if ratio.runs < MIN_RUNS {
        return MIN_RUNS;
    }
    // The estimate is itself unsure, so move it one standard error towards the hardest ratio to
    // settle, which lies halfway to the margin.
    let (size, error) = (ratio.centre.abs(), ratio.standard_error());
    ratio.centre = (criteria.margin.ln_1p() / 2.0).clamp(size - error, size + error);
    let mut runs = ratio.runs + 1;
    while runs < MOST_RUNS_FORECAST {
        let forecast = ratio.with_runs(runs);
        let slack = POWER * forecast.standard_error();
        let differs = |reach| forecast.centre.abs() > reach + slack;
        if is_same(forecast, criteria, slack)
            || forecast.reach(corrected_level).is_some_and(differs)
        {
            break;
        }
        runs += runs.div_ceil(10);
    }
    runs
}
