//! The CSV of the mitigation benchmark, with or without its header.

use samovar_lab::import::Kind::{Count, List, Number, Text};
use samovar_lab::import::{Format, Importer, Known, Layout, Parsed, Row, UNNAMED_VARIANT, figures};
use samovar_lab::results::{CaseId, Measurement, Params};
use samovar_lab::{Metric, Sample};

/// The readers of the original mitigation benchmark's files.
pub const IMPORTERS: &[Importer] =
    &[Importer { known: Known::CsvOf("mitigation"), format: Format::Sheet(&LAYOUT) }];

const LAYOUT: Layout = Layout {
    columns: &[
        ("test_type", Text),
        ("mitigations", List),
        ("iterations", Count),
        ("total_time_ms", Number),
        ("time_per_op_us", Number),
        ("total_cycles", Number),
        ("cycles_per_op", Number),
    ],
    bare_rows: &["ecall", "pure_ocall", "pingpong", "untrusted_file", "sealed_file", "crypto"],
    read,
};

fn read(row: &Row<'_>, _file_stem: &str) -> Parsed<Vec<Measurement>> {
    let case = row.text("test_type")?.to_lowercase();
    let under = |mitigation: &str| CaseId {
        case: case.clone(),
        params: Params::from([("mitigation".into(), mitigation.into())]),
    };
    let id = under(&row.text("mitigations")?.to_lowercase().replace(' ', ""));
    let cycles = Metric::lower_is_better("cycles", "ticks").not_compared();
    let sample = Sample::new()
        .with(Metric::seconds(), row.positive("time_per_op_us")? / 1e6)
        .with(cycles, row.positive("cycles_per_op")?);
    let against = Some(under("none")).filter(|none| *none != id);
    let set_against = |figure| Measurement { against: against.clone(), ..figure };
    Ok(figures("boundary", &id, UNNAMED_VARIANT, sample).into_iter().map(set_against).collect())
}

#[cfg(test)]
mod tests;
