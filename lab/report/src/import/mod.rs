//! Reads result files: Samovar's own, and any other tool's for which there is an [`Importer`].

mod bounds;
mod decode;
mod figure;
mod importer;
mod json;
mod merge;
mod numbers;
mod own;
mod row;
mod sheet;
pub mod summary;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use samovar_command::Context;

pub use self::figure::{UNNAMED_VARIANT, figures, step_figures};
use self::importer::known_files;
pub use self::importer::{Format, Importer, Known};
pub use self::row::Row;
pub use self::sheet::{Kind, Layout};
use samovar_command::{Error, Result};
use samovar_results::Measurement;
use samovar_results::{Results, text};

const LARGEST_FILE: u64 = 256 << 20;

/// The outcome of reading; an error says what is wrong, but not in which file.
pub type Parsed<T> = std::result::Result<T, String>;

/// Reads one file, or the `results.json` in a folder.
pub fn read(path: &Path, importers: &[Importer]) -> Result<Results> {
    read_all(&[path.to_owned()], importers)
}

/// Reads files into one set of results.
pub fn read_all(paths: &[PathBuf], importers: &[Importer]) -> Result<Results> {
    let read_one = |path: &PathBuf| {
        let path = if path.is_dir() { path.join("results.json") } else { path.clone() };
        match parse(&path, importers) {
            Ok(results) => Ok((path, results)),
            Err(cause) => {
                Err(Error::usage(Context::new(format!("{path:?}"), text::one_line(&cause))))
            }
        }
    };
    Ok(merge::merge(paths.iter().map(read_one).collect::<Result<_>>()?))
}

fn parse(path: &Path, importers: &[Importer]) -> Parsed<Results> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map(|_| bytes.shrink_to_fit())
        .map_err(|error| format!("{}; check the path", error.kind()))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(format!("it is larger than any result file; {}", known_files(importers)));
    }
    let text = decode::text(bytes)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let (mut layouts, mut telling_keys, mut readers) = (Vec::new(), vec![own::KEY], Vec::new());
    for importer in importers {
        match importer.format {
            Format::Sheet(layout) => layouts.push(layout),
            Format::Json { keys, read } => {
                telling_keys.extend(keys);
                readers.push(read);
            }
        }
    }
    let mut objects = json::objects(&text, &telling_keys)?;
    if objects.iter().any(own::is_own) {
        return match objects.len() {
            1 => own::read(objects.remove(0)),
            _ => Err("it holds several sets of results; put each in a file of its own".into()),
        };
    }
    let mut results = Results::new();
    for object in &objects {
        json::check_legible_keys(object)?;
        readers.iter().try_for_each(|read| read(object, &stem, &mut results))?;
    }
    if objects.is_empty() {
        sheet::read(&text, &stem, &layouts, &mut results)?;
    }
    if results.measurements.is_empty() {
        return Err(format!("it holds no figures that Samovar knows; {}", known_files(importers)));
    }
    bounds::results(&results)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mark = |figure| Measurement { imported_from: Some(name.to_string()), ..figure };
    results.measurements = figure::pool(results.measurements).into_iter().map(mark).collect();
    // They still need their comparisons; see `merge`.
    results.format = merge::FOREIGN;
    Ok(results)
}
