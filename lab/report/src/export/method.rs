//! The small print of every table.

use samovar_results::stats::MIN_RUNS;
use samovar_results::{Measurement, distinct};
use samovar_results::{Results, text};

/// What some figures are not: hardware, or measured here. It goes wherever they go.
pub(crate) fn provenance<'a>(
    results: &Results,
    figures: impl IntoIterator<Item = &'a Measurement> + Clone,
) -> Vec<String> {
    let own = figures.clone().into_iter().filter(|figure| figure.imported_from.is_none());
    let noted = |name: &String| Some(format!("{name}: {}.", results.variant_notes.get(name)?));
    let mut lines: Vec<_> =
        distinct(own.map(|one| &one.variant)).into_iter().filter_map(noted).collect();
    let files = distinct(figures.into_iter().filter_map(|figure| figure.imported_from.as_deref()));
    if !files.is_empty() {
        lines.push(format!("Imported, not measured here: the figures from {}.", files.join(", ")));
    }
    lines
}

/// What a reader must know before believing any figure.
pub(crate) fn caveats(results: &Results) -> Vec<String> {
    [provenance(results, &results.measurements), results.notes.clone()].concat()
}

/// The words that the tables use, a sentence at a time.
pub(crate) fn glossary(results: &Results) -> Vec<String> {
    let any = |test: fn(&Measurement) -> bool| results.measurements.iter().any(test);
    let mut lines = Vec::new();
    if !results.comparisons.is_empty() {
        lines.push(
            "A cost ratio is the variant's time over the baseline's. For a rate it is the inverse, \
             so above 1 is always worse."
                .into(),
        );
    }
    if any(|found| found.modelled_share > 0.0) {
        lines.push("Modelled is the share of a time that the cost model injected.".into());
    }
    if results.comparisons.iter().any(|found| found.interval().is_some()) {
        let margin = text::percent(results.criteria().margin);
        lines.push(format!("Same means shown to lie within {margin} of the baseline."));
    }
    if results.comparisons.iter().any(|found| found.noise_floor.is_some()) {
        lines.push("Noise is how far the baseline may differ from itself.".into());
    }
    if any(|found| !found.auxiliary && found.interval().is_none()) {
        lines.push(format!("An interval takes at least {MIN_RUNS} runs."));
    }
    lines
}

/// The names of a suite's cases and metrics that its tables show, each with its meaning.
pub(crate) fn terms<'a>(results: &'a Results, suite: &'a str) -> Vec<(&'a str, &'a str)> {
    let is_used = |name: &str| results.suite(suite).any(|it| it.case == name || it.metric == name);
    let known = results.terms.iter().filter(|it| it.suite == suite && is_used(&it.name));
    known.map(|it| (&*it.name, &*it.meaning)).collect()
}
