//! Reads result files: Samovar's own, and those of the benchmarks that it replaces.

mod bounds;
mod decode;
mod figure;
mod json;
mod merge;
mod mitigations;
mod numbers;
mod own;
mod row;
mod scaling;
mod sheet;
mod summary;
mod teems;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) use self::figure::UNNAMED_VARIANT;
use self::sheet::Layout;
use crate::results::Measurement;
use crate::{Error, Result, Results, text};

const LARGEST_FILE: u64 = 256 << 20;
const LAYOUTS: [&Layout; 3] = [&scaling::LAYOUT, &mitigations::LAYOUT, &teems::LAYOUT];
const KNOWN_FILES: &str = "give Samovar's results.json, a Teaclave-style summary, \
    benchmark_results.json, scaling_results.csv, or the mitigation or TEEMS CSV";

/// The outcome of reading; an error says what is wrong, but not in which file.
type Parsed<T> = std::result::Result<T, String>;

/// Reads one file, or the `results.json` in a folder.
pub fn read(path: &Path) -> Result<Results> {
    read_all(&[path.to_owned()])
}

/// Reads files into one set of results.
pub(crate) fn read_all(paths: &[PathBuf]) -> Result<Results> {
    let read_one = |path: &PathBuf| {
        let path = if path.is_dir() { path.join("results.json") } else { path.clone() };
        match parse(&path) {
            Ok(results) => Ok((path, results)),
            Err(cause) => Err(Error::usage(text::one_line(&format!("{path:?}: {cause}")))),
        }
    };
    Ok(merge::merge(paths.iter().map(read_one).collect::<Result<_>>()?))
}

fn parse(path: &Path) -> Parsed<Results> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("{}; check the path", error.kind()))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(format!("it is larger than any result file; {KNOWN_FILES}"));
    }
    let text = decode::text(&bytes)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut objects = json::objects(&text)?;
    if objects.iter().any(own::is_own) {
        return match objects.len() {
            1 => own::read(objects.remove(0)),
            _ => Err("it holds several sets of results; put each in a file of its own".into()),
        };
    }
    let mut results = Results::new();
    for object in &objects {
        summary::read(object, &stem, &mut results)?;
    }
    if objects.is_empty() {
        sheet::read(&text, &stem, &LAYOUTS, &mut results)?;
    }
    if results.measurements.is_empty() {
        return Err(format!("it holds no figures that Samovar knows; {KNOWN_FILES}"));
    }
    bounds::results(&results)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mark = |figure| Measurement { imported_from: Some(name.to_string()), ..figure };
    results.measurements = figure::pool(results.measurements).into_iter().map(mark).collect();
    // They still need their comparisons; see `merge`.
    results.format = merge::FOREIGN;
    Ok(results)
}
