//! One column of numbers from CSV as spreadsheets save it, in constant memory.

mod header;
mod marks;
mod rows;
mod text;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::path::Path;

use samovar_command::{Cause, Context, Error, Result};

use rows::Rows;

/// Which column, and how its numbers are written.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its heading. Case, spaces and punctuation count only between two that are otherwise alike.
    pub name: String,
    /// The decimal mark, if the user has named it.
    pub decimal: Option<char>,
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

    /// Checks every row, and counts the values. A live source is first read to its end, into a
    /// temporary file that has no name.
    pub fn count(&mut self, column: &Column) -> Result<u64> {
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
        let (mut rows, mut count) = (self.rows(column, || ())?, 0);
        while rows.next().map_err(|why| in_file(&self.name, why))?.is_some() {
            count += 1;
        }
        rows.check_marks().map_err(|why| in_file(&self.name, why))?;
        drop(rows);
        self.is_checked = true;
        Ok(count)
    }

    /// The values. Before a [`count`](Self::count), only the cells above it can clear an ambiguous
    /// one. `before_reading` is called whenever it is about to read, and so perhaps to wait.
    pub fn values<'a>(
        &'a self,
        column: &'a Column,
        before_reading: impl FnMut() + 'a,
    ) -> Result<impl Iterator<Item = Result<f64>>> {
        let mut rows = self.rows(column, before_reading)?;
        let mut next = move || {
            let value = rows.next()?;
            if self.is_checked { Ok(value) } else { rows.check_marks().map(|()| value) }
        };
        Ok(std::iter::from_fn(move || next().map_err(|why| in_file(&self.name, why)).transpose()))
    }

    /// Bad input that concerns it.
    pub fn error(&self, why: impl Into<Cause>) -> Error {
        in_file(&self.name, why)
    }

    fn rows<'a>(&'a self, column: &'a Column, before: impl FnMut() + 'a) -> Result<Rows<'a>> {
        if let Some(start) = self.start {
            (&self.file).seek(io::SeekFrom::Start(start)).map_err(|why| self.error(why))?;
        }
        Rows::new(Announced(&self.file, before), column).map_err(|why| self.error(why))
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
