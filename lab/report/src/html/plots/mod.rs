//! The plots that are drawn from results.

mod bars;
mod curves;
mod heat;
mod phases;
mod ratios;
mod waterfall;

pub use curves::sweep_plots;
pub(super) use ratios::overview;
pub(super) use samovar_chart::STYLE;
pub(super) use samovar_chart::frame::Plot;

use samovar_results::Results;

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
