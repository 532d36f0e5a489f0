//! Each variant's median, split into measured and modelled time, with every sample on it.

use maud::{Markup, html};
use samovar_chart::axis::Axis;
use samovar_chart::frame::{Extent, Key, Plot, Strip};
use samovar_chart::shapes::{dot, hinted, shared_bar, shortened, text_width};
use samovar_results::histogram::is_percentile;
use samovar_results::{Better, Measurement, grouped};
use samovar_results::{Results, text};

use super::{VALUE_WIDTH, value};
use crate::export::provenance;

const ROW_HEIGHT: f64 = 24.0;
const BAR_HEIGHT: f64 = 16.0;
const LONGEST_NAME: usize = 24;
const MOST_DOTS: usize = 100;

/// One plot for each main metric, of the figures that no curve or heat map shows.
pub(super) fn by_metric(results: &Results, suite: &str, shown: &[&Measurement]) -> Vec<Plot> {
    let is_left = |figure: &&Measurement| {
        let elsewhere =
            figure.step.is_some() || figure.against.is_some() || is_percentile(&figure.metric);
        !figure.auxiliary && !elsewhere && !shown.iter().any(|one| std::ptr::eq(*one, *figure))
    };
    let metrics = grouped(results.suite(suite).filter(is_left), |figure| &figure.metric);
    metrics.iter().map(|(metric, figures)| plot(results, suite, metric, figures)).collect()
}

fn plot(results: &Results, suite: &str, metric: &str, figures: &[&Measurement]) -> Plot {
    let names = figures.iter().map(|figure| text_width(&shortened(&figure.variant, LONGEST_NAME)));
    let left = names.fold(0.0, f64::max) + 12.0;
    // A lone bar on a scale of its own would say nothing.
    let one_scale = figures.iter().all(|figure| figure.variant == figures[0].variant);
    let mut strips = Vec::new();
    for (case, variants) in grouped(figures.iter().copied(), |figure| figure.id()) {
        let on_scale = if one_scale { figures } else { &variants };
        let axis = Axis::linear(on_scale.iter().flat_map(|figure| figure.samples.iter().copied()));
        strips.push(Strip::Words(case.to_string(), "heading"));
        for figure in variants {
            let drawing = row(figure, axis, ROW_HEIGHT / 2.0);
            strips.push(Strip::Labelled(figure.variant.clone(), drawing, ROW_HEIGHT));
        }
    }
    let imported = figures.iter().all(|figure| figure.imported_from.is_some());
    let mut keys = vec![Key::block("fill series0", if imported { "imported" } else { "measured" })];
    if figures.iter().any(|figure| figure.modelled_share > 0.0) {
        keys.push(Key::modelled());
    }
    keys.push(Key::new(html! { circle.sample r="2.5" {} }, "one run"));
    let direction = if figures[0].direction() == Better::Lower { "Shorter" } else { "Longer" };
    let scales = if one_scale { "" } else { " Each case has its own scale." };
    let mut reading = format!("{direction} is better.{scales}");
    if figures.iter().any(|it| it.modelled_share > 0.0 && it.direction() == Better::Higher) {
        reading += " The striped part of a bar is the share of its time that is modelled.";
    }
    Plot {
        name: format!("{suite}-{metric}"),
        title: match metric {
            "seconds" => "Median time".into(),
            _ => format!("Median {}", metric.replace('_', " ")),
        },
        caption: [vec![reading], provenance(results, figures.iter().copied())].concat(),
        keys,
        extent: Extent { left, right: VALUE_WIDTH, least_width: 0.0 },
        wide: true,
        strips,
    }
}

fn row(figure: &Measurement, axis: Axis, y: f64) -> Markup {
    let median = text::quantity(figure.median, &figure.unit);
    let interval = text::range(figure.interval(), &figure.unit);
    let stride = figure.samples.len().div_ceil(MOST_DOTS);
    // Dots take turns at three heights, so that equal samples do not hide each other.
    let dots = figure.samples.iter().step_by(stride).zip([0.0, -4.0, 4.0].into_iter().cycle());
    hinted(
        &format!("{}: {median} ({interval})", figure.variant),
        html! {
            (shared_bar([0.0, axis.position(figure.median)], figure.modelled_share, y, BAR_HEIGHT, "fill series0"))
            @for (&sample, lift) in dots { (dot(axis.position(sample), y + lift, 2.0, "sample")) }
            (value(y + 4.0, "", &median))
        },
    )
}
