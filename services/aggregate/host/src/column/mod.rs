//! Some columns of CSV as spreadsheets save it, in constant memory.

mod header;
mod marks;
mod notes;
mod reading;
mod rows;
mod text;
mod words;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::path::Path;

use samovar_command::{Cause, Context, Error, Result};

pub use notes::{Notes, not_private};
pub use reading::{Columns, Reading};
pub use rows::Row;
use rows::Rows;

const LONGEST_CELL_SHOWN: usize = 40;

/// A cell as an error quotes it.
pub fn shown(cell: &str) -> String {
    format!("{:?}", cell.chars().take(LONGEST_CELL_SHOWN).collect::<String>())
}

/// A file, or standard input.
pub struct Source {
    file: File,
    name: String,
    /// Where it begins, if it can be read twice.
    start: Option<u64>,
    /// Whether a whole pass has found nothing wrong.
    is_checked: bool,
}

impl Source {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let (name, file) = match path == "-" {
            true => {
                ("standard input".into(), io::stdin().as_fd().try_clone_to_owned().map(File::from))
            }
            false => (path.display().to_string(), File::open(path)),
        };
        let unreadable = |cause| {
            in_file(&name, Context::aside("cannot read it", cause).remedy("check the path"))
        };
        let mut file = file.map_err(unreadable)?;
        let is_ordinary = file.metadata().is_ok_and(|it| it.is_file());
        let start = file.stream_position().ok().filter(|_| is_ordinary);
        Ok(Self { file, name, start, is_checked: false })
    }

    /// Whether it is a pipe or the like, whose values can be used as they arrive.
    pub fn is_live(&self) -> bool {
        self.start.is_none()
    }

    /// Checks every row, counts the values, and tells of the rows that it passes over.
    pub fn count(&mut self, columns: &Columns) -> Result<u64> {
        let mut count = 0;
        let each = |_: Row| {
            count += 1;
            Ok(())
        };
        self.scan(columns, each)?.tell();
        Ok(count)
    }

    /// Shows `each` every row. Their values hold only if this succeeds. A live source is first read to
    /// its end, into a temporary file that has no name.
    pub fn scan(
        &mut self,
        columns: &Columns,
        mut each: impl FnMut(Row) -> Result<(), Cause>,
    ) -> Result<Notes> {
        if self.is_live() {
            let copy = tempfile::tempfile()
                .and_then(|mut copy| io::copy(&mut self.file, &mut copy).map(|_| copy));
            let failed = |cause| {
                Context::aside("cannot copy it to a temporary file", cause)
                    .remedy("check it and TMPDIR")
            };
            (self.file, self.start) =
                (copy.map_err(|it| in_file(&self.name, failed(it)))?, Some(0));
        }
        let mut rows = self.rows(columns, || ())?;
        while let Some(row) = rows.next().map_err(|why| self.error(why))? {
            let line = row.line;
            each(row).map_err(|why| self.error(Context::new(format!("line {line}"), why)))?;
        }
        rows.check_marks().map_err(|why| self.error(why))?;
        let notes = std::mem::take(&mut rows.notes);
        drop(rows);
        self.is_checked = true;
        Ok(notes)
    }

    /// The values. Before a [`count`](Self::count), only the cells above it can clear an ambiguous
    /// one. `before_reading` is called whenever it is about to read, and so perhaps to wait.
    pub fn values<'a>(
        &'a self,
        columns: &'a Columns,
        before_reading: impl FnMut() + 'a,
    ) -> Result<impl Iterator<Item = Result<f64>>> {
        let mut rows = self.rows(columns, before_reading)?;
        let mut next = move || {
            let value = rows.next()?.map(|row| row.value);
            if !self.is_checked {
                rows.check_marks()?;
                std::mem::take(&mut rows.notes).tell();
            }
            Ok(value)
        };
        Ok(std::iter::from_fn(move || next().map_err(|why: Cause| self.error(why)).transpose()))
    }

    /// Bad input that concerns it.
    pub fn error(&self, why: impl Into<Cause>) -> Error {
        in_file(&self.name, why)
    }

    fn rows<'a>(&'a self, columns: &'a Columns, before: impl FnMut() + 'a) -> Result<Rows<'a>> {
        if let Some(start) = self.start {
            (&self.file).seek(io::SeekFrom::Start(start)).map_err(|why| self.error(why))?;
        }
        Rows::new(Announced(&self.file, before), columns).map_err(|why| self.error(why))
    }
}

/// A file, and what to do before each read of it.
struct Announced<'a, F>(&'a File, F);

impl<F: FnMut()> Read for Announced<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.1)();
        self.0.read(buffer)
    }
}

fn in_file(name: &str, why: impl Into<Cause>) -> Error {
    samovar_command::input::in_file(name.as_ref())(why)
}
