//! Chooses the line charts: scaling, trends along a parameter, and latency.

use samovar_chart::frame::Plot;
use samovar_chart::lines::{Chart, LOGARITHMIC, Point, Series};
use samovar_results::histogram::PERCENTILES;
use samovar_results::scaling::{EFFICIENCY, SPEEDUP, Scaling, THROUGHPUT, curve_id};
use samovar_results::{CaseId, Distribution, Measurement, distinct, grouped};
use samovar_results::{Results, text};

use crate::export::provenance;

/// Fewer values of a parameter make no trend.
const LEAST_POINTS: usize = 3;
const MOST_SERIES: usize = 4;

/// Throughput, speed-up and efficiency for each sweep.
pub(super) fn scaling(results: &Results, suite: &str) -> Vec<Plot> {
    let mut plots = Vec::new();
    let steps = results.suite(suite).filter(|figure| figure.step.is_some());
    for (curve, figures) in grouped(steps, |figure| curve_id(figure).unwrap_or_default()) {
        for (metric, title) in
            [(THROUGHPUT, "Throughput"), (SPEEDUP, "Speed-up"), (EFFICIENCY, "Efficiency")]
        {
            let Some((chart, caption, scaling)) = sweep(results, &figures, metric) else {
                continue;
            };
            let kind = scaling.name();
            let title = match curve.case == kind {
                true => format!("{title}, {kind} scaling {}", text::params(&curve.params)),
                false => format!("{title}, {kind} scaling: {curve}"),
            };
            plots.push(chart.plot(format!("{suite}-{curve}-{metric}"), title, caption));
        }
    }
    plots
}

/// The chart of one metric along the steps in `figures`, its caption, and how they scale.
fn sweep(
    results: &Results,
    figures: &[&Measurement],
    metric: &str,
) -> Option<(Chart, Vec<String>, Scaling)> {
    let figures: Vec<_> = figures.iter().copied().filter(|one| one.metric == metric).collect();
    let mut steps: Vec<_> = figures.iter().filter_map(|one| one.step.as_ref()).collect();
    steps.sort_by_key(|step| (step.requested, std::cmp::Reverse(step.executed)));
    steps.dedup_by_key(|step| step.requested);
    let base = steps.first()?;
    let ideal = steps.iter().filter(|_| metric != THROUGHPUT).map(|step| {
        let speedup = step.executed as f64 / base.executed as f64;
        (step.requested as f64, if metric == SPEEDUP { speedup } else { 1.0 })
    });
    let chart = Chart { ideal: ideal.collect(), ..along(&base.axis, &figures) };
    let mut caption = provenance(results, figures.iter().copied());
    if steps.iter().any(|step| step.executed < step.requested) {
        caption.insert(0, format!("Fewer {} ran than were requested.", base.axis));
    }
    Some((chart, caption, base.scaling))
}

/// Two SVG files that show all of a suite's sweeps of one kind together: their throughput, and
/// their speed-up above their efficiency. None if it has no such sweep.
pub fn sweep_plots(results: &Results, suite: &str, scaling: Scaling) -> Option<[String; 2]> {
    let is_step = |one: &&Measurement| one.step.as_ref().is_some_and(|at| at.scaling == scaling);
    let figures: Vec<_> = results.suite(suite).filter(is_step).collect();
    let plot = |metric: &str, title: &str| {
        let (chart, caption, _) = sweep(results, &figures, metric)?;
        Some(chart.plot(String::new(), format!("{title}, {} scaling", scaling.name()), caption))
    };
    let mut both = plot(SPEEDUP, "Speed-up (above) and efficiency (below)")?;
    both.strips.append(&mut plot(EFFICIENCY, "")?.strips);
    both.extent.left += 14.0;
    both.caption.retain(|sentence| sentence != LOGARITHMIC);
    Some([plot(THROUGHPUT, "Throughput")?, both].map(|plot| plot.standalone().into_string()))
}

/// A chart for each numeric parameter that varies while the others stay; and the figures in them.
pub(super) fn trends<'a>(
    results: &'a Results,
    suite: &'a str,
) -> (Vec<Plot>, Vec<&'a Measurement>) {
    let figures: Vec<_> =
        results.suite(suite).filter(|one| !one.auxiliary && one.step.is_none()).collect();
    let (mut plots, mut shown) = (Vec::new(), Vec::new());
    for axis in distinct(figures.iter().flat_map(|figure| figure.params.keys())) {
        let rest = |figure: &&Measurement| {
            let mut id = figure.id();
            id.params.remove(axis);
            (id, figure.metric.clone())
        };
        let along_axis = figures.iter().copied().filter(|figure| position(figure, axis).is_some());
        let mut curves = grouped(along_axis, rest);
        curves.retain(|(_, all)| {
            distinct(all.iter().map(|at| position(at, axis))).len() >= LEAST_POINTS
        });
        // Cases share a chart as long as its lines stay few.
        for (_, together) in
            grouped(curves, |((id, metric), _)| (id.params.clone(), metric.clone()))
        {
            let all: Vec<_> = together.iter().flat_map(|(_, figures)| figures.clone()).collect();
            let few =
                distinct(all.iter().map(|one| (&one.case, &one.variant))).len() <= MOST_SERIES;
            let (id, _) = together[0].0.clone();
            for (_, figures) in grouped(all, |figure| (!few).then_some(&figure.case)) {
                let case = distinct(figures.iter().map(|one| one.case.as_str())).join(" and ");
                let (id, metric) = (CaseId { case, ..id.clone() }, &figures[0].metric);
                let title = format!("{id}: {} by {axis}", metric.replace('_', " "));
                let caption = provenance(results, figures.iter().copied());
                plots.push(along(axis, &figures).plot(format!("{suite}-{title}"), title, caption));
                shown.extend(figures);
            }
        }
    }
    (plots, shown)
}

fn position(figure: &Measurement, axis: &str) -> Option<f64> {
    figure.params.get(axis)?.as_f64().filter(|&value| value > 0.0)
}

/// One line for each case and variant, along the parameter `axis`.
fn along(axis: &str, figures: &[&Measurement]) -> Chart {
    let mut placed: Vec<_> =
        figures.iter().filter_map(|&at| Some((position(at, axis)?, at))).collect();
    let mut xs = distinct(placed.iter().map(|&(x, _)| x));
    xs.sort_by(f64::total_cmp);
    let one_case = figures.iter().all(|figure| figure.case == figures[0].case);
    let line = |((case, variant), mut placed): ((&String, &String), Vec<(f64, &Measurement)>)| {
        placed.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut label = if one_case { variant.clone() } else { format!("{case}, {variant}") };
        let modelled = placed.iter().map(|(_, at)| at.modelled_share).fold(0.0, f64::max);
        if modelled >= 0.005 {
            label += &format!(" (up to {} modelled)", text::percent(modelled));
        }
        let point =
            |&(x, at): &(f64, &Measurement)| Point { x, y: at.median, interval: at.interval() };
        Series { label, points: placed.iter().map(point).collect() }
    };
    Chart {
        series: grouped(placed.drain(..), |&(_, at)| (&at.case, &at.variant))
            .into_iter()
            .map(line)
            .collect(),
        x_title: axis.into(),
        x_marks: xs.iter().map(|&x| (x, count_label(x, &xs))).collect(),
        unit: figures[0].unit.clone(),
        ..Chart::default()
    }
}

/// Large powers of two read best as such.
fn count_label(value: f64, all: &[f64]) -> String {
    let powers = all.iter().all(|at| at.log2().fract() == 0.0) && all.iter().any(|&at| at > 9999.0);
    let raised = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
    match powers && value >= 1.0 {
        true => std::iter::once('2')
            .chain(value.log2().to_string().chars().filter_map(raised))
            .collect(),
        false => value.to_string(),
    }
}

/// For each case, latency against its percentile, with the tail stretched out.
pub(super) fn latency(results: &Results, suite: &str) -> Vec<Plot> {
    let rarity = |quantile: f64| 1.0 / (1.0 - quantile);
    let plot = |(id, variants): (&CaseId, Vec<&Distribution>)| {
        let series = variants.iter().map(|variant| {
            let point =
                |&(quantile, y): &(f64, f64)| Point { x: rarity(quantile), y, interval: None };
            let mut of_variant = results.metric(suite, PERCENTILES[0].0);
            let median = of_variant.find(|it| it.variant == variant.variant && it.id() == *id);
            let share =
                median.map(|it| it.modelled_share).filter(|it| *it > 0.0).map(text::percent);
            let share = share.map(|it| format!(" ({it} of p50 modelled)")).unwrap_or_default();
            Series {
                label: variant.variant.clone() + &share,
                points: variant.quantiles.iter().map(point).collect(),
            }
        });
        let reached =
            variants.iter().flat_map(|one| &one.quantiles).fold(0.0, |most, at| at.0.max(most));
        let marks =
            [(0.5, "p50"), (0.9, "p90"), (0.99, "p99"), (0.999, "p99.9"), (0.9999, "p99.99")];
        let marks = marks.into_iter().filter(|&(quantile, _)| quantile <= reached);
        let chart = Chart {
            series: series.collect(),
            x_title: "percentile".into(),
            x_marks: marks.map(|(quantile, label)| (rarity(quantile), label.into())).collect(),
            unit: "s".into(),
            ..Chart::default()
        };
        let figures: Vec<_> = results.suite(suite).filter(|figure| figure.id() == *id).collect();
        let caption = [vec!["All runs together.".into()], provenance(results, figures)].concat();
        chart.plot(format!("{suite}-{id}-latency"), format!("Latency: {id}"), caption)
    };
    let in_suite = results.distributions.iter().filter(|one| one.suite == suite);
    grouped(in_suite, |one| &one.id).into_iter().map(plot).collect()
}
