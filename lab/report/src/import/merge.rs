//! Joins files without letting their figures be mistaken for each other.

use std::path::PathBuf;

use samovar_results::Results;
use samovar_results::scaling::add_speedups;
use samovar_results::{Measurement, Params, compare_variants, differences, distinct, doubts};

/// The `format` of what was read from another tool's file, and is not yet analysed.
pub(super) const FOREIGN: u32 = 0;

/// Samovar's results keep their comparisons. Other tools' figures are compared among themselves
/// only, as they come from other hardware.
pub(super) fn merge(mut files: Vec<(PathBuf, Results)>) -> Results {
    drop_repeats(&mut files);
    let clashing = clashing_suites(&files);
    let (mut all, mut foreign) = (Results::new(), Results::new());
    for (path, mut results) in files {
        tag(&mut results, &clashing, &path.to_string_lossy());
        absorb(if results.format == FOREIGN { &mut foreign } else { &mut all }, results);
    }
    foreign.comparisons = compare_variants(&foreign.measurements, all.criteria());
    add_speedups(&mut foreign);
    foreign.warnings.extend(doubts(&foreign));
    absorb(&mut all, foreign);
    all
}

/// One run is often saved twice, as JSON and as CSV.
fn drop_repeats(files: &mut [(PathBuf, Results)]) {
    for index in 1..files.len() {
        let (earlier, later) = files.split_at_mut(index);
        let results = &mut later[0].1;
        let repeats = |figure: &Measurement| {
            let mut known = earlier.iter().flat_map(|(_, results)| &results.measurements);
            known.any(|known| known.is_same_figure(figure) && known.samples == figure.samples)
        };
        for suite in distinct(results.measurements.iter().map(|figure| figure.suite.clone())) {
            let in_suite = || results.measurements.iter().filter(|figure| figure.suite == suite);
            let known = |figure: &&Measurement| has_figure(earlier, figure);
            if in_suite().any(repeats) && in_suite().filter(known).all(repeats) {
                results.measurements.retain(|figure| figure.suite != suite || !repeats(figure));
                let kept = &results.measurements;
                results
                    .comparisons
                    .retain(|ratio| kept.iter().any(|figure| ratio.is_about(figure)));
                results.predictions.retain(|it| kept.iter().any(|figure| it.is_of(figure)));
            }
        }
    }
}

fn has_figure(files: &[(PathBuf, Results)], figure: &Measurement) -> bool {
    files.iter().flat_map(|(_, results)| &results.measurements).any(|at| at.is_same_figure(figure))
}

/// The suites in which two files give different values for one figure.
fn clashing_suites(files: &[(PathBuf, Results)]) -> Vec<String> {
    let clashes = files.iter().enumerate().flat_map(|(index, (_, results))| {
        results.measurements.iter().filter(move |figure| has_figure(&files[..index], figure))
    });
    distinct(clashes.map(|figure| figure.suite.clone()))
}

/// Gives every case of those suites the parameter `file`.
fn tag(results: &mut Results, suites: &[String], file: &str) {
    let mut cases: Vec<(&String, &mut Params)> = Vec::new();
    for figure in &mut results.measurements {
        cases.extend(figure.against.as_mut().map(|other| (&figure.suite, &mut other.params)));
        cases.push((&figure.suite, &mut figure.params));
    }
    let predicted = results.predictions.iter_mut().map(|it| &mut it.comparison);
    for ratio in results.comparisons.iter_mut().chain(predicted) {
        cases.extend(ratio.against.as_mut().map(|other| (&ratio.suite, &mut other.params)));
        cases.push((&ratio.suite, &mut ratio.params));
    }
    cases.extend(results.distributions.iter_mut().map(|one| (&one.suite, &mut one.id.params)));
    for (_, params) in cases.into_iter().filter(|(suite, _)| suites.contains(suite)) {
        params.insert("file".into(), file.into());
    }
}

fn absorb(all: &mut Results, more: Results) {
    if all.machine.is_empty() && all.settings.is_empty() {
        (all.machine, all.settings) = (more.machine, more.settings);
    } else if !more.machine.is_empty() || !more.settings.is_empty() {
        for difference in differences(all, &more) {
            all.warn(format!(
                "{difference}; only the first file's are shown, so report them apart"
            ));
        }
        let commands = [&all.settings, &more.settings].map(|side| side.get("command")?.as_str());
        let commands = distinct(commands.into_iter().flatten()).join("\n");
        all.settings.insert("command".into(), commands.into());
    }
    extend_distinct(&mut all.notes, more.notes);
    extend_distinct(&mut all.warnings, more.warnings);
    extend_distinct(&mut all.skipped, more.skipped);
    extend_distinct(&mut all.published, more.published);
    extend_distinct(&mut all.distributions, more.distributions);
    all.variant_notes.extend(more.variant_notes);
    all.suites.extend(more.suites);
    all.measurements.extend(more.measurements);
    all.comparisons.extend(more.comparisons);
    all.predictions.extend(more.predictions);
}

fn extend_distinct<T: PartialEq>(list: &mut Vec<T>, more: Vec<T>) {
    *list = distinct(std::mem::take(list).into_iter().chain(more));
}
