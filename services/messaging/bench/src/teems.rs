//! TEEMS's files and its published figures.

use std::collections::BTreeMap;

use samovar_command::{Output, Result};
use samovar_lab::Results;
use samovar_lab::results::{Measurement, Published};

use super::SUITE;

const HEADER: &str = "N,M,T,B,E,epoch_mean,epoch_stddev,epoch_max,wn_mean,wn_stddev,wn_max,bytes_mean,bytes_stddev,bytes_max\n";

/// The metric of each column after `B`. Without precomputation there is none for `wn_*`.
const METRICS: [&str; 10] = [
    "epochs",
    "epoch_seconds",
    "epoch_stddev_seconds",
    "epoch_max_seconds",
    "precompute_seconds",
    "precompute_stddev_seconds",
    "precompute_max_seconds",
    "server_bytes",
    "server_stddev_bytes",
    "server_max_bytes",
];

/// A row has each figure's median over the runs. The files have no column for the back end, so each
/// has a folder, and the last one's are also beside the results. Nor have they one
/// for the mode, so with `--precompute` they hold only that.
pub(super) fn write(results: &Results, output: &Output) -> Result<()> {
    let is_prepared = |it: &Measurement| it.params.contains_key("precompute");
    let has_prepared = results.metric(SUITE, "epoch_seconds").any(is_prepared);
    let is_wanted = |it: &&Measurement| it.case != "offline" && is_prepared(it) == has_prepared;
    let (mut files, mut last) = (BTreeMap::<_, String>::new(), None);
    for figure in results.metric(SUITE, "epoch_seconds").filter(is_wanted) {
        files
            .entry((&figure.variant, &figure.case))
            .or_insert(HEADER.into())
            .push_str(&row(results, figure));
        last = Some(&figure.variant);
    }
    files.iter().try_for_each(|((variant, channel), text)| {
        let name = format!("{channel}-channel.csv");
        output.write(format!("{}/{name}", samovar_command::text::file_name(variant)), text)?;
        if last == Some(variant) { output.write(name, text) } else { Ok(()) }
    })
}

fn row(results: &Results, figure: &Measurement) -> String {
    let parameters = ["clients", "servers", "threads", "bytes"]
        .map(|name| figure.params.get(name).map_or(String::new(), ToString::to_string));
    let figures = METRICS.map(|metric| results.sibling(figure, metric).map_or(0.0, |it| it.median));
    [&parameters[..], &figures.map(|it| ((it * 1e6).round() / 1e6).to_string())].concat().join(",")
        + "\n"
}

pub(super) fn published() -> Vec<Published> {
    let table = |title| {
        Published::new(title, "Sasy, Johnson and Goldberg, TEEMS, PoPETs 2025(4)", "SGX2, two Xeon 8380").caveat(
            "Messages have 256 bytes. Transfer between servers is added at 13 Gbit/s, and preparing \
             the next epoch's Waksman networks is extra.",
        )
    };
    vec![
        table("TEEMS: seconds for an epoch, with 4 servers of 4 threads")
            .columns(["clients", "2¹⁵", "2¹⁶", "2¹⁷", "2¹⁸", "2¹⁹", "2²⁰"])
            .row("ID channel", ["0.455", "0.612", "0.842", "1.220", "2.120", "3.823"])
            .row("token channel", ["0.260", "0.360", "0.526", "0.841", "1.473", "2.622"]),
        table("TEEMS: seconds for an epoch, with 2²⁰ clients and servers of 1 thread")
            .columns("servers 4 6 8 16 20 24 32 36 40 44 48 64 72".split(' '))
            .row(
                "ID channel",
                "5.078 3.829 3.070 1.761 1.500 1.315 1.131 1.056 0.981 0.958 0.864 0.800 0.804"
                    .split(' '),
            )
            .row(
                "token channel",
                "4.375 3.091 2.389 1.336 1.100 0.957 0.798 0.724 0.661 0.650 0.574 0.537 0.529"
                    .split(' '),
            ),
    ]
}
