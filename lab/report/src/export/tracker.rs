//! The JSON that CI trackers take: the custom formats of `github-action-benchmark`.

use samovar_results::{Better, Measurement};
use samovar_results::{Results, text};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Entry {
    name: String,
    unit: String,
    value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<String>,
    extra: String,
}

/// One file for each direction, as a tracker takes only one at a time.
pub(super) fn files(results: &Results) -> [(&'static str, Vec<Entry>); 2] {
    let entries = |better| {
        let wanted = |figure: &&Measurement| !figure.auxiliary && figure.direction() == better;
        results.measurements.iter().filter(wanted).map(|figure| entry(figure, results)).collect()
    };
    [
        ("tracker-smaller-is-better.json", entries(Better::Lower)),
        ("tracker-bigger-is-better.json", entries(Better::Higher)),
    ]
}

fn entry(figure: &Measurement, results: &Results) -> Entry {
    let mut extra = vec![text::count(figure.samples.len(), "run")];
    extra.extend(results.variant_notes.get(&figure.variant).cloned());
    if figure.modelled_share > 0.0 {
        extra.push(format!("{} modelled", text::percent(figure.modelled_share)));
    }
    Entry {
        name: format!("{}: {}", figure.label(), figure.metric),
        unit: figure.unit.clone(),
        value: figure.median,
        range: figure.interval().map(|(low, high)| format!("± {:.2e}", (high - low) / 2.0)),
        extra: extra.join("; "),
    }
}
