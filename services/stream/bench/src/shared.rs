//! What all runs share: the simulated machine, and the logs.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;

use samovar_command::{Error, Output, Result};
use tempfile::TempDir;

use super::trial::Outcome;

#[derive(Default)]
pub(super) struct Shared {
    scratch: OnceCell<std::io::Result<TempDir>>,
    /// The files of `logs/`, by name.
    logs: RefCell<BTreeMap<String, Vec<u8>>>,
}

impl Shared {
    /// A simulated machine of the benchmark's own, so that it needs no home folder.
    pub fn machine(&self) -> Result<PathBuf> {
        match self.scratch.get_or_init(tempfile::tempdir) {
            Ok(folder) => Ok(folder.path().join("machine.json")),
            Err(cause) => Err(Error::failed(format!("no temporary folder ({cause}); set TMPDIR"))),
        }
    }

    pub fn log(&self, backend: &str, title: &str, outcome: &Outcome) {
        let report = outcome.report.to_text(true) + "\n";
        self.append(&format!("{backend}.out"), title, report.as_bytes());
        self.append(&format!("{backend}.err"), title, &outcome.server_log);
    }

    pub fn append(&self, file: &str, title: &str, text: &[u8]) {
        let entry = [b"# ", title.as_bytes(), b"\n", text, b"\n"].concat();
        self.logs.borrow_mut().entry(format!("logs/{file}")).or_default().extend(entry);
    }

    pub fn write_logs(&self, output: &Output) -> Result<()> {
        self.logs.borrow().iter().try_for_each(|(name, text)| output.write(name, text))
    }
}
