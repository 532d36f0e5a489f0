//! Passing word of a failed build from the processes that cargo starts to the one that started cargo.

use std::ffi::OsStr;
use std::path::Path;
use std::{env, fs, io};

use serde_json::Value;
use tempfile::TempDir;

use crate::remedies::{self, Failure};

const VARIABLE: &str = "SAMOVAR_FAILURES";
const REMEDY: &str = "remedy";
const ERRORS: &str = "errors";
const BUILT: &str = "built";

/// The notes of one run of cargo. Of each kind the first stands.
pub struct Failures(TempDir);

impl Failures {
    /// Makes a place for them.
    pub fn new() -> io::Result<Self> {
        tempfile::tempdir().map(Self)
    }

    /// The variable that cargo must be given.
    pub fn variable(&self) -> (&'static str, &OsStr) {
        (VARIABLE, self.0.path().as_os_str())
    }

    /// Says that a program is run, so that a failure is not the build's.
    pub fn note_built() {
        note(BUILT, "");
    }

    pub(crate) fn note_remedy(remedy: &str) {
        note(REMEDY, remedy);
    }

    /// `lines` are rustc's, in JSON.
    pub(crate) fn note_errors(package: &str, lines: &[Vec<u8>]) {
        let messages = lines.iter().filter_map(|it| serde_json::from_slice::<Value>(it).ok());
        let errors = messages.filter(|it| it["level"] == "error").map(|it| {
            let parts = it["children"].as_array().into_iter().flatten().map(|it| &it["message"]);
            let parts = [&it["code"]["code"], &it["message"]].into_iter().chain(parts);
            String::from_iter(parts.filter_map(Value::as_str).flat_map(|it| [it, "\n"]))
        });
        let place = if env::var_os("CARGO_PRIMARY_PACKAGE").is_some() { "own" } else { "other" };
        note(ERRORS, &format!("{package} {place} {}", String::from_iter(errors)));
    }

    /// What to do about a run of cargo that has failed, if its build did and that is known.
    pub fn remedy(&self, manifest: Option<&Path>) -> Option<String> {
        let read = |name| fs::read_to_string(self.0.path().join(name)).ok();
        let errors = read(ERRORS);
        let failure = errors.as_ref().and_then(|it| {
            let mut parts = it.splitn(3, ' ');
            Some(Failure {
                package: parts.next()?,
                is_own: parts.next()? == "own",
                errors: parts.next()?,
            })
        });
        match (read(REMEDY), read(BUILT)) {
            (None, None) => {
                remedies::find(failure, &|arguments| remedies::cargo_tree(manifest, arguments))
            }
            (remedy, _) => remedy,
        }
    }
}

/// A note that cannot be left only costs the user a remedy.
fn note(name: &str, text: &str) {
    let file =
        env::var_os(VARIABLE).map(|folder| fs::File::create_new(Path::new(&folder).join(name)));
    let _ = file.map(|it| io::Write::write_all(&mut it?, text.as_bytes()));
}
