//! Small files that people hand to `samovar`, however they saved them, and those that it hands back.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use samovar_durable::Readers;
use samovar_lab::{Error, Result};
use zeroize::Zeroizing;

use crate::options::in_file;

const LARGEST: usize = 4 << 20;

/// The bytes, in one allocation that is wiped, as they may be a key.
pub fn read(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(LARGEST + 2));
    File::open(path)
        .and_then(|file| file.take(LARGEST as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| in_file(path)(format!("cannot read it ({cause}); check the path")))?;
    if bytes.len() > LARGEST {
        return Err(in_file(path)(
            "it is over 4 MiB, too large for what it should be; check the path",
        ));
    }
    Ok(bytes)
}

/// Text in UTF-8 or UTF-16, with every line ended by LF.
pub fn read_any_text(path: &Path) -> Result<String> {
    Ok(decode(&read(path)?))
}

/// The same, from a file that must not be empty.
pub fn read_text(path: &Path) -> Result<String> {
    let text = read_any_text(path)?;
    if text.trim().is_empty() {
        return Err(in_file(path)("it is empty; check the path"));
    }
    Ok(text)
}

/// Binary data, which may have been written out in hex or in base64.
pub fn read_binary(path: &Path) -> Result<Vec<u8>> {
    let bytes = read(path)?;
    let digits: String = decode(&bytes).split_whitespace().collect();
    let unpadded = digits.trim_end_matches('=');
    let decoded = (hex::decode(digits.trim_start_matches("0x")).ok())
        .or_else(|| BASE64_STANDARD_NO_PAD.decode(unpadded).ok())
        .or_else(|| BASE64_URL_SAFE_NO_PAD.decode(unpadded).ok());
    Ok(decoded.unwrap_or_else(|| bytes.to_vec()))
}

/// What [`read_text`] makes of these bytes.
pub fn decode(bytes: &[u8]) -> String {
    let guess = match bytes {
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ => UTF_8,
    };
    // A byte-order mark overrules the guess.
    let text = guess.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    text.replace('\u{feff}', "").replace('\u{a0}', " ").trim_end_matches(['\0', '\x1a']).into()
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
        samovar_lab::print(text);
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
    move |cause| in_file(path)(format!("cannot write it ({}); choose another path", cause.kind()))
}
