//! Reads the original benchmark's `benchmark_results.json`, `scaling_results.csv` and logs.

use samovar_lab::import::Kind::{Count, Number, Text};
use samovar_lab::import::{
    Format, Importer, Known, Layout, Parsed, Row, figures, step_figures, summary,
};
use samovar_lab::results::{CaseId, Measurement, Skipped};
use samovar_lab::scaling::{Scaling, Step};
use samovar_lab::{Metric, Results, Sample};
use serde_json::Value;

/// The readers of the original Gramine benchmark's files.
pub const IMPORTERS: &[Importer] = &[
    Importer {
        known: Known::File("benchmark_results.json"),
        format: Format::Json { keys: &["variants", "workload"], read: read_variants },
    },
    Importer { known: Known::File("scaling_results.csv"), format: Format::Sheet(&LAYOUT) },
];

const LAYOUT: Layout = Layout {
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
    Ok(step_figures("stream", row.text("variant")?, &step, row.positive("avg_time_millis")?))
}

/// Reads each variant's summary and its start-up time, or the summary in one variant's log.
fn read_variants(object: &Value, file_stem: &str, results: &mut Results) -> Parsed<()> {
    if summary::is_of_a_server(object) {
        return summary::read(object, "stream", file_stem, results);
    }
    let mut startups = Vec::new();
    for variant in object["variants"].as_array().into_iter().flatten() {
        let name =
            summary::name(&variant["name"])?.ok_or("a variant has no \"name\"; give each one")?;
        let before = results.measurements.len();
        summary::read(&variant["summary"], "stream", name, results)?;
        if results.measurements.len() == before {
            results.skipped.push(Skipped::new(name, "its summary has no rows"));
        }
        if let Some(seconds) = summary::positive(&variant["startupTimeSeconds"]) {
            let id = CaseId { case: "startup".into(), ..CaseId::default() };
            let sample = Sample::new().with(Metric::startup(), seconds);
            startups.extend(figures("stream", &id, name, sample));
            results.warn(
                "the original Gramine benchmark counts the build as start-up; \
                 rank imported start-up times only if the builds were done beforehand"
                    .into(),
            );
        } else if let Some(found) = variant.get("startupTimeSeconds") {
            let why = format!("its file gives {found}, which is no time");
            results.skipped.push(Skipped::new(format!("the start-up of {name}"), why));
        }
    }
    results.measurements.append(&mut startups);
    Ok(())
}

#[cfg(test)]
mod tests;
