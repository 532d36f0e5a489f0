//! Where results go: a folder and standard output.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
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

/// Prints a result. A reader that has gone away, such as `head`, is no error.
pub fn print(text: impl std::fmt::Display) {
    let _ = writeln!(io::stdout(), "{text}");
}

/// Prints progress or a warning, as one harmless line.
pub fn tell(text: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{}", crate::text::one_line(&text.to_string()));
}
