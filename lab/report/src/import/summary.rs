//! The summary of a weak and a strong sweep, in the style of Teaclave's benchmark, which several
//! tools write.

use std::time::Duration;

use samovar_command::decoding::legible;
use samovar_results::scaling::{Calibration, Scaling, Step};
use samovar_results::{Measurement, Results};
use serde_json::Value;

use super::{Parsed, bounds, figure};

/// The keys under which a summary lists its rows.
pub const KEYS: &[&str] = &["weakScaling", "strongScaling"];

/// Adds the rows of a summary to `results`, as figures of `suite` on `variant`.
pub fn read(summary: &Value, suite: &str, variant: &str, results: &mut Results) -> Parsed<()> {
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
            // Samovar adds this key when it writes such a summary for the simulator.
            let modelled_share = row["modelledShare"].as_f64().unwrap_or(0.0).clamp(0.0, 1.0);
            let figures = figure::step_figures(suite, variant, &step, time).into_iter();
            results.measurements.extend(figures.map(|it| Measurement { modelled_share, ..it }));
            bounds::lists(results)?;
        }
    }
    if let Some(miss) = calibration_miss(summary) {
        results.warn(format!("{suite} on {variant}: {miss}"));
    }
    Ok(())
}

/// Whether a summary is from a client that timed a server, and not from calls into an enclave.
/// Only that kind gives its workload a time.
pub fn is_of_a_server(summary: &Value) -> bool {
    summary["workload"].get("avgTimeMillis").is_some()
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

/// Reads a name, if the value is a string that is not blank.
pub fn name(value: &Value) -> Parsed<Option<&str>> {
    let name = value.as_str().map(str::trim).filter(|name| !name.is_empty());
    name.map(legible).transpose().map_err(|why| format!("the name {value}: {why}"))
}

/// Reads a number above 0, which may have been written as a string.
pub fn positive(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|&number| super::numbers::is_plausible(number) && number > 0.0)
}

fn whole(value: &Value) -> Option<usize> {
    super::numbers::whole(positive(value)?)
}
