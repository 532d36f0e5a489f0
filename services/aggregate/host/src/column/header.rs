//! Finds the wanted columns among a table's headings.

use std::cell::{Cell, OnceCell};
use std::io::{BufRead, BufReader};

use samovar_command::cells::number;
use samovar_command::decoding::legible;
use samovar_command::header::{self, NoHeader};
use samovar_command::{Cause, Context};

use super::Columns;
use super::text::Text;
use super::words::truth;

/// Headings further down than this are not looked for.
const MOST_TITLE_LINES: usize = 1000;
const MOST_HEADINGS_SHOWN: usize = 12;

pub struct Header {
    pub delimiter: u8,
    /// The place of each wanted column.
    pub places: Vec<usize>,
    pub cells: Vec<String>,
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
fn no_such_column(names: &[&str], words: &[String]) -> Cause {
    let absent = names.iter().find(|name| !words.iter().any(|cell| is_heading(cell, name)));
    let Some(name) = absent.or(names.first()) else {
        return "it has no headings; put them above the rows".into();
    };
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
    /// Finds the widest line above the first row of data that has all of `columns`. Also returns its
    /// number, and the lines below it that have been read.
    pub fn find(
        text: &mut BufReader<Text>,
        columns: &Columns,
    ) -> Result<(Self, u64, Vec<u8>), Cause> {
        let (names, has_values) = (&columns.names()[..], columns.value.is_some());
        let (lines_read, first_candidate) = (Cell::new(0), OnceCell::new());
        let lines = std::iter::from_fn(|| {
            let mut line = String::new();
            lines_read.update(|it| it + 1);
            text.get_mut().begin_row();
            text.read_line(&mut line).map(|len| (len > 0).then_some(line)).transpose()
        });
        let is_number =
            |cell: &String| number(cell, '.').or(number(cell, ',')).or(truth(cell)).is_some();
        let is_candidate = |cells: &[String]| match names {
            [] => {
                cells.iter().any(|it| !it.is_empty() && !it.starts_with("# "))
                    && !cells.iter().any(is_number)
            }
            _ => names.iter().all(|name| cells.iter().any(|cell| is_heading(cell, name))),
        };
        let found = header::find(
            lines.take(MOST_TITLE_LINES),
            |cells| {
                is_candidate(cells)
                    .then(|| first_candidate.get_or_init(|| lines_read.get()))
                    .is_some()
            },
            |header, row| match names.last().filter(|_| has_values) {
                Some(name) => row.get(places(&header.cells, name)[0]).is_some_and(is_number),
                None => row.len() == header.cells.len() && row.iter().any(is_number),
            },
        );
        let header::Header { delimiter, cells, line, below } = found.map_err(|why| match why {
            NoHeader::Unreadable(cause) => cause.into(),
            NoHeader::Absent(words) => no_such_column(names, &words),
        })?;
        let begins = line.saturating_sub(cells.iter().map(|it| it.matches('\n').count()).sum());
        if let Some(first) =
            first_candidate.get().filter(|it| columns.is_about_people && **it < begins)
        {
            return Err(format!("lines {first} and {begins} could both be the headings; delete any title above them, and quote cells that hold , ; or |").into());
        }
        let place = |name: &&str| -> Result<usize, Cause> {
            let places = places(&cells, name);
            for &place in &places {
                legible(&cells[place]).map_err(|why| Context::new(format!("line {line}"), why))?;
            }
            match places[..] {
                [only] => Ok(only),
                _ => {
                    Err(format!("line {line}: two columns are called {name:?}; rename one").into())
                }
            }
        };
        let places = names.iter().map(place).collect::<Result<_, _>>()?;
        Ok((Self { delimiter, places, cells }, line as u64, below.into_bytes()))
    }
}
