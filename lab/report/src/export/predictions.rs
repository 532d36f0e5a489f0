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
    let share = text::percent(cause.saves_share);
    let saving = match cause.saves_seconds {
        Some(seconds) => format!("{}, or {share} of the time", text::quantity(seconds, "s")),
        None => format!("{share} of the time"),
    };
    let how = if cause.modelled { "modelled" } else { "measured here" };
    format!("Without {} it would save {saving} ({how}). {}", cause.name, cause.remedy)
}
