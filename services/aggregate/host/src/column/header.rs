//! Finds the row of headings, below any titles, and the delimiter with it.

use std::io::{BufRead, BufReader};

use samovar_command::cells::{DELIMITERS, number};

use super::text::Text;

/// Headings further down than this are not looked for.
const MOST_TITLE_LINES: u64 = 1000;
const LONGEST_TITLES: usize = 4096;
const MOST_HEADINGS_SHOWN: usize = 12;

/// A file with one column has no delimiter. No number holds this one.
const NO_DELIMITER: u8 = 0x1f;

pub struct Header {
    pub delimiter: u8,
    /// The wanted column's place.
    pub index: usize,
    pub width: usize,
}

/// A cell without the spaces, byte-order marks and quotes around it.
pub fn bare(cell: &str) -> &str {
    cell.trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}' || it == '"')
}

/// Its letters and digits, in lower case.
fn plain(heading: &str) -> String {
    heading.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "")
}

pub fn is_heading(cell: &str, name: &str) -> bool {
    cell == name || !plain(name).is_empty() && plain(cell) == plain(name)
}

fn split(line: &[u8], delimiter: u8) -> Vec<String> {
    let cells = samovar_command::cells::split(&String::from_utf8_lossy(line), delimiter);
    cells.iter().map(|cell| bare(cell).into()).collect()
}

/// The lines since a quote was opened, as a heading may be wrapped within its cell.
#[derive(Default)]
struct Wrapped {
    text: Vec<u8>,
    lines: u64,
}

impl Wrapped {
    /// All of them, if `line` closes the quote.
    fn join(&mut self, line: &[u8]) -> Option<Vec<u8>> {
        let is_odd = memchr::memchr_iter(b'"', line).count() % 2 == 1;
        if self.text.is_empty() || self.text.len() > LONGEST_TITLES {
            *self = Self { text: if is_odd { line.into() } else { Vec::new() }, lines: 1 };
            return None;
        }
        self.text.extend(line);
        self.lines += 1;
        is_odd.then(|| std::mem::take(&mut self.text))
    }
}

/// The error for a file in which `words` is the widest row that could be headings.
fn no_such_column(name: &str, words: &[String]) -> String {
    if words.iter().any(|cell| cell.contains('\0')) {
        return "it is not text; give a CSV file".into();
    }
    let shorten = |cell: &String| format!("{:?}", cell.chars().take(40).collect::<String>());
    let shown: Vec<_> = words.iter().take(MOST_HEADINGS_SHOWN).map(shorten).collect();
    match shown.is_empty() {
        true => {
            format!("it has no column {name:?}, and no headings; put that one above the values")
        }
        false => format!("it has no column {name:?}; choose from {}", shown.join(", ")),
    }
}

impl Header {
    /// The widest line above the first value that has a cell `name`, as a title may have one too.
    /// Also returns its number, and the lines below it that have been read.
    pub fn find(text: &mut BufReader<Text>, name: &str) -> Result<(Self, u64, Vec<u8>), String> {
        let (mut found, mut widest) = (None::<(Self, u64, Vec<u8>)>, Vec::new());
        let mut wrapped = Wrapped::default();
        for number in 1..=MOST_TITLE_LINES {
            let mut line = Vec::new();
            text.get_mut().begin_row();
            if text.read_until(b'\n', &mut line).map_err(|cause| cause.to_string())? == 0 {
                break;
            }
            let whole = wrapped.join(&line).and_then(|lines| Self::in_line(&lines, name));
            if whole.is_some() {
                found.take_if(|(_, at, _)| number - *at < wrapped.lines);
            }
            let header = whole.or_else(|| Self::in_line(&line, name)).transpose();
            match (header.map_err(|why| format!("line {number}: {why}"))?, &mut found) {
                (header, Some((known, _, below)))
                    if header.as_ref().is_none_or(|it| it.width <= known.width) =>
                {
                    below.extend(&line);
                    if known.is_above_a_value(&line) || below.len() > LONGEST_TITLES {
                        break;
                    }
                }
                (Some(header), _) => found = Some((header, number, Vec::new())),
                (None, _) => {
                    for mut cells in DELIMITERS.map(|delimiter| split(&line, delimiter)) {
                        cells.retain(|cell| cell.contains(char::is_alphabetic));
                        widest = if cells.len() > widest.len() { cells } else { widest };
                    }
                }
            }
        }
        found.ok_or_else(|| no_such_column(name, &widest))
    }

    fn is_above_a_value(&self, line: &[u8]) -> bool {
        let is_number = |cell: &String| number(cell, '.').or(number(cell, ',')).is_some();
        split(line, self.delimiter).get(self.index).is_some_and(is_number)
    }

    /// By the delimiter that gives the line most cells, one of which is `name`.
    fn in_line(line: &[u8], name: &str) -> Option<Result<Self, String>> {
        let splits =
            DELIMITERS.into_iter().rev().chain([NO_DELIMITER]).map(|it| (it, split(line, it)));
        let splits = splits.filter(|(_, cells)| cells.iter().any(|cell| is_heading(cell, name)));
        let (delimiter, cells) = splits.max_by_key(|(_, cells)| cells.len())?;
        let likeness = |cell: &String| {
            (cell == name, cell.to_lowercase() == name.to_lowercase(), is_heading(cell, name))
        };
        let best = cells.iter().map(likeness).max()?;
        let mut places = (0..cells.len()).filter(|&index| likeness(&cells[index]) == best);
        let index = places.next()?;
        let width = cells.iter().rposition(|cell| !cell.is_empty())? + 1;
        Some(match places.next() {
            None => Ok(Self { delimiter, index, width }),
            Some(_) => Err(format!("two columns are called {name:?}; rename one")),
        })
    }
}
