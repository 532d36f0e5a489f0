//! `scaling_results.csv`.

use super::row::Row;
use super::sheet::Kind::{Count, Number, Text};
use super::sheet::Layout;
use super::{Parsed, figure};
use crate::results::Measurement;
use crate::scaling::{Scaling, Step};

pub(super) const LAYOUT: Layout = Layout {
    columns: &[
        ("variant", Text),
        ("scaling_type", Text),
        ("threads", Count),
        ("executed_threads", Count),
        ("data_size", Count),
        ("total_size", Count),
        ("iterations", Count),
        ("avg_time_millis", Number),
    ],
    bare_rows: &[],
    read,
};

fn read(row: &Row<'_>, _file_stem: &str) -> Parsed<Vec<Measurement>> {
    let (scaling, size) = match row.text("scaling_type")?.to_lowercase().as_str() {
        "weak" => (Scaling::Weak, "data_size"),
        "strong" => (Scaling::Strong, "total_size"),
        other => return Err(format!("scaling_type is {other:?}; it must be weak or strong")),
    };
    let requested = row.count("threads")?;
    let stated = !row.cell("executed_threads").is_empty();
    let executed = if stated { row.count("executed_threads")? } else { requested };
    let size = row.count(size)? as u64;
    let step = Step { scaling, axis: "threads".into(), requested, executed, size };
    Ok(figure::step("stream", row.text("variant")?, &step, row.positive("avg_time_millis")?))
}
