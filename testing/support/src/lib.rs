//! What the tests of every package share, such as skipping one whose tool or data is missing.

use std::env;
use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Returns `found`. If that is false, the caller skips its test and this says so. With `CI` set,
/// nothing may be skipped, so it panics instead.
#[track_caller]
pub fn needs(what: impl Display, found: bool) -> bool {
    if !found {
        assert!(env::var_os("CI").is_none(), "CI needs {what}");
        // Past the test harness, which hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "skipped: a test needs {what}");
    }
    found
}

/// A program that a test [`needs`], under the first of these names that is on the PATH.
#[track_caller]
pub fn tool(names: &[&str]) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let places = names.iter().flat_map(|name| env::split_paths(&path).map(move |at| at.join(name)));
    let found = places.into_iter().find(|place| place.is_file());
    needs(names.join(" or "), found.is_some());
    found
}

/// Whether a program that a test [`needs`] is on the PATH.
#[track_caller]
pub fn installed(name: &str) -> bool {
    tool(&[name]).is_some()
}

/// A path in the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A file or folder of the outside test data, which a test [`needs`].
pub fn outside(name: &str) -> Option<PathBuf> {
    let name = format!("../shared/data/{name}");
    Some(in_repository(&name)).filter(|path| needs(&name, path.exists()))
}

/// Asserts that the numbers are the expected ones, but for rounding.
#[track_caller]
pub fn assert_near(found: Vec<f64>, expected: &[f64]) {
    let near =
        found.iter().zip(expected).all(|(found, wanted)| (found / wanted - 1.0).abs() < 1e-9);
    assert!(near && found.len() == expected.len(), "found {found:?}, expected {expected:?}");
}
