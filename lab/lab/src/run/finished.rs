//! What a process leaves behind.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use crate::{Error, Result};

const QUOTED_CHARACTERS: usize = 300;

/// A process that has ended.
#[derive(Clone, Debug)]
pub struct Finished {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
    /// Wall-clock time from its start to its end.
    pub elapsed: Duration,
}

impl Finished {
    /// Itself if it succeeded, or else an error that quotes its last words.
    pub fn success(self) -> Result<Self> {
        let ending = match (self.status.code(), self.status.signal()) {
            (Some(0), _) => return Ok(self),
            (Some(code), _) => format!("it exited with status {code}"),
            (None, signal) => format!("it was killed by signal {}", signal.unwrap_or(0)),
        };
        let errors = String::from_utf8_lossy(&self.stderr);
        let telling = |line: &&str| !line.trim().is_empty() && !line.contains("RUST_BACKTRACE");
        let lines =
            errors.lines().take_while(|line| !line.to_ascii_lowercase().ends_with(" backtrace:"));
        Err(Error::failed(match lines.filter(telling).last() {
            Some(line) => {
                let quoted: String = line.trim().chars().take(QUOTED_CHARACTERS).collect();
                format!("{ending}: {}", crate::text::one_line(&quoted))
            }
            None => ending,
        }))
    }
}
