//! One pass over a column.

use std::io::{BufReader, Chain, Cursor, Read};

use csv::StringRecord;
use samovar_command::decoding::legible;
use samovar_command::header::bare;
use samovar_command::{Cause, Context};

use super::Column;
use super::header::{Header, is_heading};
use super::marks::Marks;
use super::text::Text;

const LONGEST_CELL_SHOWN: usize = 40;

/// What a spreadsheet puts before the sum of the rows above.
const FOOTERS: [&str; 5] = ["total", "totals", "grand total", "subtotal", "sum"];

type Reader<'a> = csv::Reader<Chain<Cursor<Vec<u8>>, Text<'a>>>;

/// Errors name the line, and not the file.
pub struct Rows<'a> {
    column: &'a Column,
    header: Header,
    reader: Reader<'a>,
    /// How many lines came before the reader's first.
    above: u64,
    row: StringRecord,
    marks: Marks,
    /// The line of the latest value, if it is labelled like a footer.
    footer: Option<u64>,
}

impl<'a> Rows<'a> {
    pub fn new(bytes: impl Read + 'a, column: &'a Column) -> Result<Self, Cause> {
        let mut text = BufReader::new(Text::new(bytes)?);
        let (header, above, below) = Header::find(&mut text, &column.name)?;
        let rest = Cursor::new([&below, text.buffer()].concat()).chain(text.into_inner());
        let mut builder = csv::ReaderBuilder::new();
        let reader =
            builder.delimiter(header.delimiter).has_headers(false).flexible(true).from_reader(rest);
        let marks = Marks::new(column.decimal, header.delimiter);
        let row = StringRecord::new();
        Ok(Self { column, header, reader, above, row, marks, footer: None })
    }

    /// The next value. Later rows may still cast [`doubt`](Self::check_marks) on it, or lift one.
    pub fn next(&mut self) -> Result<Option<f64>, Cause> {
        while let Some(line) = self.read_row()? {
            if let Some(value) =
                self.value(line).map_err(|why| Context::new(format!("line {line}"), why))?
            {
                return Ok(Some(value));
            }
        }
        match self.footer {
            Some(line) => {
                Err(format!("line {line}: it looks like a total of the rows above; delete it")
                    .into())
            }
            None => Ok(None),
        }
    }

    pub fn check_marks(&self) -> Result<(), Cause> {
        let Some((line, cell)) = self.marks.doubt() else { return Ok(()) };
        Err(format!(
            "line {line}: {cell:?} is ambiguous, as its mark may be a decimal or a thousands mark; \
             give --decimal point or --decimal comma"
        )
        .into())
    }

    /// Returns the line on which it begins.
    fn read_row(&mut self) -> Result<Option<u64>, Cause> {
        let start = self.above + self.reader.position().line();
        self.reader.get_mut().get_mut().1.begin_row();
        if !self
            .reader
            .read_record(&mut self.row)
            .map_err(|why| Context::new(format!("line {start}"), why))?
        {
            return Ok(None);
        }
        if self.reader.get_ref().get_ref().1.is_exhausted() {
            return Err(format!("line {start}: a quote is never closed; close or remove it").into());
        }
        // The reader counts the blank lines before a row as part of it.
        let within = memchr::memchr_iter(b'\n', self.row.as_slice().as_bytes()).count() as u64;
        Ok(Some(self.above + self.reader.position().line() - 1 - within))
    }

    /// None for a row that is blank, a comment, or the headings again.
    fn value(&mut self, line: u64) -> Result<Option<f64>, Cause> {
        let name = &self.column.name;
        let cell = bare(self.row.get(self.header.index).unwrap_or_default());
        let first = self.row.iter().map(bare).find(|cell| !cell.is_empty());
        if first.is_none_or(|first| first.starts_with("# ")) {
            return Ok(None);
        }
        let value = self.marks.read(cell, line);
        if value.is_none() && is_heading(legible(cell)?, name) {
            return Ok(None);
        }
        if self.row.iter().skip(self.header.width).any(|cell| !bare(cell).is_empty()) {
            return Err("it has more cells than there are headings; quote any that hold the \
                        delimiter, or add a heading"
                .into());
        }
        // A no-break space in another encoding must not hide a total.
        let around = [':', ' ', '\0', char::REPLACEMENT_CHARACTER];
        let mut labels = self.row.iter().map(|cell| bare(cell).trim_matches(around));
        let label = labels.find(|label| !label.is_empty()).unwrap_or_default();
        self.footer = FOOTERS.iter().any(|it| it.eq_ignore_ascii_case(label)).then_some(line);
        let shown = || cell.chars().take(LONGEST_CELL_SHOWN).collect::<String>();
        if value.is_some() {
            return Ok(value);
        }
        Err(Cause::from(match cell {
            "" => format!("{name:?} is empty; fill it in or delete the row"),
            _ => {
                format!("{name:?} is {:?}, which is no number; mend it or delete the row", shown())
            }
        }))
    }
}
