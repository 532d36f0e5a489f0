//! Findings that are not an enclave's cost: commands, peers, added work and imported figures.

use samovar_results::scaling::{EFFICIENCY, SPEEDUP, curve_id};
use samovar_results::{Comparison, Measurement, Results, grouped, text};

use super::{Sentence, amount, certainty, modelled};
use crate::import::UNNAMED_VARIANT;

/// One sentence for each variant against each of its baselines.
pub(super) fn ratios(results: &Results, all: &[&Comparison]) -> Vec<Sentence> {
    let groups = grouped(all.iter().copied(), |it| {
        (it.against.is_some(), &it.variant, it.baseline_label(), results.cost(it).is_time)
    });
    let sentence = |(_, mut group): (_, Vec<&Comparison>)| {
        group.sort_by(|one, other| results.cost(one).ratio.total_cmp(&results.cost(other).ratio));
        against_baseline(results, &group).then(modelled(results, &group))
    };
    groups.into_iter().map(sentence).collect()
}

/// A variant's name, with the words that must go with it.
fn named(results: &Results, figure: Option<&Measurement>, variant: &str) -> Sentence {
    let imported = figure.is_some_and(|figure| figure.imported_from.is_some());
    if imported && variant == UNNAMED_VARIANT {
        return "the imported run".into();
    }
    let note = results.variant_notes.get(variant).filter(|_| !imported);
    Sentence::default().code(variant).then(note.map(|it| format!(" ({it})")).unwrap_or_default())
}

/// `group` is sorted by cost.
fn against_baseline(results: &Results, group: &[&Comparison]) -> Sentence {
    let (least, most) = (group[0], group[group.len() - 1]);
    let costs = [least, most].map(|it| results.cost(it));
    let baseline = match most.against {
        Some(_) => Sentence::from("with ").code(most.baseline_label()),
        None => named(results, results.denominator(most), &most.baseline),
    };
    let sentence = (named(results, results.numerator(most), &most.variant).then(" "))
        .then(amount(&costs[..group.len().min(2)], &most.metric))
        .then(" as ")
        .then(baseline);
    if group.len() > 1 {
        let widest = if costs[0].ratio * costs[1].ratio < 1.0 { least } else { most };
        return sentence.then(format!(". The gap is widest in {}. {}", widest.id(), tally(group)));
    }
    let place = match (most.case == most.suite, results.meaning(&most.suite, &most.case)) {
        (_, Some(meaning)) if most.against.is_none() => format!(" for {meaning}"),
        (true, _) if most.params.is_empty() => String::new(),
        _ => format!(" in {}", most.id()),
    };
    sentence.then(place).then(certainty(results, costs[1]))
}

fn tally(group: &[&Comparison]) -> String {
    if group.iter().all(|comparison| comparison.interval().is_none()) {
        return format!("All {} ratios have too few runs for an interval.", group.len());
    }
    let verdicts = grouped(group, |comparison| comparison.verdict.name());
    let counts: Vec<_> =
        verdicts.iter().map(|(name, all)| format!("{} {name}", all.len())).collect();
    match &verdicts[..] {
        [(name, _)] => format!("All {} cases: {name}.", group.len()),
        _ => format!("Of {} cases: {}.", group.len(), counts.join(", ")),
    }
}

pub(super) fn best_speedup(results: &Results, suite: &str) -> Option<Sentence> {
    let best =
        results.metric(suite, SPEEDUP).max_by(|one, other| one.median.total_cmp(&other.median))?;
    let (step, curve) = best.step.as_ref().zip(curve_id(best))?;
    let efficiency = text::significant(results.sibling(best, EFFICIENCY)?.median);
    let sentence = Sentence::from("The best speed-up is ").strong(text::times(best.median));
    Some(sentence.then(", by ").then(named(results, Some(best), &best.variant)).then(format!(
        " with {}={} in {curve}: an efficiency of {efficiency}.",
        step.axis, step.executed
    )))
}

/// For a suite in which no enclave and no other variant of Samovar's is compared.
pub(super) fn extremes(results: &Results, suite: &str) -> Sentence {
    let metric = results.suite(suite).next().map_or("", |it| &it.metric);
    let mut figures: Vec<_> = results.metric(suite, metric).collect();
    figures.sort_by(|one, other| one.median.total_cmp(&other.median));
    let describe = |figure: &Measurement| {
        let share = Some(figure.modelled_share).filter(|it| *it > 0.0).map(text::percent);
        (Sentence::default().strong(text::quantity(figure.median, &figure.unit)))
            .then(share.map(|it| format!(" ({it} modelled)")).unwrap_or_default())
            .then(" for ")
            .then(named(results, Some(figure), &figure.variant))
            .then(format!(" in {}", figure.id()))
    };
    let sentence = Sentence::from("The metric ").code(metric);
    let sentence = match figures[..] {
        [least, .., most] => {
            sentence.then(" runs from ").then(describe(least)).then(" to ").then(describe(most))
        }
        [only] => sentence.then(" is ").then(describe(only)),
        [] => sentence,
    };
    let is_compared = results.comparisons.iter().any(|it| it.suite == suite);
    sentence.then(if is_compared { "." } else { ". There is no baseline to compare with." })
}
