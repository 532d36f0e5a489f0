//! What the user is told of rows that did not count as they stand.

use std::collections::BTreeMap;

use samovar_command::tell;
use samovar_command::text::count;

/// For each thing that happened, the first line that it happened to and how many it did.
#[derive(Default)]
pub struct Notes(BTreeMap<&'static str, (u64, u64)>);

impl Notes {
    /// `what` follows a number of rows, as in "3 rows passed over as blank".
    pub fn add(&mut self, what: &'static str, line: u64, rows: u64) {
        if rows > 0 {
            self.0.entry(what).or_insert((line, 0)).1 += rows;
        }
    }

    /// Prints them on standard error.
    pub fn tell(&self) {
        for (what, &(line, rows)) in &self.0 {
            let place = if rows == 1 { "at" } else { "from" };
            not_private(rows, &format!("{what}, {place} line {line}"));
        }
    }
}

/// Tells of an exact number of rows.
pub fn not_private(rows: u64, what: &str) {
    tell(format_args!(
        "not private: {} {what}",
        count(usize::try_from(rows).unwrap_or(usize::MAX), "row")
    ));
}
