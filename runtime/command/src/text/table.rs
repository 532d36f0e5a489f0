//! A table of text, for a terminal or for Markdown.

use super::one_line;

/// Rows of text under headings. Columns of numbers are aligned to the right, and it prints in at
/// most [`TERMINAL_WIDTH`](super::TERMINAL_WIDTH) columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// The headings.
    pub columns: Vec<String>,
    /// The cells, with one for each heading in every row.
    pub rows: Vec<Vec<String>>,
}

fn cells(cells: impl IntoIterator<Item: ToString>) -> Vec<String> {
    cells.into_iter().map(|cell| one_line(&cell.to_string())).collect()
}

impl Table {
    /// A table with these headings.
    pub fn new(columns: impl IntoIterator<Item: ToString>) -> Self {
        Self { columns: cells(columns), rows: Vec::new() }
    }

    /// Adds a row, cut or padded to the number of headings.
    pub fn row(&mut self, row: impl IntoIterator<Item: ToString>) {
        let mut row = cells(row);
        row.resize(self.columns.len(), String::new());
        self.rows.push(row);
    }

    /// Drops the columns that hold nothing.
    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_empty()) {
                for row in self.rows.iter_mut().chain([&mut self.columns]) {
                    row.remove(column);
                }
            }
        }
        self
    }

    /// Whether a column holds only numbers, and so is aligned to the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        let numeric = |cell: &str| {
            let digits = cell.trim_start_matches(['+', '-', '±']);
            digits.starts_with(|first: char| first.is_ascii_digit())
                || ["", "no interval"].contains(&cell)
        };
        column > 0 && self.rows.iter().all(|row| numeric(&row[column]))
    }
}
