//! Finds a table's row of headings, below any titles, and its delimiter with it.

use std::io;

use crate::cells::{self, DELIMITERS};
use crate::decoding::legible;

const LONGEST_TITLES: usize = 4096;

/// A file with one column has no delimiter. No number holds this one.
const NO_DELIMITER: u8 = 0x1f;

/// The row of headings that [`find`] chose.
#[derive(Debug)]
pub struct Header {
    /// The byte between the table's cells.
    pub delimiter: u8,
    /// The headings, each made [`bare`], up to the last one that is not empty.
    pub cells: Vec<String>,
    /// The number of the line on which the row ends, counted from 1.
    pub line: usize,
    /// The lines below the row that the search has consumed.
    pub below: String,
}

/// Why [`find`] found no header.
#[derive(Debug)]
pub enum NoHeader {
    /// A line could not be read.
    Unreadable(io::Error),
    /// No row was accepted. These are the words of the widest row that could be headings.
    Absent(Vec<String>),
}

/// Removes the spaces, byte-order marks and quotes around a cell.
pub fn bare(cell: &str) -> &str {
    cell.trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}' || it == '"')
}

/// Finds the widest row that `is_header` accepts, since a title may look like a header too.
///
/// Once there is a candidate, `is_settled` is asked whether the search may end: first with no
/// cells, and then with those of each line below it. `lines` keep their line ends.
pub fn find(
    lines: impl IntoIterator<Item = io::Result<String>>,
    is_header: impl Fn(&[String]) -> bool,
    is_settled: impl Fn(&Header, &[String]) -> bool,
) -> Result<Header, NoHeader> {
    let (mut found, mut widest) = (None::<Header>, Vec::new());
    let mut wrapped = Wrapped::default();
    for (number, line) in (1..).zip(lines) {
        let line = line.map_err(NoHeader::Unreadable)?;
        let whole = wrapped.join(&line).and_then(|lines| in_line(&lines, number, &is_header));
        if whole.is_some() {
            found.take_if(|part| number - part.line < wrapped.lines);
        }
        match (whole.or_else(|| in_line(&line, number, &is_header)), &mut found) {
            (header, Some(known))
                if header.as_ref().is_none_or(|it| it.cells.len() <= known.cells.len()) =>
            {
                known.below.push_str(&line);
                let cells = split(&line, known.delimiter);
                if is_settled(known, &cells) || known.below.len() > LONGEST_TITLES {
                    break;
                }
            }
            (Some(header), _) if is_settled(&header, &[]) => return Ok(header),
            (Some(header), _) => found = Some(header),
            (None, _) => {
                for mut cells in DELIMITERS.map(|delimiter| split(&line, delimiter)) {
                    cells.retain(|it| it.contains(char::is_alphabetic) || legible(it).is_err());
                    widest = if cells.len() > widest.len() { cells } else { widest };
                }
            }
        }
    }
    found.ok_or(NoHeader::Absent(widest))
}

/// Splits a line by the delimiter that gives it the most cells, of those that make it a header.
fn in_line(text: &str, line: usize, is_header: impl Fn(&[String]) -> bool) -> Option<Header> {
    let splits = DELIMITERS.into_iter().rev().chain([NO_DELIMITER]).map(|it| (it, split(text, it)));
    let (delimiter, mut cells) =
        splits.filter(|(_, cells)| is_header(cells)).max_by_key(|(_, cells)| cells.len())?;
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
    Some(Header { delimiter, cells, line, below: String::new() })
}

fn split(line: &str, delimiter: u8) -> Vec<String> {
    cells::split(line, delimiter).iter().map(|cell| bare(cell).into()).collect()
}

/// The lines since a quote was opened, as a heading may be wrapped within its cell.
#[derive(Default)]
struct Wrapped {
    text: String,
    lines: usize,
}

impl Wrapped {
    /// Returns all of the lines, if `line` closes the quote.
    fn join(&mut self, line: &str) -> Option<String> {
        let is_odd = line.matches('"').count() % 2 == 1;
        if self.text.is_empty() || self.text.len() > LONGEST_TITLES {
            *self = Self { text: if is_odd { line.into() } else { String::new() }, lines: 1 };
            return None;
        }
        self.text.push_str(line);
        self.lines += 1;
        is_odd.then(|| std::mem::take(&mut self.text))
    }
}
