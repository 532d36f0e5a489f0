//! From bytes to text, whichever program saved them.

use super::Parsed;

/// The text, with every line ended by LF.
pub(super) fn text(bytes: &[u8]) -> Parsed<String> {
    let (text, _, _) = crate::cells::encoding(bytes)?.decode(bytes);
    let text = text.trim_end_matches(['\0', '\x1a']);
    // A log may hold a stray NUL. A program or an image is full of them.
    if text.matches('\0').count() * 20 > text.len() {
        return Err("it is not text; give a JSON or CSV file of results".into());
    }
    if text.trim().is_empty() {
        return Err("it is empty; check that the benchmark finished".into());
    }
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.replace(['\u{feff}', '\0'], ""))
}
