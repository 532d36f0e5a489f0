//! The Teaclave-style summary, alone or inside `benchmark_results.json`.

use std::time::Duration;

use serde_json::Value;

use super::{Parsed, bounds, figure};
use crate::results::{CaseId, Skipped};
use crate::scaling::{Calibration, Scaling, Step};
use crate::{Metric, Results, Sample};

/// Reads either. A summary that does not name its execution mode is named after its file.
pub(super) fn read(object: &Value, file_stem: &str, results: &mut Results) -> Parsed<()> {
    let Some(variants) = object.get("variants").and_then(Value::as_array) else {
        let variant = name(&object["settings"]["executionMode"]).unwrap_or(file_stem);
        return read_summary(object, "aggregate", variant, results);
    };
    let mut startups = Vec::new();
    for variant in variants {
        let name = name(&variant["name"]).ok_or("a variant has no \"name\"; give each one")?;
        let before = results.measurements.len();
        read_summary(&variant["summary"], "stream", name, results)?;
        if results.measurements.len() == before {
            results.skipped.push(Skipped::new(name, "its summary has no rows"));
        }
        if let Some(seconds) = positive(&variant["startupTimeSeconds"]) {
            let id = CaseId { case: "startup".into(), ..CaseId::default() };
            let sample = Sample::new().with(Metric::startup(), seconds);
            startups.extend(figure::figures("stream", &id, name, sample));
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

fn read_summary(summary: &Value, suite: &str, variant: &str, results: &mut Results) -> Parsed<()> {
    bounds::name(variant).and(bounds::lists(results))?;
    let sweeps = [
        (Scaling::Weak, "weakScaling", "dataSize"),
        (Scaling::Strong, "strongScaling", "totalSize"),
    ];
    for (scaling, key, size_key) in sweeps {
        if !summary[key].is_array() && !summary[key].is_null() {
            return Err(format!("{key:?} of {variant} must be a list of rows"));
        }
        for (index, row) in summary[key].as_array().into_iter().flatten().enumerate() {
            let wrong = |name: &str, kind: &str| {
                let (number, found) = (index + 1, &row[name]);
                format!("in row {number} of {key}, {name} is {found}; it must be {kind} above 0")
            };
            let count = |name| whole(&row[name]).ok_or_else(|| wrong(name, "a whole number"));
            let requested = count("threads")?;
            let stated = !row["executedThreads"].is_null();
            let executed = if stated { count("executedThreads")? } else { requested };
            let size = count(size_key)? as u64;
            let time = positive(&row["avgTimeMillis"]);
            let time = time.ok_or_else(|| wrong("avgTimeMillis", "a number"))?;
            let step = Step { scaling, axis: "threads".into(), requested, executed, size };
            results.measurements.extend(figure::step(suite, variant, &step, time));
            bounds::lists(results)?;
        }
    }
    if let Some(miss) = calibration_miss(summary) {
        results.warn(format!("{suite} on {variant}: {miss}"));
    }
    Ok(())
}

/// The original stops without a word when it misses its target.
fn calibration_miss(summary: &Value) -> Option<String> {
    let (settings, reached) = (&summary["settings"], &summary["calibration"]);
    let time = |value| Duration::try_from_secs_f64(positive(value)? / 1e3).ok();
    let calibration = Calibration {
        initial: whole(&settings["initialSize"])? as u64,
        growth: positive(&settings["growthFactor"])?,
        maximum: whole(&settings["maxSize"])? as u64,
        target: time(&settings["targetMillis"])?,
    };
    calibration.miss(whole(&reached["dataSize"])? as u64, time(&reached["avgTimeMillis"])?)
}

fn name(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|name| !name.is_empty())
}

fn positive(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|&number| super::numbers::is_plausible(number) && number > 0.0)
}

fn whole(value: &Value) -> Option<usize> {
    super::numbers::whole(positive(value)?)
}
