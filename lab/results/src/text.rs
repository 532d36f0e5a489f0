//! The words for a case's parameters, beside those that every command has.

pub use samovar_command::text::*;
use serde_json::Value;

use crate::Params;

/// A parameter's value, without the quotes of JSON.
pub fn value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(members) => params(&members.clone().into_iter().collect()),
        other => other.to_string(),
    }
}

/// `records=1024, threads=2`.
pub fn params(params: &Params) -> String {
    let pairs: Vec<_> = params.iter().map(|(name, set)| format!("{name}={}", value(set))).collect();
    pairs.join(", ")
}
