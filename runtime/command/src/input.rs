//! Small files that people hand to a command, however they saved them.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use zeroize::Zeroizing;

use crate::decoding::{self, Illegible};
use crate::{Cause, Context, Error, Result};

const LARGEST: usize = 4 << 20;

/// Each of these characters can begin a table, which takes the parser over a kilobyte.
const TOML_OPENERS: [char; 3] = ['[', '{', '.'];
const MOST_TOML_OPENERS: usize = 100_000;

/// The bytes, in one allocation that is wiped, as they may be a key.
pub fn read(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(LARGEST + 2));
    File::open(path)
        .and_then(|file| file.take(LARGEST as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| {
            in_file(path)(Context::aside("cannot read it", cause).remedy("check the path"))
        })?;
    if bytes.len() > LARGEST {
        return Err(in_file(path)(
            "it is over 4 MiB, too large for what it should be; check the path",
        ));
    }
    Ok(bytes)
}

/// Reads a text file, and ends every line with LF. A file that holds NULs is refused.
pub fn read_any_text(path: &Path) -> Result<String> {
    let mut text = Zeroizing::new(decode(&read(path)?));
    if text.contains('\0') {
        return Err(in_file(path)(Illegible));
    }
    Ok(std::mem::take(&mut *text))
}

/// Reads a text file as [`read_any_text`] does, and refuses an empty one.
pub fn read_text(path: &Path) -> Result<String> {
    let text = read_any_text(path)?;
    if text.trim().is_empty() {
        return Err(in_file(path)("it is empty; check the path"));
    }
    Ok(text)
}

/// Reads the text of a TOML file, and refuses one that would take too much memory to parse.
pub fn read_toml(path: &Path) -> Result<String> {
    let text = read_text(path)?;
    if text.matches(TOML_OPENERS).count() > MOST_TOML_OPENERS {
        return Err(in_file(path)(
            "it has over 100,000 brackets, braces and dots, too many for what it should be; check the path",
        ));
    }
    Ok(text)
}

/// Reads a secret of one line from a file, or from standard input if `path` is `-`. Unlike a command
/// line, neither shows to the machine's other users.
pub fn read_secret(path: &Path) -> Result<Zeroizing<String>> {
    let bytes = read(if path == Path::new("-") { Path::new("/dev/stdin") } else { path })?;
    let text = Zeroizing::new(decoding::whole(&bytes));
    let line = decoding::legible(text.trim_end_matches(['\r', '\n'])).map_err(in_file(path))?;
    Ok(line.to_owned().into())
}

/// Binary data, which may have been written out in hex or in base64.
pub fn read_binary(path: &Path) -> Result<Vec<u8>> {
    read(path).map(|bytes| binary(&bytes))
}

/// What [`read_binary`] makes of these bytes.
pub fn binary(bytes: &[u8]) -> Vec<u8> {
    let digits: String = decode(bytes).split_whitespace().collect();
    let unpadded = digits.trim_end_matches('=');
    let decoded = (hex::decode(digits.trim_start_matches("0x")).ok())
        .or_else(|| BASE64_STANDARD_NO_PAD.decode(unpadded).ok())
        .or_else(|| BASE64_URL_SAFE_NO_PAD.decode(unpadded).ok());
    decoded.unwrap_or_else(|| bytes.to_vec())
}

/// What [`read_text`] makes of these bytes.
pub fn decode(bytes: &[u8]) -> String {
    let text = Zeroizing::new(decoding::whole(bytes)).replace("\r\n", "\n").replace('\r', "\n");
    text.replace('\u{feff}', "").replace('\u{a0}', " ").trim_end_matches(['\0', '\x1a']).into()
}

/// Returns a function that makes any cause into bad input that concerns the file at `path`.
pub fn in_file<E: Into<Cause>>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::usage(InFile { path: path.into(), cause: cause.into() })
}

/// A cause and the file that it concerns. It prints as one line that names the file once.
#[derive(Debug, thiserror::Error)]
pub struct InFile {
    path: PathBuf,
    #[source]
    cause: Cause,
}

impl InFile {
    /// Returns the file's path, as the user gave it.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl fmt::Display for InFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, message) = (self.path.display().to_string(), self.cause.to_string());
        let is_named = message.contains(&path) && message.starts_with("cannot");
        let message = if is_named { message } else { format!("{path}: {message}") };
        formatter.write_str(&crate::text::one_line(&message))
    }
}
