//! Predictions in words, which the terminal, Markdown and the report lead with.

use samovar_results::text::{self, one_line};
use samovar_results::{PredictedCause, Prediction};

/// What stands above them.
pub(crate) const HEADING: &str = "Predicted for SGX hardware (modelled, not measured)";

/// One line for each cause, and then one for each reason why the range is wide.
pub(crate) fn explanation(prediction: &Prediction) -> Vec<String> {
    let doubts = prediction.details.doubts.iter().map(|it| format!("Why the range is wide: {it}"));
    prediction.details.causes.iter().map(cause).chain(doubts).map(|line| one_line(&line)).collect()
}

fn cause(cause: &PredictedCause) -> String {
    let time = cause.saves_seconds.map(|it| format!("{}, ", text::quantity(it, "s")));
    format!(
        "{} of the time ({}{}) goes to {}. To save it, {}.",
        text::percent(cause.saves_share),
        time.unwrap_or_default(),
        if cause.modelled { "modelled" } else { "measured here" },
        cause.name,
        cause.remedy
    )
}
