//! The few sentences with which the report opens.

use maud::{Markup, html};
use samovar_results::Results;
use samovar_results::scaling::{EFFICIENCY, SPEEDUP, curve_id};
use samovar_results::text::{self, one_line};
use samovar_results::{Cause, Comparison, Measurement, Verdict, causes, grouped};

use crate::import::UNNAMED_VARIANT;

const MOST_FINDINGS: usize = 4;

pub(super) fn render(results: &Results) -> Markup {
    html! {
        @if results.measurements.is_empty() { p.finding { "No run gave a figure." } }
        @for suite in results.suite_names() {
            @let findings = findings(results, suite);
            .finding {
                h2 { (one_line(suite)) }
                div {
                    @for finding in findings.iter().take(MOST_FINDINGS) { p { (finding) } }
                    @if findings.len() > MOST_FINDINGS {
                        p.muted { "The charts below have the rest." }
                    }
                }
            }
        }
    }
}

fn findings(results: &Results, suite: &str) -> Vec<Markup> {
    let in_suite = results.comparisons.iter().filter(|comparison| comparison.suite == suite);
    let groups = grouped(in_suite.filter(|one| !one.control && one.cause.is_none()), |one| {
        (one.against.is_some(), &one.variant, one.baseline_label())
    });
    let mut findings = Vec::new();
    for (_, mut group) in groups {
        // The first metric is the main one.
        let metric = &group[0].metric;
        group.retain(|comparison| comparison.metric == *metric);
        group.sort_by(|one, other| one.ratio.total_cmp(&other.ratio));
        findings.push(html! { (ratios(results, &group)) (modelled(results, &group)) });
    }

    findings.extend(Cause::summary(results, &causes(results, suite)).map(|it| html! { (it) }));
    findings.extend(best_speedup(results, suite));
    if findings.is_empty() {
        findings.extend(extremes(results, suite));
    }
    findings
}

/// A variant's name, with the words that must go with it.
fn subject(results: &Results, figure: Option<&Measurement>, variant: &str) -> Markup {
    let imported = figure.is_some_and(|figure| figure.imported_from.is_some());
    if imported && variant == UNNAMED_VARIANT {
        return html! { b { "the imported run" } };
    }
    let note = results.variant_notes.get(variant).filter(|_| !imported);
    html! { b { (one_line(variant)) } @if let Some(note) = note { " (" (one_line(note)) ")" } }
}

fn place(comparison: &Comparison) -> String {
    one_line(&comparison.id().to_string())
}

/// One variant against one baseline; `group` is sorted by ratio.
fn ratios(results: &Results, group: &[&Comparison]) -> Markup {
    let (least, most) = (group[0], group[group.len() - 1]);
    let figure = results.numerator(most);
    let (verb, relation) = match figure.is_some_and(|figure| figure.unit == "s") {
        true if most.metric == "seconds" => ("takes", "as long as".to_owned()),
        _ => ("has", format!("the {} of", most.metric.replace('_', " "))),
    };
    let widest = if least.ratio * most.ratio < 1.0 { least } else { most };
    let baseline = if most.against.is_some() { "with " } else { "" };
    let strong =
        |one: &Comparison| html! { strong class=(one.verdict.name()) { (text::times(one.ratio)) } };
    html! {
        (subject(results, figure, &most.variant)) " " (verb) " "
        @if group.len() > 1 { (strong(least)) " to " }
        (strong(most)) " " (one_line(&relation)) " "
        (baseline) b { (one_line(&most.baseline_label())) }
        @if group.len() > 1 {
            ". The gap is widest in " (place(widest)) ". " (tally(group))
        } @else {
            @if most.case != most.suite { " in " (place(most)) }
            ". " (certainty(results, most))
        }
    }
}

fn certainty(results: &Results, comparison: &Comparison) -> String {
    let Some((low, high)) = comparison.interval() else {
        return "There are too few runs for an interval, so this shows nothing yet.".into();
    };
    let criteria = results.criteria();
    let meaning = match (comparison.verdict, comparison.runs_needed) {
        (Verdict::Same, _) => format!("the same, within {}", text::percent(criteria.margin)),
        (_, Some(runs)) => format!("inconclusive; about {runs} runs would settle it"),
        (verdict, None) => verdict.name().into(),
    };
    let (low, high) = (text::times(low), text::times(high));
    format!("The {} interval is {low} to {high}: {meaning}.", text::percent(1.0 - criteria.level))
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

fn modelled(results: &Results, group: &[&Comparison]) -> String {
    let shares = group.iter().filter_map(|one| Some(results.numerator(one)?.modelled_share));
    match shares.fold(0.0, f64::max) {
        share if share < 0.005 || group[0].against.is_some() => String::new(),
        share => {
            let bound = if group.len() > 1 { "Up to " } else { "" };
            format!(" {bound}{} of that time is modelled, not measured.", text::percent(share))
        }
    }
}

fn best_speedup(results: &Results, suite: &str) -> Option<Markup> {
    let best =
        results.metric(suite, SPEEDUP).max_by(|one, other| one.median.total_cmp(&other.median))?;
    let (step, curve) = best.step.as_ref().zip(curve_id(best))?;
    let efficiency = results.sibling(best, EFFICIENCY)?;
    Some(html! {
        "The best speed-up is " strong { (text::times(best.median)) } ", by "
        (subject(results, Some(best), &best.variant))
        " with " (one_line(&step.axis)) "=" (step.executed)
        " in " (one_line(&curve.to_string()))
        ": an efficiency of " (text::significant(efficiency.median)) "."
    })
}

/// For a suite with nothing to compare.
fn extremes(results: &Results, suite: &str) -> Option<Markup> {
    let mut figures: Vec<_> = results.metric(suite, &results.suite(suite).next()?.metric).collect();
    figures.sort_by(|one, other| one.median.total_cmp(&other.median));
    let describe = |figure: &Measurement| {
        html! {
            strong { (one_line(&text::quantity(figure.median, &figure.unit))) } " for "
            (subject(results, Some(figure), &figure.variant))
            " in " (one_line(&figure.id().to_string()))
        }
    };
    Some(html! {
        "The metric " (one_line(&figures[0].metric))
        @match figures[..] {
            [least, .., most] => { " runs from " (describe(least)) " to " (describe(most)) }
            _ => { " is " (describe(figures[0])) }
        }
        ". There is no baseline to compare with."
    })
}
