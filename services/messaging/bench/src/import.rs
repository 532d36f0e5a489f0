//! TEEMS's `id-channel.csv` and `token-channel.csv`.

use samovar_lab::import::Kind::{Count, Number};
use samovar_lab::import::{Format, Importer, Known, Layout, Parsed, Row, UNNAMED_VARIANT, figures};
use samovar_lab::results::{CaseId, Measurement, Params};
use samovar_lab::{Metric, Sample, with_transfer};

/// The readers of TEEMS's files.
pub const IMPORTERS: &[Importer] =
    &[Importer { known: Known::CsvOf("TEEMS"), format: Format::Sheet(&LAYOUT) }];

const LAYOUT: Layout = Layout {
    columns: &[
        ("N", Count),
        ("M", Count),
        ("T", Count),
        ("B", Count),
        ("E", Count),
        ("epoch_mean", Number),
        ("epoch_stddev", Number),
        ("epoch_max", Number),
        ("wn_mean", Number),
        ("wn_stddev", Number),
        ("wn_max", Number),
        ("bytes_mean", Number),
        ("bytes_stddev", Number),
        ("bytes_max", Number),
    ],
    bare_rows: &[],
    read,
};

const PARAMETERS: [(&str, &str); 4] =
    [("N", "clients"), ("M", "servers"), ("T", "threads"), ("B", "bytes")];

/// The columns that are kept beside the epoch's mean: column, metric, unit.
const FURTHER_FIGURES: [(&str, &str, &str); 9] = [
    ("epoch_stddev", "epoch_stddev_seconds", "s"),
    ("epoch_max", "epoch_max_seconds", "s"),
    ("wn_mean", "precompute_seconds", "s"),
    ("wn_stddev", "precompute_stddev_seconds", "s"),
    ("wn_max", "precompute_max_seconds", "s"),
    ("bytes_mean", "server_bytes", "B"),
    ("bytes_stddev", "server_stddev_bytes", "B"),
    ("bytes_max", "server_max_bytes", "B"),
    ("E", "epochs", ""),
];

/// A row sums up the epochs of one process, so it is one sample. Only the file's name tells the
/// channel.
fn read(row: &Row<'_>, file_stem: &str) -> Parsed<Vec<Measurement>> {
    let stem = file_stem.to_lowercase();
    let is_named =
        |channel: &&str| stem.split(|at: char| !at.is_alphabetic()).any(|at| at == *channel);
    let case = ["id", "token"].into_iter().find(is_named).unwrap_or("epoch").to_owned();
    let mut params = Params::new();
    for (column, name) in PARAMETERS {
        params.insert(name.into(), row.count(column)?.into());
    }
    let epoch = Metric::lower_is_better("epoch_seconds", "s");
    let seconds = row.positive("epoch_mean")?;
    let mut sample = Sample::new().with(epoch, seconds);
    if let Some(bytes) = row.optional("bytes_max")?.or(row.optional("bytes_mean")?) {
        sample = with_transfer(sample, seconds, 0.0, bytes);
    }
    for (column, name, unit) in FURTHER_FIGURES {
        if let Some(value) = row.optional(column)? {
            sample = sample.with(Metric::lower_is_better(name, unit).not_compared(), value);
        }
    }
    Ok(figures("messaging", &CaseId { case, params }, UNNAMED_VARIANT, sample))
}

#[cfg(test)]
mod tests;
