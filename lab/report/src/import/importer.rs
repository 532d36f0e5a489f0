//! What a suite offers so that the files of an original benchmark can be read.

use samovar_results::Results;
use serde_json::Value;

use super::{Layout, Parsed};

/// Reads one kind of file that another tool writes.
#[derive(Clone, Copy)]
pub struct Importer {
    /// How a message that lists the known files names this kind.
    pub known: Known,
    /// How the file is recognised and read.
    pub format: Format,
}

/// The name of a kind of file.
#[derive(Clone, Copy)]
pub enum Known {
    /// It is known by these words.
    As(&'static str),
    /// Its tool gives it this name, by which it is also found in a folder.
    File(&'static str),
    /// It has no fixed name, and is known as the CSV of this tool.
    CsvOf(&'static str),
}

/// The form of another tool's file.
#[derive(Clone, Copy)]
pub enum Format {
    /// The file is a table with these columns.
    Sheet(&'static Layout),
    /// The file holds JSON objects, perhaps among log lines.
    Json {
        /// An object that holds none of these keys is taken for a log line.
        keys: &'static [&'static str],
        /// Adds an object's figures, given the file's name without its extension. It is also shown
        /// other importers' objects, and must pass over them.
        read: fn(&Value, &str, &mut Results) -> Parsed<()>,
    },
}

/// Advises the user which files can be read.
pub(super) fn known_files(importers: &[Importer]) -> String {
    let (mut files, mut tools) = (vec!["Samovar's results.json".to_owned()], Vec::new());
    for importer in importers {
        match importer.known {
            Known::As(name) | Known::File(name) => files.push(name.into()),
            Known::CsvOf(tool) => tools.push(tool),
        }
    }
    files.extend((!tools.is_empty()).then(|| format!("the {} CSV", tools.join(" or "))));
    match &files[..] {
        [most @ .., last] if !most.is_empty() => format!("give {}, or {last}", most.join(", ")),
        _ => format!("give {}", files.concat()),
    }
}
