//! Writes results in every form.

mod csv;
mod markdown;
mod matrix;
mod method;
mod ratios;
mod tables;
mod terminal;
mod tracker;
mod transfer;

pub(crate) use markdown::table as markdown_table;
pub(crate) use matrix::{matrices, place};
pub(crate) use method::{caveats, glossary, provenance, terms};
pub(crate) use ratios::verdict;
pub(crate) use tables::{SuiteTable, suite_tables};
pub use transfer::with_transfer;

use crate::html;
use crate::summary::Sentence;
use samovar_command::tell;
use samovar_command::{Error, Output, Result, print};
use samovar_results::{Results, text};

/// Prints the results and writes their files, the raw samples first.
pub fn publish(results: &Results, output: &Output) -> Result<()> {
    let written = write_files(results, output);
    print(terminal::summary(results));
    written.map(|()| conclude(results, output))
}

/// Tells the user what to doubt, and where the report is.
pub fn conclude(results: &Results, output: &Output) {
    for warning in &results.warnings {
        tell(text::paragraph("warning: ", &Sentence::marked(warning).to_string()));
    }
    tell(format!("Report: {}", output.path().join("report.html").display()));
}

/// Writes the results, the exports and the report into the folder.
pub fn write_files(results: &Results, output: &Output) -> Result<()> {
    output.write("results.json", json(results)?)?;
    output.write("results.csv", csv::table(results).map_err(Error::failed)?)?;
    output.write("results.md", markdown::document(results))?;
    for (name, entries) in tracker::files(results) {
        output.write(name, json(&entries)?)?;
    }
    html::write(results, output)
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value).map_err(Error::failed)? + "\n")
}
