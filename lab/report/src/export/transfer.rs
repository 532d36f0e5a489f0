//! Epochs with the transfer between servers added, as TEEMS reports them.

use samovar_results::text::{self, Table};
use samovar_results::{Measurement, distinct, grouped};
use samovar_results::{Metric, Results, Sample};

const METRIC: &str = "epoch_with_transfer_seconds";
const BITS_PER_SECOND: f64 = 13e9;

/// Adds `epoch_with_transfer_seconds`: an epoch between servers on one machine, and the time that
/// the busiest one's `bytes` would take at 13 Gbit/s. That time counts as modelled.
pub fn with_transfer(sample: Sample, seconds: f64, modelled_share: f64, bytes: f64) -> Sample {
    let transfer = 8.0 * bytes / BITS_PER_SECOND;
    let share = (seconds * modelled_share + transfer) / (seconds + transfer);
    sample.with_modelled(Metric::lower_is_better(METRIC, "s"), seconds + transfer, share)
}

/// A table for each sweep over clients or servers, with a row for each channel and variant.
pub(super) fn tables(results: &Results, suite: &str) -> Vec<(String, Table)> {
    let mut tables = Vec::new();
    for axis in ["clients", "servers"] {
        let place = |figure: &Measurement| figure.params.get(axis).and_then(|it| it.as_u64());
        let rest = |figure: &&Measurement| {
            let mut params = figure.params.clone();
            params.remove(axis);
            params
        };
        for (params, figures) in grouped(results.metric(suite, METRIC), rest) {
            let mut places = distinct(figures.iter().filter_map(|it| place(it)));
            places.sort_unstable();
            if places.len() < 2 {
                continue;
            }
            let headings = places.iter().map(ToString::to_string);
            let mut table = Table::new([axis.to_owned()].into_iter().chain(headings));
            for ((channel, variant), row) in grouped(figures, |it| (&it.case, &it.variant)) {
                let at = |wanted: &u64| row.iter().find(|it| place(it) == Some(*wanted));
                let cells = places
                    .iter()
                    .map(|it| at(it).map_or(String::new(), |it| format!("{:.3}", it.median)));
                table.row(
                    [format!("{channel} channel, {}", results.with_note(variant))]
                        .into_iter()
                        .chain(cells),
                );
            }
            let title = "Seconds for an epoch, with a modelled transfer at 13 Gbit/s";
            tables.push((format!("{title} ({})", text::params(&params)), table));
        }
    }
    tables
}
