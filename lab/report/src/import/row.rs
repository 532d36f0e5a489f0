//! The cells of a CSV row, by the names of their columns.

use samovar_command::decoding::legible;

use super::Parsed;
use super::numbers::{self, Unreadable};

/// One row of data.
pub struct Row<'a> {
    pub(super) cells: &'a [String],
    pub(super) header: &'a [String],
    pub(super) decimal: Option<char>,
}

/// A heading without its case, spaces and punctuation.
pub(super) fn plain(heading: &str) -> String {
    heading.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

impl<'a> Row<'a> {
    /// A cell; empty if the row or the file lacks it.
    pub fn cell(&self, column: &str) -> &'a str {
        let column = plain(column);
        let index = self.header.iter().position(|heading| *heading == column);
        index.and_then(|index| self.cells.get(index)).map_or("", String::as_str)
    }

    /// Returns a cell that must be filled in and legible.
    pub fn text(&self, column: &str) -> Parsed<&'a str> {
        let cell = legible(self.cell(column)).map_err(|why| format!("{column}: {why}"))?;
        let cell = Some(cell).filter(|cell| !cell.is_empty());
        cell.ok_or_else(|| match self.header.contains(&plain(column)) {
            true => format!("{column} is missing; fill it in or delete the row"),
            false => format!("the file has no column {column}; add it"),
        })
    }

    /// Reads a number that is 0 or more.
    pub fn number(&self, column: &str) -> Parsed<f64> {
        let cell = self.text(column)?;
        numbers::parse(cell, self.decimal).map_err(|why| match why {
            Unreadable::NotANumber => {
                format!("{column} is {cell:?}; it must be a number, 0 or more")
            }
            Unreadable::Ambiguous => format!(
                "{column} is {cell:?}, whose mark may be a decimal or a thousands mark; \
                 save the file with decimal points and no thousands marks"
            ),
        })
    }

    /// A number that may be left out.
    pub fn optional(&self, column: &str) -> Parsed<Option<f64>> {
        if self.cell(column).is_empty() { Ok(None) } else { self.number(column).map(Some) }
    }

    /// Reads a number above 0.
    pub fn positive(&self, column: &str) -> Parsed<f64> {
        let number = Some(self.number(column)?).filter(|&number| number > 0.0);
        number.ok_or_else(|| format!("{column} is 0, so that run failed; delete the row"))
    }

    /// Reads a whole number above 0.
    pub fn count(&self, column: &str) -> Parsed<usize> {
        numbers::whole(self.number(column)?).ok_or_else(|| {
            format!("{column} is {:?}; it must be a whole number above 0", self.cell(column))
        })
    }
}
