//! Times one command.

use std::cell::OnceCell;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use crate::{Error, Finished, Result, Runner, Sample, Streams, Trial, Variant};

const OVERHEAD_RUNS: usize = 20;
/// A command should take this many times as long as starting its shell.
const SAFE_MULTIPLE: u32 = 5;

/// What runs the commands. They share one measure of its overhead, which thus cannot set them apart.
pub(in crate::commands) struct Shell {
    /// Its program and options, or nothing if commands are run directly.
    words: Vec<String>,
    /// The least time that it was seen to take with nothing to do.
    overhead: OnceCell<Duration>,
}

fn words(text: &str) -> Result<Vec<String>> {
    shlex::split(text).filter(|it| !it.is_empty()).ok_or_else(|| {
        Error::usage(format!("{text:?} cannot be split into words; check its quotes"))
    })
}

impl Shell {
    pub(super) fn new(name: &str) -> Result<Rc<Self>> {
        let words = if name == "none" { Vec::new() } else { words(name)? };
        Ok(Rc::new(Self { words, overhead: OnceCell::new() }))
    }

    pub(in crate::commands) fn usual() -> Rc<Self> {
        Rc::new(Self { words: vec!["/bin/sh".into()], overhead: OnceCell::new() })
    }

    /// The command, unless it is clear already that it cannot be run.
    pub(super) fn checked(&self, command: String) -> Result<String> {
        self.command(&command).map(|_| command)
    }

    fn command(&self, script: &str) -> Result<Command> {
        let words = match self.words.is_empty() {
            true => words(script)?,
            // The space keeps a script that begins with a dash from being read as an option.
            false => [&self.words[..], &["-c".into(), format!(" {script}")]].concat(),
        };
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        Ok(command)
    }

    fn run(&self, script: &str, runner: &Runner<'_>) -> Result<Finished> {
        let streams = Streams { discard_output: true, ..Streams::default() };
        runner.spawn(self.command(script)?, streams)?.wait()
    }

    pub(in crate::commands) fn time(&self, script: &str, runner: &Runner<'_>) -> Result<Duration> {
        Ok(self.run(script, runner)?.success()?.elapsed)
    }
}

pub(in crate::commands) struct Script {
    pub(super) shell: Rc<Shell>,
    pub(super) command: String,
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
    /// The exit statuses that count as success.
    pub(super) accepted: Vec<u8>,
}

impl Script {
    pub(in crate::commands) fn new(shell: &Rc<Shell>, command: String) -> Self {
        Self { shell: shell.clone(), command, before: None, after: None, accepted: vec![0] }
    }

    pub(in crate::commands) fn variant(self, name: &str) -> Variant {
        Variant::new(name, self).warm_up()
    }

    fn untimed(&self, option: &str, script: Option<&str>, runner: &Runner<'_>) -> Result<()> {
        match script.map(|it| self.shell.time(it, runner)) {
            Some(Err(Error::Failed(why))) => {
                Err(Error::failed(format!("its {option} failed: {why}")))
            }
            other => other.transpose().map(drop),
        }
    }
}

impl Trial for Script {
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        if self.shell.overhead.get().is_none() && !self.shell.words.is_empty() {
            let empty = (0..OVERHEAD_RUNS).map(|_| self.shell.time("", runner));
            let empty = empty.collect::<Result<Vec<_>>>().map_err(|error| match error {
                Error::Failed(why) => {
                    Error::usage(format!("the shell does not work: {why}; check --shell"))
                }
                other => other,
            })?;
            self.shell.overhead.get_or_init(|| empty.into_iter().min().unwrap_or_default());
        }
        Ok(None)
    }

    fn set_up(&mut self, runner: &Runner<'_>) -> Result<()> {
        self.untimed("--prepare", self.before.as_deref(), runner)
    }

    fn tear_down(&mut self, runner: &Runner<'_>) -> Result<()> {
        self.untimed("--cleanup", self.after.as_deref(), runner)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        let finished = self.shell.run(&self.command, runner)?;
        let (elapsed, code) = (finished.elapsed, finished.status.code());
        if !self.accepted.iter().any(|it| Some(i32::from(*it)) == code) {
            finished.success()?;
            return Err(Error::failed("it exited with status 0, which --accept-status leaves out"));
        }
        let overhead = self.shell.overhead.get().copied().unwrap_or_default();
        // A ratio needs positive times, which noise must not undo.
        let sample = Sample::seconds(elapsed.saturating_sub(overhead).max(elapsed / 10));
        Ok(match elapsed < overhead * SAFE_MULTIPLE {
            true => sample.warn(
                "timing it through a shell is too coarse; give it more work, or use --shell none",
            ),
            false => sample,
        })
    }
}
