//! Every ratio with its interval, on one logarithmic scale.

use maud::{Markup, html};
use samovar_chart::axis::{Axis, tick_label};
use samovar_chart::frame::{Extent, Key, Plot, Strip};
use samovar_chart::shapes::{
    bar, dot, hinted, line, modelled_bar, nudged_text, shortened, text, whisker,
};
use samovar_results::{Better, Comparison, Measurement, distinct, grouped};
use samovar_results::{Results, text as words};

use crate::export::{provenance, verdict};

const HEADING_HEIGHT: f64 = 50.0;
const ROW_HEIGHT: f64 = 40.0;
const LANE_OFFSET: f64 = 29.0;
const LANE_HEIGHT: f64 = 16.0;
const BAR_HEIGHT: f64 = 10.0;
const VALUE_WIDTH: f64 = 80.0;
const SCALE_HEIGHT: f64 = 18.0;

/// One chart for variants against their baselines, and one for cases against other cases, whose
/// ratios would vanish on the first one's scale.
pub(in crate::html) fn overview(results: &Results) -> Vec<Plot> {
    let (added, variants): (Vec<_>, Vec<_>) =
        results.comparisons.iter().partition(|comparison| comparison.against.is_some());
    [
        ("ratios", "Each variant over its baseline", variants),
        ("overheads", "The cost of added work", added),
    ]
    .into_iter()
    .filter(|(.., comparisons)| !comparisons.is_empty())
    .map(|(name, title, comparisons)| chart(results, name, title, &comparisons))
    .collect()
}

/// The ratio that would remain without the modelled time.
fn measured_ratio(comparison: &Comparison, figure: Option<&Measurement>) -> f64 {
    match figure.filter(|figure| figure.modelled_share > 0.0 && comparison.against.is_none()) {
        None => comparison.ratio,
        Some(figure) if figure.direction() == Better::Lower => {
            comparison.ratio * (1.0 - figure.modelled_share)
        }
        Some(figure) => comparison.ratio / (1.0 - figure.modelled_share),
    }
}

fn chart(results: &Results, name: &str, title: &str, comparisons: &[&Comparison]) -> Plot {
    let criteria = results.criteria();
    let margin = [1.0 / (1.0 + criteria.margin), 1.0 + criteria.margin];
    let ends = comparisons.iter().flat_map(|one| [Some(one.ratio), one.low, one.high]).flatten();
    let axis = Axis::logarithmic(ends.chain(margin));
    let mut strips = Vec::new();
    let heading = |one: &&Comparison| {
        (
            format!("{} · {}", one.suite, one.metric),
            match one.cause {
                Some(_) => format!("Each cause in {}, over the variant without it", one.id()),
                None => format!("{} over {}", one.variant, one.baseline_label()),
            },
        )
    };
    for ((topic, sides), group) in grouped(comparisons.iter().copied(), heading) {
        let drawing = html! {
            (text(0.0, HEADING_HEIGHT - 24.0, "small muted", &topic))
            (text(0.0, HEADING_HEIGHT - 8.0, "title", &sides))
        };
        strips.push(Strip { height: HEADING_HEIGHT, drawing });
        for comparison in group {
            let row = row(comparison, results.numerator(comparison), axis, LANE_OFFSET);
            let drawing = html! { (lane(axis, margin, LANE_OFFSET)) (row) };
            strips.push(Strip { height: ROW_HEIGHT, drawing });
        }
        strips.push(scale(axis));
    }

    let figures: Vec<_> = comparisons.iter().filter_map(|one| results.numerator(one)).collect();
    let verdicts = distinct(comparisons.iter().map(|comparison| comparison.verdict.name()));
    let mut keys: Vec<_> =
        verdicts.iter().map(|name| Key::block(&format!("fill {name}"), name)).collect();
    let mut caption = vec!["The scale is logarithmic.".to_owned()];
    if comparisons.iter().any(|one| measured_ratio(one, results.numerator(one)) != one.ratio) {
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
        extent: Extent { left: 4.0, right: VALUE_WIDTH, least_width: 0.0 },
        wide: true,
        strips,
    }
}

fn scale(axis: Axis) -> Strip {
    let label = |tick| tick_label(tick, "") + "×";
    let mark = |tick| text(axis.position(tick), 11.0, "small muted middle", &label(tick));
    Strip { height: SCALE_HEIGHT, drawing: html! { @for tick in axis.ticks() { (mark(tick)) } } }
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

fn row(comparison: &Comparison, figure: Option<&Measurement>, axis: Axis, y: f64) -> Markup {
    let name = comparison.verdict.name();
    let (one, at) = (axis.position(1.0), axis.position(comparison.ratio));
    let measured = axis.position(measured_ratio(comparison, figure));
    let measured = measured.clamp(one.min(at), one.max(at));
    let case = comparison.cause.clone().unwrap_or_else(|| comparison.id().to_string());
    let ratio = words::times(comparison.ratio);
    let interval = words::range(comparison.interval(), "");
    let filling = if comparison.interval().is_none() { "hollow" } else { "solid" };
    let word = if comparison.control { "control" } else { name };
    let drawing = html! {
        (text(0.0, y - 12.0, "", &shortened(&case, 90)))
        (bar(one, measured, y, BAR_HEIGHT, &format!("fill {name}")))
        @if measured != at { (modelled_bar(measured, at, y, BAR_HEIGHT)) }
        @if let Some((low, high)) = comparison.interval() {
            (whisker(axis.position(low), axis.position(high), y))
        }
        (dot(at, y, 3.5, &format!("{filling} {name}")))
        (nudged_text(1.0, VALUE_WIDTH - 2.0, y - 7.0, "heading end halo", &ratio))
        (nudged_text(1.0, VALUE_WIDTH - 2.0, y + 6.0, &format!("small end ink {name}"), word))
    };
    hinted(&format!("{case}: {ratio} ({interval}), {}", verdict(comparison)), drawing)
}
