//! Files that commands write.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::input::in_file;
use crate::{Context, Error, Output, Result};
use samovar_durable::Readers;

/// A file that a command is to write. Making it checks, before any long work, that it can be.
pub struct OutputFile(Output, PathBuf);

impl OutputFile {
    /// Checks that `path` can be written, and makes its folder if need be.
    pub fn new(path: &Path) -> Result<Self> {
        let name = path.file_name().filter(|_| !path.exists() || path.is_file());
        let name =
            name.ok_or_else(|| in_file(path)("it is not an ordinary file; choose another"))?;
        let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        Ok(Self(Output::create(Some(folder))?, name.into()))
    }

    /// The folder that holds the file.
    pub fn folder(&self) -> &Output {
        &self.0
    }

    /// Writes the file whole or not at all.
    pub fn write(&self, content: impl AsRef<[u8]>) -> Result<()> {
        self.0.write(&self.1, content)
    }
}

/// Refuses to write over a file that the command reads.
pub fn check_not_an_input<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = Option<&'a Path>>,
) -> Result<()> {
    let existing = fs::canonicalize(output).ok();
    let mut inputs = inputs.into_iter().flatten();
    if existing.is_some() && inputs.any(|input| fs::canonicalize(input).ok() == existing) {
        return Err(in_file(output)("it is an input and would be lost; choose another output"));
    }
    Ok(())
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    // Such as /dev/stdout or a pipe, which must be written to and not replaced.
    if fs::metadata(path).is_ok_and(|it| !it.is_file()) || path.is_symlink() {
        return fs::write(path, content).map_err(unwritable(path));
    }
    samovar_durable::replace(path, content, Readers::Any).map_err(unwritable(path))
}

/// Writes `text` to a file that is none of `inputs`, or else to standard output.
pub fn write_or_print<'a>(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = Option<&'a Path>>,
    text: &str,
) -> Result<()> {
    let Some(output) = output else {
        crate::print(text);
        return Ok(());
    };
    check_not_an_input(output, inputs)?;
    write(output, format!("{text}\n").as_bytes())
}

/// Writes a file that only its owner can read, and never over another.
pub fn write_secret(path: &Path, content: &[u8]) -> Result<()> {
    samovar_durable::create(path, content, Readers::Owner).map_err(unwritable(path))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        let cause = io::Error::from(cause.kind());
        in_file(path)(Context::aside("cannot write it", cause).remedy("choose another path"))
    }
}
