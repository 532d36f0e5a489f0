//! Where results go: a folder and standard output.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use crate::{Cause, Context, Error, Result};

/// A folder that was shown to be writable.
#[derive(Debug)]
pub struct Output {
    folder: PathBuf,
}

impl Output {
    /// Creates `folder`, or else a new dated one under `samovar-results`.
    pub fn create(folder: Option<&Path>) -> Result<Self> {
        let folder = folder.map_or_else(dated_folder, Path::to_path_buf);
        let unwritable = |cause: Cause| {
            Error::usage(
                Context::new(format!("cannot write to {folder:?}"), cause)
                    .remedy("choose another --out"),
            )
        };
        if folder.is_file() {
            return Err(unwritable("it is a file, not a folder".into()));
        }
        fs::create_dir_all(&folder)
            .and_then(|()| tempfile::NamedTempFile::new_in(&folder)?.write_all(b"probe"))
            .map_err(|error| unwritable(io::Error::from(error.kind()).into()))?;
        Ok(Self { folder })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Writes a file whole or not at all. `name` may lie in a subfolder; pass any part of it that
    /// comes from a user through [`file_name`](crate::text::file_name).
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.join(name);
        replace(&path, content.as_ref()).map_err(|error| {
            let cause = io::Error::from(error.kind());
            Error::failed(
                Context::new(format!("cannot write {path:?}"), cause)
                    .remedy("choose another --out"),
            )
        })
    }
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    samovar_durable::replace(path, content, samovar_durable::Readers::Any)
}

fn dated_folder() -> PathBuf {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "");
    let root = Path::new("samovar-results");
    let mut folder = root.join(&now);
    for attempt in 2.. {
        if !folder.exists() {
            break;
        }
        folder = root.join(format!("{now}-{attempt}"));
    }
    folder
}

/// The first failure to print a result.
static UNPRINTED: OnceLock<Error> = OnceLock::new();

/// Prints a result. If that fails the command goes on, and [`check_printed`] fails it at its end. A
/// reader that has gone away, such as `head`, is no error.
pub fn print(text: impl std::fmt::Display) {
    note_printed(writeln!(io::stdout(), "{text}"));
}

/// Treats the outcome of a write to standard output as [`print`] does.
pub fn note_printed(outcome: io::Result<()>) {
    if let Some(cause) = outcome.err().filter(|it| it.kind() != io::ErrorKind::BrokenPipe) {
        UNPRINTED.get_or_init(|| unprinted(cause));
    }
}

/// Prints a result that must not be lost, such as a secret that is shown only once.
pub fn print_or_fail(text: impl std::fmt::Display) -> Result<()> {
    writeln!(io::stdout(), "{text}").map_err(unprinted)
}

/// Fails if any result could not be printed.
pub fn check_printed() -> Result<()> {
    note_printed(io::stdout().flush());
    UNPRINTED.get().cloned().map_or(Ok(()), Err)
}

fn unprinted(cause: io::Error) -> Error {
    Error::failed(Context::aside("cannot write the output", cause).remedy("send it elsewhere"))
}

/// Prints progress or a warning, as one harmless line.
pub fn tell(text: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{}", crate::text::one_line(&text.to_string()));
}
