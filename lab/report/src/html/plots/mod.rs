//! The plots that are drawn from results.

mod bars;
mod curves;
mod heat;
mod phases;
mod ratios;
mod waterfall;

pub use curves::sweep_plots;
pub(super) use ratios::overview;
pub(super) use samovar_chart::frame::Plot;
pub(super) use samovar_chart::{FILE_START, STYLE};

use samovar_results::Results;

/// The right margin that holds a figure.
const VALUE_WIDTH: f64 = 88.0;

/// Writes a figure into that margin.
fn value(y: f64, class: &str, text: &str) -> maud::Markup {
    samovar_chart::shapes::nudged_text(1.0, VALUE_WIDTH - 2.0, y, &format!("end {class}"), text)
}

/// Whatever plots a suite's figures allow.
pub(super) fn of_suite(results: &Results, suite: &str) -> Vec<Plot> {
    let (trends, in_trends) = curves::trends(results, suite);
    let mut plots = bars::by_metric(results, suite, &in_trends);
    plots.extend(phases::plot(results, suite));
    plots.extend(waterfall::plots(results, suite));
    plots.extend(heat::maps(results, suite));
    plots.extend(curves::scaling(results, suite));
    plots.extend(trends);
    plots.extend(curves::latency(results, suite));
    plots
}
