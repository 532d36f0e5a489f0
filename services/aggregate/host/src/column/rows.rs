//! One pass over the wanted columns.

use std::io::{BufReader, Chain, Cursor, Read};

use csv::StringRecord;
use samovar_command::decoding::legible;
use samovar_command::header::bare;
use samovar_command::{Cause, Context};

use super::header::{Header, is_heading};
use super::marks::Marks;
use super::reading::{Missing, SummaryRows};
use super::text::Text;
use super::words::{is_absent, is_summary, truth};
use super::{Columns, Notes, shown};

type Reader<'a> = csv::Reader<Chain<Cursor<Vec<u8>>, Text<'a>>>;

/// One row of data.
pub struct Row<'a> {
    /// The line on which it begins.
    pub line: u64,
    /// The cells of [`Columns::texts`].
    pub texts: [&'a str; 3],
    /// Its number.
    pub value: f64,
    /// Where to note that it does not count after all.
    pub notes: &'a mut Notes,
}

/// A row's value, or why it is passed over.
type Verdict = Result<f64, &'static str>;

/// Errors name the line, and not the file.
pub struct Rows<'a> {
    columns: &'a Columns,
    header: Header,
    /// The places of the texts.
    texts: [Option<usize>; 3],
    reader: Reader<'a>,
    /// How many lines came before the reader's first.
    above: u64,
    row: StringRecord,
    marks: Marks,
    pub notes: Notes,
}

impl<'a> Rows<'a> {
    pub fn new(bytes: impl Read + 'a, columns: &'a Columns) -> Result<Self, Cause> {
        let mut text = BufReader::new(Text::new(bytes)?);
        let (header, above, below) = Header::find(&mut text, columns)?;
        let rest = Cursor::new([&below, text.buffer()].concat()).chain(text.into_inner());
        let mut builder = csv::ReaderBuilder::new();
        let reader =
            builder.delimiter(header.delimiter).has_headers(false).flexible(true).from_reader(rest);
        let marks = Marks::new(columns.reading.decimal, header.delimiter);
        let mut places = header.places.iter().copied();
        let texts = columns.texts.each_ref().map(|it| it.as_ref().and_then(|_| places.next()));
        let (row, mut notes) = (StringRecord::new(), Notes::default());
        let wrapped = header.cells.iter().map(|it| it.matches('\n').count() as u64).sum::<u64>();
        notes.add("passed over above the headings", 1, above.saturating_sub(1 + wrapped));
        Ok(Self { columns, header, texts, reader, above, row, marks, notes })
    }

    /// The next row. Later rows may still cast [`doubt`](Self::check_marks) on its value, or lift one.
    pub fn next(&mut self) -> Result<Option<Row<'_>>, Cause> {
        while let Some(line) = self.read_row()? {
            match self.judge(line).map_err(|why| Context::new(format!("line {line}"), why))? {
                Ok(value) => {
                    let texts = self.texts.map(|it| it.map_or("", |place| cell(&self.row, place)));
                    return Ok(Some(Row { line, texts, value, notes: &mut self.notes }));
                }
                Err(why) => self.notes.add(why, line, 1),
            }
        }
        Ok(None)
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
        let line = self.above + self.reader.position().line() - 1 - within;
        let cells_of =
            |line: &str| line.bytes().filter(|it| *it == self.header.delimiter).count() + 1;
        let holds_a_row = |cell: &str| {
            cell.split_inclusive('\n')
                .skip(1)
                .any(|it| it.ends_with('\n') && cells_of(it) >= self.header.cells.len())
        };
        if within > 0 && self.columns.is_about_people && self.row.iter().any(holds_a_row) {
            return Err(format!("line {line}: a quote opens here and takes in what look like other rows; remove it, or that cell's line breaks").into());
        }
        self.notes.add("read from several lines because of a quote", line, (within > 0).into());
        self.notes.add(BLANK, start, line.saturating_sub(start));
        Ok(Some(line))
    }

    fn judge(&mut self, line: u64) -> Result<Verdict, Cause> {
        let (row, Header { places, cells: headings, .. }) = (&self.row, &self.header);
        let mut filled = row.iter().map(bare).filter(|cell| !cell.is_empty());
        let Some(first) = filled.next() else { return Ok(Err(BLANK)) };
        let written =
            places.last().filter(|_| self.columns.value.is_some()).map(|it| cell(row, *it));
        let value = written.and_then(|it| self.marks.read(it, line).or_else(|| truth(it)));
        if first.starts_with("# ") {
            if written.map_or_else(|| filled.next().is_none(), |_| value.is_none()) {
                return Ok(Err("passed over as a remark"));
            }
            self.notes.add("read as data though beginning with #", line, 1);
        }
        let is_again = |place: &usize| is_heading(cell(row, *place), &headings[*place]);
        let is_headings = match &places[..] {
            [] => (0..headings.len()).all(|it| is_again(&it)),
            _ => value.is_none() && places.iter().all(is_again),
        };
        if is_headings {
            return Ok(Err("passed over as repeated headings"));
        }
        match self.columns.reading.summary_rows {
            Some(SummaryRows::Keep) => {}
            _ if !is_summary(row.iter().map(bare)) => {}
            Some(SummaryRows::Skip) => return Ok(Err("passed over as a total or an average")),
            None => {
                return Err(
                    "it looks like a total or an average of other rows; give --summary-rows skip \
                            to pass over such rows, or --summary-rows keep if they are data"
                        .into(),
                );
            }
        }
        if row.iter().skip(headings.len()).any(|cell| !bare(cell).is_empty()) {
            return Err("it has more cells than there are headings; quote any that hold the \
                        delimiter, or add a heading"
                .into());
        }
        let missing = self.columns.reading.missing;
        for place in self.texts.into_iter().flatten() {
            match (legible(cell(row, place))?, missing) {
                ("", Some(Missing::Skip)) => return Ok(Err(MISSING)),
                ("", _) => {
                    return Err(format!(
                        "{} is empty; give --missing skip to pass over such rows",
                        shown(&headings[place])
                    )
                    .into());
                }
                _ => {}
            }
        }
        let (Some(name), Some(written), None) = (&self.columns.value, written, value) else {
            return Ok(Ok(value.unwrap_or_default()));
        };
        let remedy = match missing {
            _ if !is_absent(legible(written)?) => "mend it or delete the row",
            Some(Missing::Skip) => return Ok(Err(MISSING)),
            Some(Missing::Value(value)) => {
                self.notes.add("given the value of --missing", line, 1);
                return Ok(Ok(value));
            }
            None => {
                "give --missing skip to pass over such rows, or --missing VALUE to fill them in"
            }
        };
        Err(Cause::from(match written {
            "" => format!("{name:?} is empty; {remedy}"),
            _ => format!("{name:?} is {}, which is no number; {remedy}", shown(written)),
        }))
    }
}

const BLANK: &str = "passed over as blank";
const MISSING: &str = "passed over for a missing cell";

fn cell(row: &StringRecord, place: usize) -> &str {
    bare(row.get(place).unwrap_or_default())
}
