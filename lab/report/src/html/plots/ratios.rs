//! Every ratio with its interval, on one logarithmic scale.

use maud::{Markup, html};
use samovar_chart::axis::{Axis, tick_label};
use samovar_chart::frame::{Extent, Key, Plot, Strip};
use samovar_chart::shapes::{axis_labels, bar, dot, hinted, line, modelled_bar, whisker};
use samovar_results::{Comparison, Role, distinct, grouped};
use samovar_results::{Results, text as words};

use super::{VALUE_WIDTH, value};
use crate::export::{provenance, verdict};
use crate::summary::PEERS;

const ROW_HEIGHT: f64 = 32.0;
const LANE_OFFSET: f64 = 12.0;
const LANE_HEIGHT: f64 = 16.0;
const BAR_HEIGHT: f64 = 10.0;
const SCALE_HEIGHT: f64 = 18.0;

/// One chart for variants against their baselines, one for peers, and one for cases against other
/// cases, whose ratios would vanish on the first one's scale.
pub(in crate::html) fn overview(results: &Results) -> Vec<Plot> {
    let (added, variants): (Vec<_>, Vec<_>) =
        results.comparisons.iter().partition(|comparison| comparison.against.is_some());
    let (peers, variants) = variants.into_iter().partition(|it| results.role(it) == Role::Peer);
    [
        ("ratios", "The cost of each variant over its baseline", variants),
        ("peers", PEERS, peers),
        ("overheads", "The cost of added work", added),
    ]
    .into_iter()
    .filter(|(.., comparisons)| !comparisons.is_empty())
    .map(|(name, title, comparisons)| chart(results, name, title, &comparisons))
    .collect()
}

/// The share of a ratio that is due to modelled time.
fn modelled_share(results: &Results, comparison: &Comparison) -> f64 {
    let figure = results.numerator(comparison).filter(|_| comparison.against.is_none());
    figure.map_or(0.0, |it| it.modelled_share)
}

fn chart(results: &Results, name: &str, title: &str, comparisons: &[&Comparison]) -> Plot {
    let criteria = results.criteria();
    let margin = [1.0 / (1.0 + criteria.margin), 1.0 + criteria.margin];
    let ends = comparisons.iter().map(|it| results.cost(it)).flat_map(|cost| {
        let (low, high) = cost.interval.unwrap_or((cost.ratio, cost.ratio));
        [low, high]
    });
    let axis = Axis::logarithmic(ends.chain(margin));
    let mut strips = Vec::new();
    let heading = |one: &&Comparison| match one.cause {
        Some(_) => {
            format!("{}: each cause in {}, over the variant without it", one.suite, one.id())
        }
        None => format!("{}: {} over {}", one.suite, one.variant, one.baseline_label()),
    };
    for (heading, group) in grouped(comparisons.iter().copied(), heading) {
        strips.push(Strip::Words(heading, "title"));
        for comparison in group {
            let metric = comparison.metric.replace('_', " ");
            let label =
                comparison.cause.clone().unwrap_or(format!("{}, by {metric}", comparison.id()));
            let row = row(results, comparison, axis, LANE_OFFSET);
            let drawing = html! { (lane(axis, margin, LANE_OFFSET)) (row) };
            strips.extend([Strip::Words(label, ""), Strip::Drawing(drawing, ROW_HEIGHT)]);
        }
        strips.push(scale(axis));
    }

    let figures: Vec<_> = comparisons.iter().filter_map(|one| results.numerator(one)).collect();
    let verdicts = distinct(comparisons.iter().map(|comparison| comparison.verdict.name()));
    let mut keys: Vec<_> =
        verdicts.iter().map(|name| Key::block(&format!("fill {name}"), name)).collect();
    let mut caption = vec!["Further right is slower, and the scale is logarithmic.".to_owned()];
    if comparisons.iter().any(|one| modelled_share(results, one) > 0.0) {
        keys.push(Key::modelled());
        caption.push("A bar is solid up to the ratio without modelled time.".into());
    }
    if comparisons.iter().any(|comparison| comparison.interval().is_some()) {
        keys.push(Key::stroke(
            "whisker",
            format!("{} interval", words::percent(1.0 - criteria.level)),
        ));
    }
    if comparisons.iter().any(|comparison| comparison.interval().is_none()) {
        caption.push("A hollow dot has no interval.".into());
    }
    keys.push(Key::block("margin", format!("within {}", words::percent(criteria.margin))));
    caption.extend(provenance(results, figures.iter().copied()));
    Plot {
        name: name.into(),
        title: title.into(),
        caption,
        keys,
        extent: Extent { left: 14.0, right: VALUE_WIDTH, least_width: 0.0 },
        wide: true,
        strips,
    }
}

/// The marks nearest to 1 are the last to be left out.
fn scale(axis: Axis) -> Strip {
    let mut ticks = axis.ticks();
    ticks.sort_by(|one, other| one.ln().abs().total_cmp(&other.ln().abs()));
    let marks: Vec<_> =
        ticks.into_iter().map(|it| (axis.position(it), tick_label(it, "") + "×")).collect();
    Strip::Drawing(axis_labels(&marks, 12.0), SCALE_HEIGHT)
}

/// The track in which a bar runs.
fn lane(axis: Axis, margin: [f64; 2], y: f64) -> Markup {
    let rule = |at: f64, class| {
        let x = axis.position(at);
        line((x, y - LANE_HEIGHT / 2.0), (x, y + LANE_HEIGHT / 2.0), class)
    };
    let [from, to] = margin.map(|end| axis.position(end));
    html! {
        (bar(0.0, 1.0, y, LANE_HEIGHT, "lane"))
        (bar(from, to, y, LANE_HEIGHT, "margin"))
        @for tick in axis.ticks() { (rule(tick, "grid")) }
        (rule(1.0, "unity"))
    }
}

fn row(results: &Results, comparison: &Comparison, axis: Axis, y: f64) -> Markup {
    let (name, cost) = (comparison.verdict.name(), results.cost(comparison));
    let (one, at) = (axis.position(1.0), axis.position(cost.ratio));
    let measured = axis.position(cost.ratio * (1.0 - modelled_share(results, comparison)));
    let measured = measured.clamp(one.min(at), one.max(at));
    let (ratio, interval) = (words::times(cost.ratio), words::range(cost.interval, ""));
    let filling = if cost.interval.is_none() { "hollow" } else { "solid" };
    let word = if comparison.control { "control" } else { name };
    let drawing = html! {
        (bar(one, measured, y, BAR_HEIGHT, &format!("fill {name}")))
        @if measured != at { (modelled_bar(measured, at, y, BAR_HEIGHT)) }
        @if let Some((low, high)) = cost.interval { (whisker(axis.position(low), axis.position(high), y)) }
        (dot(at, y, 3.5, &format!("{filling} {name}")))
        (value(y + 1.0, "heading", &ratio))
        (value(y + 15.0, &format!("small ink {name}"), word))
    };
    hinted(&format!("{ratio} ({interval}), {}", verdict(results, comparison)), drawing)
}
