//! The tables that the terminal, Markdown and the report share.

use samovar_results::Results;
use samovar_results::histogram::{PERCENTILES, is_percentile};
use samovar_results::scaling::{EFFICIENCY, SPEEDUP, THROUGHPUT, curve_id};
use samovar_results::text::{self, Table};
use samovar_results::{Measurement, Role, phases, stages};

use super::ratios;
use crate::summary::PEERS;

pub(crate) struct SuiteTable {
    pub(crate) title: String,
    pub(crate) table: Table,
    /// Sentences that go below it.
    pub(crate) notes: Vec<String>,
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
    let in_suite = results.comparisons.iter().filter(|it| it.suite == suite && it.cause.is_none());
    let (peers, own): (Vec<_>, Vec<_>) = in_suite.partition(|it| results.role(it) == Role::Peer);
    let plain = |title: &str, table| SuiteTable {
        title: title.into(),
        table,
        notes: Vec::new(),
        is_detail: false,
    };
    let of_ratios = |title, all: &[_]| SuiteTable {
        notes: Vec::from_iter(ratios::note_on_medians(results, all)),
        ..plain(title, ratios::table(results, all))
    };
    let mut tables = vec![
        plain("Figures", figures(&main)),
        plain("Scaling", scaling(results, suite)),
        plain("Latency", latency(results, suite)),
        plain("Phases", split_into_phases(results, suite)),
        plain("Stages", split_into_stages(results, suite)),
        of_ratios("Ratios", &own),
        of_ratios(PEERS, &peers),
        plain("Causes", ratios::of_causes(results, suite)),
    ];
    tables.extend(super::matrix::tables(results, suite).map(|(title, it)| plain(title, it)));
    tables.extend(super::transfer::tables(results, suite).into_iter().map(|it| plain(&it.0, it.1)));
    tables.push(SuiteTable { is_detail: true, ..plain("Further figures", figures(&further)) });
    tables.retain(|it| !it.table.rows.is_empty());
    tables
        .into_iter()
        .map(|it| SuiteTable { table: it.table.without_empty_columns(), ..it })
        .collect()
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
    let mut table =
        Table::new(["case", "variant", "p50", "p90", "p99", "p99.9", "modelled in p50"]);
    for figure in results.metric(suite, PERCENTILES[0].0) {
        let percentiles = PERCENTILES
            .map(|(name, ..)| results.sibling(figure, name).map(median).unwrap_or_default());
        table.row(
            [figure.id().to_string(), figure.variant.clone()]
                .into_iter()
                .chain(percentiles)
                .chain([modelled(figure)]),
        );
    }
    table
}

/// Names the phases down to one percent.
fn split_into_phases(results: &Results, suite: &str) -> Table {
    let mut table = Table::new(["case", "variant", "all phases", "modelled", "shares"]);
    for phases in phases(results, suite) {
        let shares = phases.parts.iter().map(|(name, seconds)| (name, seconds / phases.total()));
        let shares = shares.filter(|(_, share)| *share >= 0.01);
        let shares: Vec<_> =
            shares.map(|(name, it)| format!("{name} {}", text::percent(it))).collect();
        table.row([
            phases.headline.id().to_string(),
            phases.headline.variant.clone(),
            text::quantity(phases.total(), "s"),
            modelled(phases.headline),
            shares.join(", "),
        ]);
    }
    table
}

fn split_into_stages(results: &Results, suite: &str) -> Table {
    let mut table =
        Table::new(["case", "variant", "stage", "raw", "without probes", "share", "modelled"]);
    for stages in stages(results, suite) {
        for stage in &stages.parts {
            table.row([
                stages.whole.id().to_string(),
                stages.whole.variant.clone(),
                stage.name.clone(),
                median(stage.raw),
                median(stage.net),
                text::percent(stage.net.median / stages.whole.median),
                modelled(stage.net),
            ]);
        }
    }
    table
}
