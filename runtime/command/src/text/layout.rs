//! Fits tables and sentences to a terminal.

use std::fmt;

use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthStr;

use super::Table;

/// The most columns that a table or a paragraph takes.
pub const TERMINAL_WIDTH: usize = 100;

const GAP: &str = "  ";
/// A longer word is broken. A hash is not.
const LONGEST_WORD: usize = 64;
/// Text in a narrower column would be hard to read.
const NARROWEST_TEXT: usize = 24;

/// Breaks lines at spaces only, so that an option such as `--max-runs` stays whole.
fn lines_of(width: usize) -> Options<'static> {
    Options::new(width.max(1)).word_splitter(WordSplitter::NoHyphenation)
}

/// Lays out one line of text as several. The first begins with `lead`, and the rest line up after it.
pub fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(lead.width());
    let options = lines_of(TERMINAL_WIDTH).initial_indent(lead).subsequent_indent(&indent);
    textwrap::fill(&super::one_line(text), options.break_words(false))
}

/// A column as it is printed.
#[derive(Clone, Copy)]
struct Column {
    index: usize,
    width: usize,
    /// The width to which it may be wrapped.
    least: usize,
    is_numeric: bool,
}

fn span(columns: &[Column], width: fn(&Column) -> usize) -> usize {
    columns.iter().map(|it| width(it) + GAP.len()).sum::<usize>().saturating_sub(GAP.len())
}

impl Table {
    fn column(&self, index: usize) -> Column {
        let cells = || self.rows.iter().chain([&self.columns]).map(|row| &row[index]);
        let width = cells().map(|it| it.width()).max().unwrap_or(0);
        let word = cells().flat_map(|it| it.split(' ')).map(str::width).max().unwrap_or(0);
        let least = word.clamp(NARROWEST_TEXT, LONGEST_WORD).min(width);
        Column { index, width, least, is_numeric: self.is_numeric(index) }
    }

    /// The table with each row on one line, however long. Use it for a list that scripts read, or
    /// from which a long word is copied.
    pub fn unwrapped(&self) -> impl fmt::Display {
        let columns: Vec<_> = (0..self.columns.len()).map(|index| self.column(index)).collect();
        fmt::from_fn(move |out| {
            [&self.columns]
                .into_iter()
                .chain(&self.rows)
                .try_for_each(|row| write_row(out, "", &columns, row))
        })
    }

    /// Writes these columns. With `has_headings`, the first column of the table stands above its rows.
    fn write_part(
        &self,
        out: &mut fmt::Formatter<'_>,
        mut columns: Vec<Column>,
        has_headings: bool,
    ) -> fmt::Result {
        let indent = if has_headings { GAP } else { "" };
        while indent.len() + span(&columns, |it| it.width) > TERMINAL_WIDTH {
            // Only a lone pair of very long words has to go below its least width.
            let widest = columns.iter_mut().max_by_key(|it| (it.width > it.least, it.width));
            widest.expect("it is too wide").width -= 1;
        }
        write_row(out, indent, &columns, &self.columns)?;
        let mut heading = None;
        for row in &self.rows {
            if has_headings && heading.replace(&row[0]) != Some(&row[0]) {
                writeln!(out, "{}", textwrap::fill(&row[0], lines_of(TERMINAL_WIDTH)))?;
            }
            write_row(out, indent, &columns, row)?;
        }
        Ok(())
    }
}

fn write_row(
    out: &mut fmt::Formatter<'_>,
    indent: &str,
    columns: &[Column],
    row: &[String],
) -> fmt::Result {
    let wrapped = |it: &Column| textwrap::wrap(&row[it.index], lines_of(it.width));
    let cells: Vec<_> = columns.iter().map(wrapped).collect();
    for line in 0..cells.iter().map(Vec::len).max().unwrap_or(1) {
        let pad = |(column, lines): (&Column, &Vec<_>)| {
            let cell: &str = lines.get(line).map_or("", std::borrow::Cow::as_ref);
            let padding = " ".repeat(column.width.saturating_sub(cell.width()));
            if column.is_numeric { format!("{padding}{cell}") } else { format!("{cell}{padding}") }
        };
        let cells: Vec<_> = columns.iter().zip(&cells).map(pad).collect();
        writeln!(out, "{indent}{}", cells.join(GAP).trim_end())?;
    }
    Ok(())
}

/// A table that is too wide first has its first column turned into headings, then has its text
/// wrapped, and at last is printed in several parts.
impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all: Vec<_> = (0..self.columns.len()).map(|index| self.column(index)).collect();
        if span(&all, |it| it.width) <= TERMINAL_WIDTH || all.len() < 4 {
            return self.write_part(out, all, false);
        }
        // The second column names the rows of every part.
        let mut part = vec![all[1]];
        for column in &all[2..] {
            let needed = 2 * GAP.len() + span(&part, |it| it.least) + column.least;
            if needed > TERMINAL_WIDTH && part.len() > 1 {
                self.write_part(out, std::mem::replace(&mut part, vec![all[1]]), true)?;
                writeln!(out)?;
            }
            part.push(*column);
        }
        self.write_part(out, part, true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_table_has_its_first_column_as_headings() {
        let mut table = Table::new(["case", "variant", "runs", "note"]);
        let case = "c".repeat(90);
        [["old", "1"], ["new", "10"]]
            .iter()
            .for_each(|[name, runs]| table.row([&case[..], name, runs, "x"]));
        let expected =
            format!("  variant  runs  note\n{case}\n  old         1  x\n  new        10  x\n");
        assert_eq!(table.to_string(), expected);
    }

    #[test]
    fn any_table_fits_and_loses_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (columns, longest) = (random.usize(1..16), [4, 20, 150][random.usize(..3)]);
            let mut table = Table::new((0..columns).map(|_| "h"));
            let mut cell = |column: usize| {
                let letter = ('一'..).nth(column).unwrap().to_string();
                let words =
                    (0..random.usize(1..6)).map(|_| letter.repeat(random.usize(1..longest)));
                words.collect::<Vec<_>>().join(" ")
            };
            table.row((0..columns).map(&mut cell));
            let text = table.to_string();
            assert!(text.lines().all(|line| line.width() <= TERMINAL_WIDTH), "{text}");
            for cell in &table.rows[0] {
                let letter = cell.chars().next().unwrap();
                assert!(text.matches(letter).count() >= cell.matches(letter).count(), "{text}");
            }
        }
    }
}
