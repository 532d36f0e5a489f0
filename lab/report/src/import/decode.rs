//! Checks that a result file is text, and evens out its line ends.

use samovar_command::decoding::{self, Illegible};

use super::Parsed;

/// The text, with every line ended by LF.
pub(super) fn text(bytes: &[u8]) -> Parsed<String> {
    decoding::check_not_packed(bytes).map_err(|packed| packed.to_string())?;
    let text = decoding::whole(bytes);
    let text = text.trim_end_matches(['\0', '\x1a']);
    // A log may hold a stray NUL. A program, or UTF-16 with no byte-order mark, is full of them.
    if text.matches('\0').count() * 20 > text.len() {
        return Err(format!("{Illegible}, or give a JSON or CSV file of results"));
    }
    if text.trim().is_empty() {
        return Err("it is empty; check that the benchmark finished".into());
    }
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.replace('\u{feff}', ""))
}
