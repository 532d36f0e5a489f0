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

/// Reads one file or folder.
pub fn read(path: &Path, importers: &[Importer]) -> Result<Results> {
    read_all(&[path.to_owned()], importers)
}

/// Reads files and folders into one set of results, in which no ratio spans two of them.
pub fn read_all(paths: &[PathBuf], importers: &[Importer]) -> Result<Results> {
    sources(paths, importers).map(merge::merge)
}

/// The same, but takes other tools' files for parts of one run, and so compares their figures.
pub fn read_as_one_run(paths: &[PathBuf], importers: &[Importer]) -> Result<Results> {
    Ok(merge::merge(merge::join_foreign(sources(paths, importers)?, "imported".into())))
}

fn sources(paths: &[PathBuf], importers: &[Importer]) -> Result<Vec<merge::Source>> {
    let refused = |path: &Path, cause: &str| {
        Error::usage(Context::new(format!("{path:?}"), text::one_line(cause)))
    };
    let read_file = |path: PathBuf| match parse(&path, importers) {
        Ok(results) => Ok((path, results)),
        Err(cause) => Err(refused(&path, &cause)),
    };
    let mut sources = Vec::new();
    for path in paths {
        if !path.is_dir() {
            sources.push(read_file(path.clone())?);
            continue;
        }
        let files = files_in(path, importers).map_err(|cause| refused(path, &cause))?;
        let files = files.into_iter().map(read_file).collect::<Result<_>>()?;
        sources.extend(merge::join_foreign(files, path.clone()));
    }
    Ok(sources)
}

/// A folder's `results.json`, or else the files that another tool has written into it.
fn files_in(folder: &Path, importers: &[Importer]) -> Parsed<Vec<PathBuf>> {
    let mut names = vec!["results.json"];
    if !folder.join(names[0]).exists() {
        let named =
            |it: &Importer| if let Known::File(name) = it.known { Some(name) } else { None };
        names.extend(importers.iter().filter_map(named));
    }
    let files: Vec<_> = names.iter().map(|it| folder.join(it)).filter(|it| it.exists()).collect();
    match files.is_empty() {
        true => Err(format!(
            "it holds no {}; give the folder of one run, or a file",
            names.join(" or ")
        )),
        false => Ok(files),
    }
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
    // Samovar writes the originals' files too, and some have no place for a modelled share.
    if results.measurements.iter().any(|it| it.variant == "sim") {
        results
            .notes
            .push("sim: simulated, not hardware. Part of its time may be modelled.".into());
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mark = |figure| Measurement { imported_from: Some(name.to_string()), ..figure };
    results.measurements = figure::pool(results.measurements).into_iter().map(mark).collect();
    // They still need their comparisons; see `merge`.
    results.format = merge::FOREIGN;
    Ok(results)
}
