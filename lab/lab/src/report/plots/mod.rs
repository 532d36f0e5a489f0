//! The plots. Each is drawn once, for the page and for its own SVG file.
//!
//! Horizontal positions are percentages and vertical ones pixels, so a plot fits any width and its
//! text keeps its size.

mod axis;
mod band;
mod bars;
mod curves;
mod frame;
mod heat;
mod lines;
mod phases;
mod ratios;
mod shapes;
mod waterfall;

pub use band::{Band, BandPoint};
pub use curves::sweep_plots;
pub(super) use frame::Plot;
pub(super) use ratios::overview;

use crate::Results;

pub(super) const STYLE: &str = include_str!("plot.css");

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
