//! CSV as people save it: any delimiter, columns in any order, and title, blank or repeated rows.

use samovar_command::cells::split;
use samovar_command::decoding::legible;
use samovar_command::header;
use samovar_results::Measurement;
use samovar_results::Results;

use super::row::{Row, plain};
use super::{Parsed, bounds, numbers};

const MOST_LINES_IN_A_CELL: usize = 3;

/// What a column holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name.
    Text,
    /// Names with commas between them, which the writer did not quote.
    List,
    /// A whole number.
    Count,
    /// A number that may have a fraction.
    Number,
}

/// One tool's CSV file.
pub struct Layout {
    /// The columns, in the order in which the tool writes them.
    pub columns: &'static [(&'static str, Kind)],
    /// The first cells by which a file with no header is known.
    pub bare_rows: &'static [&'static str],
    /// Reads a row, given the file's name without its extension.
    pub read: fn(&Row<'_>, &str) -> Parsed<Vec<Measurement>>,
}

/// A line's number and its cells.
type Record = (usize, Vec<String>);

/// Adds the rows of the first layout that fits; nothing if none does.
pub(super) fn read(
    text: &str,
    stem: &str,
    layouts: &[&Layout],
    results: &mut Results,
) -> Parsed<()> {
    bounds::sheet(text)?;
    let lines = lines(text);
    for layout in layouts {
        let begins_table = |cells: &[String]| layout.is_header(cells) || layout.is_bare_row(cells);
        let texts = lines.iter().map(|(_, line)| Ok(format!("{line}\n")));
        let Ok(found) = header::find(texts, begins_table, |_, _| true) else { continue };
        let records = records(&lines[found.line - 1..], found.delimiter);
        let (header, rows) = match records.split_first() {
            Some((first, rows)) if layout.is_header(&first.1) => (layout.header(first)?, rows),
            Some((first, _)) if layout.is_bare_row(&first.1) => (layout.headings(), &records[..]),
            _ => continue,
        };
        return layout.read_rows(&header, rows, found.delimiter, stem, results);
    }
    Ok(())
}

/// Returns each line with its number, joining those that a quoted cell spans.
fn lines(text: &str) -> Vec<(usize, String)> {
    let mut joined = Vec::new();
    let lines: Vec<_> = text.lines().collect();
    let mut next = 0;
    // A few lines at a time, so that a stray quote in a title cannot swallow the table.
    while next < lines.len() {
        let is_open = |line: &&str| line.matches('"').count() % 2 == 1;
        let closing = lines[next + 1..].iter().take(MOST_LINES_IN_A_CELL).position(is_open);
        let more = closing.filter(|_| is_open(&lines[next])).map_or(0, |offset| offset + 1);
        joined.push((next + 1, lines[next..=next + more].join(" ")));
        next += more + 1;
    }
    joined
}

fn records(lines: &[(usize, String)], delimiter: u8) -> Vec<Record> {
    let trimmed = |cell: &String| cell.trim().trim_matches('"').to_owned();
    let record = |(number, line): &(usize, String)| -> Record {
        (*number, split(line, delimiter).iter().map(trimmed).collect())
    };
    lines.iter().map(record).filter(|(_, cells)| !cells.is_empty()).collect()
}

impl Layout {
    fn headings(&self) -> Vec<String> {
        self.columns.iter().map(|(name, _)| plain(name)).collect()
    }

    fn is_header(&self, cells: &[String]) -> bool {
        let headings = self.headings();
        cells.iter().filter(|cell| headings.contains(&plain(cell))).count() * 2 > headings.len()
    }

    fn is_bare_row(&self, cells: &[String]) -> bool {
        // A damaged first row must be refused when it is read, and not be taken for a title.
        let is_known = |first: &str| {
            self.bare_rows.contains(&first.trim_matches(['\0', char::REPLACEMENT_CHARACTER]))
        };
        cells.len() >= self.columns.len() && is_known(&cells[0])
    }

    /// Returns a file's headings in their plain form. Those of the layout's columns must be legible.
    fn header(&self, (line, cells): &Record) -> Parsed<Vec<String>> {
        let headings = self.headings();
        for cell in cells.iter().filter(|cell| headings.contains(&plain(cell))) {
            legible(cell).map_err(|why| format!("line {line}: {why}"))?;
        }
        Ok(cells.iter().map(|cell| plain(cell)).collect())
    }

    fn read_rows(
        &self,
        header: &[String],
        records: &[Record],
        delimiter: u8,
        stem: &str,
        results: &mut Results,
    ) -> Parsed<()> {
        let mut rows = Vec::new();
        for (line, cells) in records.iter().filter(|(_, cells)| !self.is_header(cells)) {
            match cells.iter().filter(|cell| !cell.is_empty()).collect::<Vec<_>>()[..] {
                [] => {}
                [first, ..] if first.starts_with('#') => {}
                [note] => results.warn(format!(
                    "line {line} of {stem} ({note:?}) was taken for a note; mend it if it is a row"
                )),
                _ => rows.push((line, self.rejoin_list(header, cells.clone()))),
            }
        }
        let mut numeric = Vec::new();
        for (_, cells) in &rows {
            let row = Row { cells, header, decimal: None };
            let columns =
                self.columns.iter().filter(|(_, kind)| matches!(kind, Kind::Count | Kind::Number));
            numeric.extend(columns.map(|&(name, kind)| (row.cell(name), kind == Kind::Count)));
        }
        let decimal = numbers::decimal_mark(&numeric, delimiter);
        for (line, cells) in &rows {
            let figures = match cells.iter().skip(header.len()).all(String::is_empty) {
                true => (self.read)(&Row { cells, header, decimal }, stem),
                false => {
                    Err("it has more cells than the header; quote any that hold commas".into())
                }
            };
            results.measurements.extend(figures.map_err(|cause| format!("line {line}: {cause}"))?);
        }
        Ok(())
    }

    /// Puts the names of an unquoted list back into one cell.
    fn rejoin_list(&self, header: &[String], mut cells: Vec<String>) -> Vec<String> {
        let list = self.columns.iter().find(|(_, kind)| *kind == Kind::List);
        let index = list.and_then(|(name, _)| header.iter().position(|at| *at == plain(name)));
        if let Some(index) = index {
            let is_name = |cell: &String| cell.starts_with(char::is_alphabetic);
            let numbers_follow = header.get(index + 1).is_some_and(|next| {
                self.columns.iter().any(|(name, kind)| plain(name) == *next && *kind != Kind::Text)
            });
            let more = cells.iter().skip(index + 1).take_while(|cell| is_name(cell)).count();
            if numbers_follow && more > 0 {
                cells[index] = cells[index..=index + more].join(",");
                cells.drain(index + 1..=index + more);
            }
        }
        cells
    }
}
