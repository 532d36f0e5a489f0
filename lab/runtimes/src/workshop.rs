//! Where a variant is built and run.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use samovar_command::text::one_line;
use samovar_command::{Context, Error, Result, tell};
use samovar_lab::{Runner, Streams};
use tempfile::TempDir;

/// How much of a failed build's output is shown, from each stream.
const LAST_LINES: usize = 20;

/// A temporary folder that only its owner can enter, with the Java sources in `java/`.
///
/// Nothing is kept between commands, so no build is stale and each build time is a measured one.
pub struct Workshop(TempDir);

impl Workshop {
    /// Makes one.
    pub fn new() -> Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("samovar-").permissions(private).tempdir();
        let workshop = Self(folder.map_err(unwritable)?);
        for (name, text) in crate::SOURCES {
            workshop.write(&format!("java/{name}"), text)?;
        }
        Ok(workshop)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Adds a file.
    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path().join(name);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| fs::write(&path, text)).map_err(unwritable)
    }

    /// A shell in the folder, which ends at the first command that fails. Arguments that are added
    /// become `"$@"`.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-ec", script, "sh"]).current_dir(self.path());
        command
    }

    /// Runs a build and returns its time. If it fails, the end of its output is shown.
    pub fn build(runner: &Runner<'_>, command: Command) -> Result<Duration> {
        let finished = runner.spawn(command, Streams::default())?.wait()?;
        if !finished.status.success() {
            for stream in [&finished.stdout, &finished.stderr] {
                let text = String::from_utf8_lossy(stream);
                for line in text.lines().skip(text.lines().count().saturating_sub(LAST_LINES)) {
                    tell(line);
                }
            }
        }
        let failed = |why| Error::failed(Context::new("its build failed", why));
        Ok(finished.success().map_err(failed)?.elapsed)
    }
}

fn unwritable(cause: io::Error) -> Error {
    Error::failed(Context::aside("cannot write a temporary folder", cause).remedy("set TMPDIR"))
}

/// What to install, if any of these is missing. Each is a program on the PATH or an absolute
/// path, and what provides it.
pub fn missing<'a>(needs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Option<String> {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_there = |tool: &str| env::split_paths(&path).any(|folder| folder.join(tool).exists());
    let (tools, mut remedies): (Vec<_>, Vec<_>) =
        needs.into_iter().filter(|(tool, _)| !is_there(tool)).unzip();
    remedies.dedup();
    let (tools, remedies) = (tools.join(", "), remedies.join(", and "));
    (!tools.is_empty()).then(|| one_line(&format!("it lacks {tools}; install {remedies}")))
}
