//! Samovar's `results.json`.

use samovar_results::Results;
use samovar_results::stats::MIN_RUNS;
use samovar_results::{FORMAT, Measurement};
use serde_json::Value;

use super::{Parsed, bounds};

const REMEDY: &str = "use the file as Samovar wrote it";

/// The key by which Samovar's results are known.
pub(super) const KEY: &str = "measurements";

pub(super) fn is_own(object: &Value) -> bool {
    object.get(KEY).is_some()
}

/// Some tools write every number with a point, which a count must not have.
fn drop_empty_fractions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty_fractions),
        Value::Object(members) => members.values_mut().for_each(drop_empty_fractions),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().and_then(|it| it.to_string().parse::<u64>().ok()) {
                *value = whole.into();
            }
        }
        _ => {}
    }
}

pub(super) fn read(mut object: Value) -> Parsed<Results> {
    drop_empty_fractions(&mut object);
    match object.get("format") {
        Some(format) if format == FORMAT => {}
        Some(Value::String(_)) => return Err(format!("its numbers have become text; {REMEDY}")),
        Some(other) => {
            return Err(format!(
                "it has format {other}, and this Samovar reads {FORMAT}; use the one that wrote it"
            ));
        }
        None => return Err(format!("it does not say which format it has; {REMEDY}")),
    }
    let mut results: Results =
        serde_json::from_value(object).map_err(|error| format!("{error}; {REMEDY}"))?;
    bounds::results(&results)?;
    for measurement in &mut results.measurements {
        if !is_possible(measurement) {
            return Err(format!("{} has impossible figures; {REMEDY}", measurement.label()));
        }
        if measurement.samples.len() < MIN_RUNS {
            (measurement.low, measurement.high) = (None, None);
        }
    }
    let mut ratios =
        results.comparisons.iter().chain(results.predictions.iter().map(|it| &it.comparison));
    match ratios.find(|comparison| comparison.ratio <= 0.0) {
        Some(wrong) => Err(format!("the ratio of {} is impossible; {REMEDY}", wrong.id())),
        None => Ok(results),
    }
}

fn is_possible(measurement: &Measurement) -> bool {
    !measurement.samples.is_empty()
        && measurement.samples.iter().chain([&measurement.median]).all(|&value| value >= 0.0)
        && (0.0..=1.0).contains(&measurement.modelled_share)
        && measurement.step.as_ref().is_none_or(|step| step.requested.min(step.executed) > 0)
}
