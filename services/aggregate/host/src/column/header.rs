//! Finds the wanted column among a table's headings.

use std::io::{BufRead, BufReader};

use samovar_command::cells::number;
use samovar_command::decoding::legible;
use samovar_command::header::{self, NoHeader};
use samovar_command::{Cause, Context};

use super::text::Text;

/// Headings further down than this are not looked for.
const MOST_TITLE_LINES: usize = 1000;
const MOST_HEADINGS_SHOWN: usize = 12;

pub struct Header {
    pub delimiter: u8,
    /// The wanted column's place.
    pub index: usize,
    pub width: usize,
}

/// Its letters and digits, in lower case.
fn plain(heading: &str) -> String {
    heading.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "")
}

pub fn is_heading(cell: &str, name: &str) -> bool {
    cell == name || !plain(name).is_empty() && plain(cell) == plain(name)
}

/// Returns the places of the headings that are most like `name`.
fn places(cells: &[String], name: &str) -> Vec<usize> {
    let likeness = |cell: &String| {
        (cell == name, cell.to_lowercase() == name.to_lowercase(), is_heading(cell, name))
    };
    let best = cells.iter().map(likeness).max();
    (0..cells.len()).filter(|&index| Some(likeness(&cells[index])) == best).collect()
}

/// Makes the error for a file in which `words` is the widest row that could be headings.
fn no_such_column(name: &str, words: &[String]) -> Cause {
    if let Err(why) = legible(&words.concat()) {
        return Context::new(format!("it has no column {name:?}"), why).into();
    }
    let shorten = |cell: &String| format!("{:?}", cell.chars().take(40).collect::<String>());
    let shown: Vec<_> = words.iter().take(MOST_HEADINGS_SHOWN).map(shorten).collect();
    Cause::from(match shown.is_empty() {
        true => {
            format!("it has no column {name:?}, and no headings; put that one above the values")
        }
        false => format!("it has no column {name:?}; choose from {}", shown.join(", ")),
    })
}

impl Header {
    /// Finds the widest line above the first value that has a cell `name`. Also returns its number,
    /// and the lines below it that have been read.
    pub fn find(text: &mut BufReader<Text>, name: &str) -> Result<(Self, u64, Vec<u8>), Cause> {
        let lines = std::iter::from_fn(|| {
            let mut line = String::new();
            text.get_mut().begin_row();
            text.read_line(&mut line).map(|len| (len > 0).then_some(line)).transpose()
        });
        let is_number = |cell: &String| number(cell, '.').or(number(cell, ',')).is_some();
        let found = header::find(
            lines.take(MOST_TITLE_LINES),
            |cells| cells.iter().any(|cell| is_heading(cell, name)),
            |header, row| row.get(places(&header.cells, name)[0]).is_some_and(is_number),
        );
        let header::Header { delimiter, cells, line, below } = found.map_err(|why| match why {
            NoHeader::Unreadable(cause) => cause.into(),
            NoHeader::Absent(words) => no_such_column(name, &words),
        })?;
        let places = places(&cells, name);
        for &place in &places {
            legible(&cells[place]).map_err(|why| Context::new(format!("line {line}"), why))?;
        }
        let [index] = places[..] else {
            return Err(format!("line {line}: two columns are called {name:?}; rename one").into());
        };
        Ok((Self { delimiter, index, width: cells.len() }, line as u64, below.into_bytes()))
    }
}
