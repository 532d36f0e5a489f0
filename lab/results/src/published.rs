//! Figures from other hardware.

use serde::{Deserialize, Serialize};

/// A published table. It is context for a report and never one side of a ratio.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Published {
    /// The suite that it belongs with. The lab fills this in.
    pub suite: String,
    /// What the figures are, with their unit.
    pub title: String,
    /// Who published them.
    pub source: String,
    /// What they ran on.
    pub hardware: String,
    /// The column headings.
    pub columns: Vec<String>,
    /// The rows, each starting with its heading.
    pub rows: Vec<Vec<String>>,
    /// What to bear in mind, if anything.
    pub caveat: String,
}

impl Published {
    /// A table with no rows yet.
    pub fn new(title: &str, source: &str, hardware: &str) -> Self {
        let (title, source, hardware) = (title.into(), source.into(), hardware.into());
        Self { title, source, hardware, ..Self::default() }
    }

    /// Sets the column headings, that of the row headings first.
    pub fn columns(self, columns: impl IntoIterator<Item: ToString>) -> Self {
        Self { columns: columns.into_iter().map(|column| column.to_string()).collect(), ..self }
    }

    /// Adds a row.
    pub fn row(mut self, heading: &str, cells: impl IntoIterator<Item: ToString>) -> Self {
        let cells = cells.into_iter().map(|cell| cell.to_string());
        self.rows.push(std::iter::once(heading.to_owned()).chain(cells).collect());
        self
    }

    /// Says what to bear in mind.
    pub fn caveat(self, caveat: &str) -> Self {
        Self { caveat: caveat.into(), ..self }
    }
}
