//! The words for a case's parameters, beside those that every command has.

pub use samovar_command::text::*;
use serde_json::Value;

use crate::Params;

/// A parameter's value, without the quotes of JSON.
pub fn value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(members) => params(&members.clone().into_iter().collect()),
        Value::Array(items) => items.iter().map(self::value).collect::<Vec<_>>().join(", "),
        // Six digits tell any two settings apart, and hide the rounding of the last.
        Value::Number(number) if number.is_f64() => {
            let rounded = number.as_f64().and_then(|it| format!("{it:.5e}").parse::<f64>().ok());
            rounded.unwrap_or_default().to_string()
        }
        other => other.to_string(),
    }
}

/// `records=1024, threads=2`.
pub fn params(params: &Params) -> String {
    let pairs: Vec<_> = params.iter().map(|(name, set)| format!("{name}={}", value(set))).collect();
    pairs.join(", ")
}
