//! From measurements to comparisons.

use crate::stats::{Criteria, LogRatio, judge};
use crate::text;
use crate::{Better, Comparison, Measurement, Results, Verdict, grouped};

/// A ratio that awaits its verdict.
struct Pair<'a> {
    variant: &'a Measurement,
    baseline: &'a Measurement,
    ratio: LogRatio,
}

/// Compares each variant with the first of its case, with the one that it adds a cause to, and
/// with itself in the case that it is set against.
/// The ratios of one suite and metric form a table, and are corrected together.
pub fn compare_variants(measurements: &[Measurement], criteria: Criteria) -> Vec<Comparison> {
    let compared = measurements.iter().filter(|measurement| !measurement.auxiliary);
    let mut comparisons = Vec::new();
    for (_, table) in grouped(compared, |measurement| (&measurement.suite, &measurement.metric)) {
        let pairs: Vec<_> = table.iter().flat_map(|variant| pairs_of(variant, &table)).collect();
        let ratios: Vec<_> =
            pairs.iter().map(|pair| (pair.ratio, pair.variant.direction())).collect();
        for (pair, judgement) in pairs.iter().zip(judge(&ratios, criteria)) {
            let mut comparison =
                Comparison::new(pair.variant, pair.baseline, pair.ratio, judgement, criteria);
            apply_noise_floor(&mut comparison, pair, criteria);
            comparisons.push(comparison);
        }
    }
    comparisons
}

fn pairs_of<'a>(variant: &'a Measurement, table: &[&'a Measurement]) -> Vec<Pair<'a>> {
    let in_case = |case: &str, params| {
        let case = case.to_owned();
        table.iter().copied().filter(move |other| other.case == case && &other.params == params)
    };
    let first = in_case(&variant.case, &variant.params).next();
    let elsewhere = variant.against.as_ref().and_then(|against| {
        in_case(&against.case, &against.params).find(|other| other.variant == variant.variant)
    });
    let pair = |baseline: &'a Measurement| {
        // Other tools do not run in blocks.
        let estimate =
            if variant.imported_from.is_some() { LogRatio::unpaired } else { LogRatio::paired };
        let ratio = estimate(&variant.samples, &baseline.samples)?;
        Some(Pair { variant, baseline, ratio })
    };
    let siblings = || in_case(&variant.case, &variant.params);
    let link = variant.adds.as_ref().and_then(|adds| siblings().find(|it| it.variant == adds.to));
    // The inner links of a chain of causes are of interest only against their neighbours.
    let is_inner = link.is_some()
        && siblings().any(|it| it.adds.as_ref().is_some_and(|adds| adds.to == variant.variant));
    let first =
        first.filter(|first| first.variant != variant.variant && !is_inner && Some(*first) != link);
    first.into_iter().chain(link).chain(elsewhere).filter_map(pair).collect()
}

/// A difference no larger than the baseline showed against itself is no finding.
fn apply_noise_floor(comparison: &mut Comparison, pair: &Pair<'_>, criteria: Criteria) {
    let Some(twin) = LogRatio::paired(&pair.baseline.twin_samples, &pair.baseline.samples) else {
        return;
    };
    comparison.noise_floor =
        twin.reach(criteria.level).map(|reach| (twin.centre.abs() + reach).exp_m1());
    if comparison.verdict.differs() && pair.ratio.centre.abs() <= twin.centre.abs() {
        comparison.verdict = Verdict::Inconclusive;
        comparison.runs_needed = Some(pair.ratio.runs * 2);
    }
}

/// Names results that cannot be true.
pub fn doubts(results: &Results) -> Vec<String> {
    let margin = results.criteria().margin;
    let mut warnings = Vec::new();
    let mut impossible_gains = Vec::new();
    for comparison in results.comparisons.iter().filter(|found| found.against.is_some()) {
        let Some(measurement) = results.numerator(comparison) else {
            continue;
        };
        let cost = match measurement.direction() {
            Better::Lower => comparison.ratio,
            Better::Higher => comparison.ratio.recip(),
        };
        let unproven_gain = comparison.interval().is_none() && cost < 1.0 / (1.0 + margin);
        if comparison.control && comparison.verdict.differs() {
            warnings.push(format!(
                "{} is a control, yet differs from identical code by {}; distrust effects of \
                 that size, and rerun on a quieter machine",
                measurement.label(),
                text::change(comparison.ratio),
            ));
        } else if comparison.verdict == Verdict::Better || unproven_gain {
            impossible_gains.push((cost, measurement));
        }
    }
    if let Some((cost, worst)) = impossible_gains.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        warnings.push(format!(
            "added work seems to speed up {}, most of all {} ({}); that is noise or code layout, \
             so distrust effects of that size, and rerun with more --runs",
            text::count(impossible_gains.len(), "case"),
            worst.label(),
            text::change(*cost),
        ));
    }
    warnings
}
