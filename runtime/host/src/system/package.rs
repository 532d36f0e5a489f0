//! What a test may see of its package.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use samovar_system::fields::Writer;
use samovar_system::wire::CHUNK;

/// The variables that cargo sets for a test, and those that steer test harnesses. Cargo's others can
/// hold tokens.
const PASSED: [&str; 9] = [
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_BIN_",
    "CARGO_CRATE_",
    "CARGO_TARGET_DIR",
    "OUT_DIR",
    "RUST_TEST_",
    "RUST_LOG",
    "PROPTEST_",
];

pub(super) fn describe(root: &Path) -> io::Result<Vec<u8>> {
    let passed = std::env::vars_os().filter(|(name, _)| {
        name == "CARGO" || PASSED.iter().any(|it| name.as_bytes().starts_with(it.as_bytes()))
    });
    let start = Writer::default().bytes(root.as_os_str().as_bytes());
    Ok(passed
        .fold(start, |all, (name, value)| all.bytes(name.as_bytes()).bytes(value.as_bytes()))
        .0)
}

/// A chunk of a file, or of a folder's list.
pub(super) fn read(root: &Path, path: &Path, offset: u64) -> io::Result<Vec<u8>> {
    let root = root.canonicalize()?;
    // A link may lead out of the package, or to a pipe that would block.
    let visible = |path: &Path| {
        let real = path.canonicalize().ok().filter(|it| it.starts_with(&root))?;
        fs::metadata(real).ok().filter(|it| it.is_dir() || it.is_file())
    };
    let mut chunk = Vec::new();
    if visible(path).ok_or(ErrorKind::NotFound)?.is_file() {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        return file.take(CHUNK as u64).read_to_end(&mut chunk).map(|_| chunk);
    }
    let mut entries = Vec::from_iter(fs::read_dir(path)?.flatten().filter_map(|entry| {
        let found = visible(&entry.path())?;
        Some((
            entry.file_name().into_string().ok()?,
            if found.is_dir() { u64::MAX } else { found.len() },
        ))
    }));
    entries.sort();
    let list = entries
        .into_iter()
        .fold(Writer::default(), |all, (name, size)| all.bytes(name).number(size));
    chunk.extend(list.0.into_iter().skip(offset.try_into().unwrap_or(usize::MAX)).take(CHUNK));
    Ok(chunk)
}
