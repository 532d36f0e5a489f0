//! What `samovar-preload-observer` and `samovar run --timing` leave behind: `name value`, each ended by zero.

use std::fs;
use std::path::Path;

#[derive(Clone, Debug, Default)]
pub(crate) struct Record(String);

impl Record {
    /// Reads the file and removes it, so that no run can pass for the next. Empty if there is none.
    pub fn take(path: &Path) -> Self {
        let bytes = fs::read(path).and_then(|bytes| fs::remove_file(path).map(|()| bytes));
        Self(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.split('\0').filter_map(move |entry| entry.strip_prefix(name)?.strip_prefix(' '))
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.all(name).next()?.parse().ok()
    }
}
