//! Joins files without letting their figures be divided by each other, or mistaken for each other.

use std::path::PathBuf;

use samovar_results::scaling::{Scaling, Step, add_speedups, curve_id};
use samovar_results::{Measurement, Params, Results, compare_variants};
use samovar_results::{differences, distinct, doubts, grouped};

use super::figure::pool;

/// The `format` of what was read from another tool's file, and is not yet analysed.
pub(super) const FOREIGN: u32 = 0;

/// What was read from one file or folder.
pub(super) type Source = (PathBuf, Results);

/// Each source is analysed by itself. Samovar's results keep the comparisons that they have.
pub(super) fn merge(sources: Vec<Source>) -> Results {
    let sources = without_repeats(sources);
    let cases = |(_, it): &Source| {
        distinct(it.measurements.iter().map(|figure| (figure.suite.clone(), figure.case.clone())))
    };
    let cases = grouped(sources.iter().flat_map(cases), Clone::clone);
    let shared: Vec<_> = cases.into_iter().filter(|it| it.1.len() > 1).map(|it| it.0.0).collect();
    let mut all = Results::new();
    for (path, mut results) in sources {
        tag(&mut results, &shared, &path.to_string_lossy());
        if results.format == FOREIGN {
            separate_sweeps(&mut results.measurements);
            results.comparisons = compare_variants(&results.measurements, results.criteria());
            add_speedups(&mut results);
            results.warnings.extend(doubts(&results));
        }
        absorb(&mut all, results);
    }
    all
}

/// Makes one source of all that are from other tools, for files that are known to be of one run.
pub(super) fn join_foreign(sources: Vec<Source>, name: PathBuf) -> Vec<Source> {
    let (foreign, mut all): (Vec<_>, Vec<_>) =
        without_repeats(sources).into_iter().partition(|it| it.1.format == FOREIGN);
    let joined = foreign.into_iter().map(|it| it.1).reduce(|mut joined, more| {
        absorb(&mut joined, more);
        joined
    });
    all.extend(joined.map(|it| (name, Results { measurements: pool(it.measurements), ..it })));
    all
}

/// One run is often saved several times: as JSON, as CSV and in logs.
fn without_repeats(mut sources: Vec<Source>) -> Vec<Source> {
    let holds = |whole: &Results, part: &Results| {
        let is_held = |figure: &Measurement| {
            let mut known = whole.measurements.iter();
            known.any(|it| it.is_same_figure(figure) && it.samples == figure.samples)
        };
        !part.measurements.is_empty() && part.measurements.iter().all(is_held)
    };
    for index in (0..sources.len()).rev() {
        let mut others = sources.iter().enumerate().filter(|(other, _)| *other != index);
        if others.any(|(_, other)| holds(&other.1, &sources[index].1)) {
            sources.remove(index);
        }
    }
    sources
}

/// Rows that give one count of threads two sizes are of several sweeps. Those get the parameter
/// `base_size`, so that each is set against its own first step.
fn separate_sweeps(figures: &mut [Measurement]) {
    let steps = figures.iter().filter(|it| it.step.is_some());
    let place = |it: &&Measurement| {
        (
            it.suite.clone(),
            curve_id(it),
            it.variant.clone(),
            it.step.as_ref().map(|it| it.requested),
        )
    };
    let has_two_sizes = |all: &[&Measurement]| all.iter().any(|it| it.step != all[0].step);
    let mixed = grouped(steps, place).into_iter().filter(|(_, all)| has_two_sizes(all));
    let mixed: Vec<_> = mixed.map(|((suite, curve, ..), _)| (suite, curve)).collect();
    for figure in figures {
        let is_mixed = mixed.contains(&(figure.suite.clone(), curve_id(figure)));
        if let Some(Step { scaling, size, executed, .. }) = figure.step.clone().filter(|_| is_mixed)
        {
            let workers = if scaling == Scaling::Weak { executed as u64 } else { 1 };
            figure.params.insert("base_size".into(), ((size + workers / 2) / workers).into());
        }
    }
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
                "{}; only the first file's are shown, so report them apart",
                difference.clause
            ));
        }
        for key in ["command", "reproduce"] {
            let commands = [&all.settings, &more.settings].map(|side| side.get(key)?.as_str());
            let commands = distinct(commands.into_iter().flatten()).join("\n");
            all.settings.extend((!commands.is_empty()).then(|| (key.into(), commands.into())));
        }
    }
    extend_distinct(&mut all.notes, more.notes);
    extend_distinct(&mut all.warnings, more.warnings);
    extend_distinct(&mut all.skipped, more.skipped);
    extend_distinct(&mut all.published, more.published);
    extend_distinct(&mut all.distributions, more.distributions);
    extend_distinct(&mut all.terms, more.terms);
    all.variant_notes.extend(more.variant_notes);
    all.suites.extend(more.suites);
    all.measurements.extend(more.measurements);
    all.comparisons.extend(more.comparisons);
    all.predictions.extend(more.predictions);
}

fn extend_distinct<T: PartialEq>(list: &mut Vec<T>, more: Vec<T>) {
    *list = distinct(std::mem::take(list).into_iter().chain(more));
}
