//! Decides between the decimal point and the decimal comma.
//!
//! Unless the user names the decimal mark, a lone mark is a decimal one or an error, and never
//! groups thousands. So other cells may get a file refused, but cannot change a cell's value, which
//! would let one person's value move the total by more than the bounds allow.

use samovar_command::cells::{number, other_mark};

const MARKS: [char; 2] = ['.', ','];

pub struct Marks {
    given: Option<char>,
    /// The one that goes with the delimiter.
    customary: char,
    /// Whether some cell has four digits with no mark among them, so that thousands are not grouped.
    is_ungrouped: bool,
    /// For each mark, whether some cell can be read only with it.
    proven: [bool; 2],
    /// For each mark, the first cell such as `1,234` that has it, and its line.
    doubtful: [Option<(u64, String)>; 2],
}

impl Marks {
    pub fn new(given: Option<char>, delimiter: u8) -> Self {
        let customary = if delimiter == b';' { ',' } else { '.' };
        Self { given, customary, is_ungrouped: false, proven: [false; 2], doubtful: [None, None] }
    }

    /// The value, which holds if [`doubt`](Self::doubt) finds nothing afterwards.
    pub fn read(&mut self, cell: &str, line: u64) -> Option<f64> {
        if let Some(mark) = self.given {
            return number(cell, mark);
        }
        self.is_ungrouped |=
            cell.trim_start_matches(['-', '+']).bytes().take_while(u8::is_ascii_digit).count() > 3;
        let last =
            usize::from(cell.as_bytes().iter().rfind(|it| b".,".contains(it)) == Some(&b','));
        if !cell.contains(MARKS) {
            return number(cell, '.');
        }
        match (number(cell, MARKS[last]), number(cell, other_mark(MARKS[last]))) {
            (Some(value), Some(_)) => {
                self.doubtful[last].get_or_insert_with(|| (line, cell.into()));
                Some(value)
            }
            (value, grouped) => {
                self.proven[if value.is_some() { last } else { 1 - last }] = true;
                value.or(grouped)
            }
        }
    }

    /// The first cell so far whose mark may well group thousands, and its line.
    pub fn doubt(&self) -> Option<&(u64, String)> {
        let is_decimal = |mark: usize| {
            let is_customary = self.is_ungrouped
                && MARKS[mark] == self.customary
                && self.doubtful[1 - mark].is_none();
            !self.proven[1 - mark] && (self.proven[mark] || is_customary)
        };
        (0..2)
            .filter(|&mark| !is_decimal(mark))
            .filter_map(|mark| self.doubtful[mark].as_ref())
            .min()
    }
}
