//! The CSV of the mitigation benchmark, with or without its header.

use super::Parsed;
use super::figure::{UNNAMED_VARIANT, figures};
use super::row::Row;
use super::sheet::Kind::{Count, List, Number, Text};
use super::sheet::Layout;
use crate::results::{CaseId, Measurement, Params};
use crate::{Metric, Sample};

pub(super) const LAYOUT: Layout = Layout {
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
