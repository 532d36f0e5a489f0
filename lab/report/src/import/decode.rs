//! Checks that a result file is text, and evens out its line ends.

use std::io::{Cursor, Read};

use samovar_command::decoding::{self, Illegible};

use super::{LARGEST_FILE as LONGEST_TEXT, Parsed};

/// The text, with every line ended by LF.
pub(super) fn text(bytes: Vec<u8>) -> Parsed<String> {
    decoding::check_not_packed(&bytes).map_err(|packed| packed.to_string())?;
    let unreadable = || format!("{Illegible}, or give a JSON or CSV file of results");
    // A byte that is not text takes three once decoded, so the decoding stops where it must.
    let mut text = String::with_capacity(bytes.len() + 1);
    let read =
        decoding::reader(Cursor::new(bytes)).take(LONGEST_TEXT + 1).read_to_string(&mut text);
    if read.is_err() || text.len() as u64 > LONGEST_TEXT {
        return Err(unreadable());
    }
    text.truncate(text.trim_end_matches(['\0', '\x1a']).len());
    // A log may hold a stray NUL. A program, or UTF-16 with no byte-order mark, is full of them.
    if text.matches('\0').count() * 20 > text.len() {
        return Err(unreadable());
    }
    if text.trim().is_empty() {
        return Err("it is empty; check that the benchmark finished".into());
    }
    for (odd, even) in [("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n"), ("\u{feff}", "")] {
        if text.contains(odd) {
            text = text.replace(odd, even);
        }
    }
    Ok(text)
}
