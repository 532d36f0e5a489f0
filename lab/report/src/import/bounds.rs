//! How much a result file may hold. Each is checked before the work that would grow with it.

use samovar_command::cells::DELIMITERS;
use samovar_results::Results;

use super::Parsed;

/// Of lines in a sheet, and of figures or anything else in a list. A report takes their square.
const MOST_ENTRIES: usize = 20_000;
const MOST_CELLS: usize = 4_000_000;

/// Every row of a table is padded to the longest.
const LONGEST_NAME: usize = 4096;

/// As many samples as fit the largest file, in the way that Samovar writes them.
const MOST_VALUES: usize = 10_000_000;
const MOST_CONTAINERS: usize = 500_000;

fn at_most(most: usize, what: &str, count: usize) -> Parsed<()> {
    match count <= most {
        true => Ok(()),
        false => Err(format!("it has over {most} {what}; split it, and report each part alone")),
    }
}

/// Every line counts as wide as the widest, since each is searched by the headings.
pub(super) fn sheet(text: &str) -> Parsed<()> {
    let lines = text.lines().count();
    at_most(MOST_ENTRIES, "lines", lines)?;
    let cells = |line: &str| line.bytes().filter(|it| DELIMITERS.contains(it)).count();
    at_most(MOST_CELLS, "cells", lines * text.lines().map(cells).max().unwrap_or(0))
}

/// All the JSON of one file. Parsed, it can take a hundred times the room of its text.
#[derive(Default)]
pub(super) struct Json {
    values: usize,
    containers: usize,
}

impl Json {
    pub(super) fn admit(&mut self, object: &str) -> Parsed<()> {
        self.values += object.bytes().filter(|it| *it == b',').count();
        self.containers += object.bytes().filter(|it| matches!(it, b'{' | b'[')).count();
        at_most(MOST_VALUES, "values", self.values)?;
        at_most(MOST_CONTAINERS, "objects and lists", self.containers)
    }
}

pub(super) fn lists(results: &Results) -> Parsed<()> {
    let lists = [
        ("figures", results.measurements.len()),
        ("comparisons", results.comparisons.len() + results.predictions.len()),
        ("distributions", results.distributions.len()),
        ("published figures", results.published.len()),
        ("remarks", results.notes.len() + results.warnings.len() + results.skipped.len()),
    ];
    lists.into_iter().try_for_each(|(what, count)| at_most(MOST_ENTRIES, what, count))
}

pub(super) fn name(name: &str) -> Parsed<()> {
    match name.len() <= LONGEST_NAME {
        true => Ok(()),
        false => Err(format!("it has a name of over {LONGEST_NAME} bytes; shorten it")),
    }
}

/// The lists, and the names of the figures.
pub(super) fn results(results: &Results) -> Parsed<()> {
    lists(results)?;
    results.measurements.iter().try_for_each(|it| name(&(it.label() + &it.metric + &it.unit)))
}
