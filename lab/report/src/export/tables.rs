//! The tables that the terminal, Markdown and the report share.

use samovar_results::Results;
use samovar_results::histogram::{PERCENTILES, is_percentile};
use samovar_results::scaling::{EFFICIENCY, SPEEDUP, THROUGHPUT, curve_id};
use samovar_results::stats::MIN_RUNS;
use samovar_results::text::{self, Table};
use samovar_results::{Comparison, Measurement, causes, phases, stages};

pub(crate) struct SuiteTable {
    pub(crate) title: String,
    pub(crate) table: Table,
    /// Whether it is for those who look closer, and left out of the terminal.
    pub(crate) is_detail: bool,
}

/// The tables of one suite that have any rows.
pub(crate) fn suite_tables(results: &Results, suite: &str) -> Vec<SuiteTable> {
    let in_scaling = |figure: &Measurement| figure.step.is_some() && figure.metric == THROUGHPUT;
    let (further, main): (Vec<_>, Vec<_>) = results
        .suite(suite)
        .filter(|figure| !in_scaling(figure))
        .partition(|figure| figure.auxiliary || is_percentile(&figure.metric));
    let tables = [
        ("Figures", figures(&main), false),
        ("Scaling", scaling(results, suite), false),
        ("Latency", latency(results, suite), false),
        ("Phases", split_into_phases(results, suite), false),
        ("Stages", split_into_stages(results, suite), false),
        ("Ratios", ratios(results, suite), false),
        ("Causes", split_into_causes(results, suite), false),
    ];
    let matrices = super::matrix::tables(results, suite).into_iter();
    let sweeps = super::transfer::tables(results, suite).into_iter();
    let tables = (tables.into_iter())
        .chain(matrices.map(|(title, table)| (title, table, false)))
        .map(|(title, table, is_detail)| (title.to_owned(), table, is_detail))
        .chain(sweeps.map(|(title, table)| (title, table, false)))
        .chain([("Further figures".into(), figures(&further), true)]);
    let filled = tables.filter(|(_, table, _)| !table.rows.is_empty());
    filled
        .map(|(title, table, is_detail)| SuiteTable {
            title,
            table: table.without_empty_columns(),
            is_detail,
        })
        .collect()
}

/// The verdict, with what would settle it.
pub(crate) fn verdict(comparison: &Comparison) -> String {
    let control = if comparison.control { " (control)" } else { "" };
    let name = comparison.verdict.name();
    match comparison.runs_needed {
        Some(MIN_RUNS) => format!("{name}{control}, needs at least {MIN_RUNS} runs"),
        Some(runs) => format!("{name}{control}, needs about {runs} runs"),
        None => format!("{name}{control}"),
    }
}

fn median(figure: &Measurement) -> String {
    text::quantity(figure.median, &figure.unit)
}

pub(super) fn modelled(figure: &Measurement) -> String {
    if figure.modelled_share > 0.0 { text::percent(figure.modelled_share) } else { String::new() }
}

fn figures(measurements: &[&Measurement]) -> Table {
    let mut table =
        Table::new(["case", "variant", "metric", "median", "95% interval", "modelled", "runs"]);
    for figure in measurements {
        table.row([
            figure.id().to_string(),
            figure.variant.clone(),
            figure.metric.clone(),
            median(figure),
            text::range(figure.interval(), &figure.unit),
            modelled(figure),
            figure.samples.len().to_string(),
        ]);
    }
    table
}

fn scaling(results: &Results, suite: &str) -> Table {
    let mut table = Table::new([
        "case",
        "variant",
        "requested",
        "executed",
        "size",
        "throughput",
        "95% interval",
        "speed-up",
        "efficiency",
        "modelled",
    ]);
    for figure in results.metric(suite, THROUGHPUT) {
        let Some((step, curve)) = figure.step.as_ref().zip(curve_id(figure)) else { continue };
        let derived = |metric| results.sibling(figure, metric).map(median).unwrap_or_default();
        table.row([
            curve.to_string(),
            figure.variant.clone(),
            step.requested.to_string(),
            step.executed.to_string(),
            step.size.to_string(),
            median(figure),
            text::range(figure.interval(), &figure.unit),
            derived(SPEEDUP),
            derived(EFFICIENCY),
            modelled(figure),
        ]);
    }
    table
}

fn latency(results: &Results, suite: &str) -> Table {
    let mut table = Table::new(["case", "variant", "p50", "p90", "p99", "p99.9"]);
    for figure in results.metric(suite, PERCENTILES[0].0) {
        let percentiles = PERCENTILES
            .map(|(name, ..)| results.sibling(figure, name).map(median).unwrap_or_default());
        table.row([figure.id().to_string(), figure.variant.clone()].into_iter().chain(percentiles));
    }
    table
}

/// Names the phases down to one percent.
fn split_into_phases(results: &Results, suite: &str) -> Table {
    let mut table = Table::new(["case", "variant", "all phases", "shares"]);
    for phases in phases(results, suite) {
        let shares = phases.parts.iter().map(|(name, seconds)| (name, seconds / phases.total()));
        let shares = shares.filter(|(_, share)| *share >= 0.01);
        let shares: Vec<_> =
            shares.map(|(name, it)| format!("{name} {}", text::percent(it))).collect();
        table.row([
            phases.headline.id().to_string(),
            phases.headline.variant.clone(),
            text::quantity(phases.total(), "s"),
            shares.join(", "),
        ]);
    }
    table
}

fn split_into_stages(results: &Results, suite: &str) -> Table {
    let mut table = Table::new(["case", "variant", "stage", "raw", "without probes", "share"]);
    for stages in stages(results, suite) {
        for stage in &stages.parts {
            table.row([
                stages.whole.id().to_string(),
                stages.whole.variant.clone(),
                stage.name.clone(),
                median(stage.raw),
                median(stage.net),
                text::percent(stage.net.median / stages.whole.median),
            ]);
        }
    }
    table
}

fn split_into_causes(results: &Results, suite: &str) -> Table {
    let interval = format!("{} interval", text::percent(1.0 - results.criteria().level));
    let mut table = Table::new(["cause", "adds", "share", "ratio", &interval, "verdict"]);
    for cause in causes(results, suite) {
        table.row([
            cause.name.to_owned(),
            text::quantity(cause.added, "s"),
            cause.share.map(text::percent).unwrap_or_default(),
            text::times(cause.step.ratio),
            text::range(cause.step.interval(), ""),
            verdict(cause.step),
        ]);
    }
    table
}

fn ratios(results: &Results, suite: &str) -> Table {
    let interval = format!("{} interval", text::percent(1.0 - results.criteria().level));
    let mut table = Table::new([
        "case", "variant", "baseline", "metric", "ratio", &interval, "noise", "verdict",
    ]);
    let in_suite = results.comparisons.iter().filter(|found| found.suite == suite);
    for comparison in in_suite.filter(|found| found.cause.is_none()) {
        let noise = comparison.noise_floor.map(|floor| format!("±{}", text::percent(floor)));
        table.row([
            comparison.id().to_string(),
            comparison.variant.clone(),
            comparison.baseline_label(),
            comparison.metric.clone(),
            text::times(comparison.ratio),
            text::range(comparison.interval(), ""),
            noise.unwrap_or_default(),
            verdict(comparison),
        ]);
    }
    table
}
