//! Reads the summary that the original Teaclave benchmark prints.

use samovar_lab::Results;
use samovar_lab::import::{Format, Importer, Known, Parsed, summary};
use serde_json::Value;

/// The readers of the original Teaclave benchmark's files.
pub const IMPORTERS: &[Importer] = &[Importer {
    known: Known::As("a Teaclave-style summary"),
    format: Format::Json { keys: summary::KEYS, read },
}];

/// A summary that does not name its execution mode is named after its file.
fn read(object: &Value, file_stem: &str, results: &mut Results) -> Parsed<()> {
    if summary::KEYS.iter().all(|key| object.get(key).is_none()) || summary::is_of_a_server(object)
    {
        return Ok(());
    }
    let variant = summary::name(&object["settings"]["executionMode"])?.unwrap_or(file_stem);
    summary::read(object, "aggregate", variant, results)
}

#[cfg(test)]
mod tests;
