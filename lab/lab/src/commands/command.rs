//! `samovar bench command`: compares any shell commands by the wall clock.

use std::cell::Cell;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use clap::Args;

use crate::{
    Case, Description, Error, Request, Result, Runner, Sample, Streams, Suite, Trial, Variant,
};

const OVERHEAD_RUNS: usize = 20;
/// A command should take this many times as long as starting its shell.
const SAFE_MULTIPLE: u32 = 5;

#[derive(Args)]
struct CommandArgs {
    /// Shell commands, each with the name of its variant; the first is the baseline
    #[arg(required = true, value_name = "NAME=COMMAND")]
    commands: Vec<String>,
}

pub(super) struct Commands;

impl Suite for Commands {
    fn name(&self) -> &'static str {
        "command"
    }

    fn about(&self) -> &'static str {
        "Any shell commands, timed from start to exit"
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        CommandArgs::augment_args(command)
    }

    fn runs_by_default(&self) -> bool {
        false
    }

    fn describe(&self, _: &Request<'_>) -> Description {
        Description::default()
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let arguments: CommandArgs = request.arguments()?;
        let commands = arguments.commands.iter().map(|argument| split(argument));
        Ok(vec![Case::new("command").variants(variants(commands.collect::<Result<Vec<_>>>()?))])
    }
}

fn split(argument: &str) -> Result<(&str, &str)> {
    let parts = argument.split_once('=').map(|(name, script)| (name.trim(), script));
    parts.filter(|(name, script)| !name.is_empty() && !script.trim().is_empty()).ok_or_else(|| {
        Error::usage(format!("{argument:?} is not NAME=COMMAND; write it as in old='./run --fast'"))
    })
}

/// Variants from names and scripts. They share one measure of the overhead, which thus cannot
/// set them apart.
pub(super) fn variants<'a>(commands: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Variant> {
    let overhead = Rc::new(Cell::new(None));
    let variant = |(name, script): (&str, &str)| {
        Variant::new(name, Script { script: script.into(), overhead: overhead.clone() }).warm_up()
    };
    commands.into_iter().map(variant).collect()
}

struct Script {
    script: String,
    /// The least time that a shell with nothing to do was seen to take.
    overhead: Rc<Cell<Option<Duration>>>,
}

pub(super) fn time(script: &str, runner: &Runner<'_>) -> Result<Duration> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "--", script]);
    let streams = Streams { discard_output: true, ..Streams::default() };
    Ok(runner.spawn(shell, streams)?.wait()?.success()?.elapsed)
}

impl Trial for Script {
    fn prepare(&mut self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        if self.overhead.get().is_none() {
            let empty = (0..OVERHEAD_RUNS).map(|_| time("", runner)).collect::<Result<Vec<_>>>()?;
            self.overhead.set(empty.into_iter().min());
        }
        Ok(None)
    }

    fn run(&mut self, runner: &Runner<'_>) -> Result<Sample> {
        let elapsed = time(&self.script, runner)?;
        let overhead = self.overhead.get().unwrap_or_default();
        // A ratio needs positive times, which noise must not undo.
        let sample = Sample::seconds(elapsed.saturating_sub(overhead).max(elapsed / 10));
        Ok(match elapsed < overhead * SAFE_MULTIPLE {
            true => sample.warn("timing whole processes is too coarse for it; give it more work"),
            false => sample,
        })
    }
}
