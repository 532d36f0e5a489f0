//! What every reader of a spreadsheet's CSV needs: its cells, and numbers in any locale.

/// What may stand between cells.
pub const DELIMITERS: [u8; 4] = *b",;\t|";

/// Marks that only ever group digits.
const GROUPING: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// The cells of a line, with their spaces. An empty line has none.
pub fn split(line: &str, delimiter: u8) -> Vec<String> {
    let line = line.trim_end_matches(['\r', '\n']);
    // Setting up a reader takes far longer than reading a line.
    if !line.is_empty() && !line.contains(['"', '\r', '\n', '\u{feff}']) {
        return line.split(char::from(delimiter)).map(String::from).collect();
    }
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).buffer_capacity(256);
    let record = reader.from_reader(line.as_bytes()).into_records().next().and_then(Result::ok);
    record.iter().flatten().map(String::from).collect()
}

/// Text that a spreadsheet will not run as a formula.
pub fn inert(text: &str) -> String {
    let text = crate::text::one_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// The comma for the point, and the point for the comma.
pub fn other_mark(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// Reads a finite number whose decimal mark is `decimal`. The other mark must group digits in threes.
pub fn number(cell: &str, decimal: char) -> Option<f64> {
    let finite = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
    if let Some(plain) = Some(cell).filter(|_| decimal == '.').and_then(finite) {
        return Some(plain);
    }
    let (sign, size) = match cell.strip_prefix(['-', '−']) {
        Some(size) => ("-", size),
        None => ("+", cell.strip_prefix('+').unwrap_or(cell)),
    };
    let (integer, fraction) = size.split_once(decimal).unwrap_or((size, ""));
    let groups = integer.split(|mark| mark == other_mark(decimal) || GROUPING.contains(&mark));
    let mut digits = String::new();
    for (index, group) in groups.enumerate() {
        let is_led = index > 1 || (2..=4).contains(&digits.len()) && !digits[1..].starts_with('0');
        let is_triple = group.len() == 3 && group.bytes().all(|at| at.is_ascii_digit());
        if index > 0 && !(is_led && is_triple) {
            return None;
        }
        digits.extend([if index == 0 { sign } else { "" }, group]);
    }
    digits.extend([if fraction.is_empty() { "" } else { "." }, fraction]);
    finite(&digits)
}
