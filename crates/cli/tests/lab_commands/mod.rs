//! `bench command`, `bench selftest`, `compare` and `report`, as a user runs them.

mod bench;
mod command_options;
mod compare;
mod imports;
mod interrupt;
mod report;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// A folder to work in.
struct Desk(tempfile::TempDir);

struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    /// Runs `samovar` and checks its exit status.
    #[track_caller]
    fn run(&self, arguments: &[&str], code: i32) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let outcome = Outcome {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert_eq!(outcome.code, Some(code), "{arguments:?}\n{}{}", outcome.stdout, outcome.stderr);
        outcome
    }

    /// Checks that `samovar` refuses, in one line that names `cause`.
    #[track_caller]
    fn refuses(&self, arguments: &[&str], cause: &str) {
        let Outcome { stdout, stderr, .. } = self.run(arguments, 2);
        assert!(
            stdout.is_empty() && stderr.lines().count() == 1 && stderr.contains(cause),
            "{stderr}"
        );
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn results(&self, folder: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(folder.as_ref().join("results.json"))).unwrap()
    }
}

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}
