//! Decides which ratios get the time that is left after the usual runs.

use std::time::Duration;

use crate::Results;
use crate::results::{Comparison, Verdict};
use crate::stats::LogRatio;

/// An interval that reaches further from its ratio than this is too wide to act on.
const WIDE: f64 = 0.08;
/// A ratio is looked at after every run. Ending its runs only on evidence this strong keeps the
/// chance of a false verdict close to that of a single look.
const BEYOND_DOUBT: f64 = 0.001;
const MOST_RUNS: usize = 400;

/// The further time for wide intervals and for open verdicts, as multiples of the usual runs' time.
const BUDGETS: [f64; 2] = [1.5, 0.3];
/// So that short commands get enough runs.
const LEAST_BASE: Duration = Duration::from_secs(10);

/// How far the interval of a ratio reaches, as a logarithm, if it is to get another run. The usual
/// runs took `base`, and further ones have taken `spent`.
pub(super) fn doubt(
    results: &Results,
    comparison: &Comparison,
    [base, spent]: [Duration; 2],
) -> Option<f64> {
    if comparison.against.is_some() || comparison.cause.is_some() {
        return None;
    }
    let (variant, baseline) = results.numerator(comparison).zip(results.denominator(comparison))?;
    let ratio =
        LogRatio::paired(&variant.samples, &baseline.samples).filter(|it| it.runs < MOST_RUNS)?;
    let reach = (comparison.high? / comparison.ratio).ln();
    let is_open = comparison.verdict != Verdict::Same && ratio.p_value()? > BEYOND_DOUBT;
    let [for_wide, for_open] =
        BUDGETS.map(|multiple| spent < base.max(LEAST_BASE).mul_f64(multiple));
    ((reach > WIDE.ln_1p() && for_wide) || (is_open && for_open)).then_some(reach)
}
