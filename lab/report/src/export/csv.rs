//! `results.csv`: one row for each measurement, with its ratio to the baseline variant, and one
//! for each prediction.

use samovar_command::cells::inert;
use samovar_results::{Prediction, Results, text};

const COLUMNS: [&str; 18] = [
    "suite",
    "case",
    "variant",
    "params",
    "metric",
    "unit",
    "median",
    "low",
    "high",
    "modelled_share",
    "runs",
    "baseline",
    "ratio",
    "ratio_low",
    "ratio_high",
    "verdict",
    "note",
    "samples",
];

fn number(value: Option<f64>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

pub(super) fn table(results: &Results) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    for figure in &results.measurements {
        // A comparison within the case comes before one against another case.
        let comparison = results.comparisons.iter().find(|found| found.is_about(figure));
        let samples: Vec<_> = figure.samples.iter().map(f64::to_string).collect();
        writer.write_record([
            inert(&figure.suite),
            inert(&figure.case),
            inert(&figure.variant),
            inert(&text::params(&figure.params)),
            inert(&figure.metric),
            inert(&figure.unit),
            figure.median.to_string(),
            number(figure.low),
            number(figure.high),
            figure.modelled_share.to_string(),
            figure.samples.len().to_string(),
            inert(&comparison.map_or(String::new(), |found| found.baseline_label())),
            number(comparison.map(|found| found.ratio)),
            number(comparison.and_then(|found| found.low)),
            number(comparison.and_then(|found| found.high)),
            comparison.map_or("", |found| found.verdict.name()).to_owned(),
            inert(results.variant_notes.get(&figure.variant).map_or("", String::as_str)),
            inert(&samples.join(" ")),
        ])?;
    }
    for Prediction { comparison: it, details } in &results.predictions {
        let note = format!("predicted for {}, not measured", details.hardware);
        let names = [&it.suite, &it.case, &it.variant, &text::params(&it.params), &it.metric];
        // It has no unit, median, interval or runs of its own, and all of it is modelled.
        let figure = ["", "", "", "", "1", "", &it.baseline].map(inert);
        let ratio = [Some(it.ratio), it.low, it.high].map(number);
        let rest = [it.verdict.name(), &note, ""].map(inert);
        writer.write_record([&names.map(|it| inert(it))[..], &figure, &ratio, &rest].concat())?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}
