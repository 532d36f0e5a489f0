//! The process of one module, from the node's side and from its own.

use std::io::{self, Read, Seek, Write};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_events_protocol::node::Placement;
use samovar_events_protocol::{decode, encode};
use samovar_launch::{Launch, Program, ServeOptions, Supervised, SupervisedOption};

use super::Voice;

/// A module's process. Dropping it ends the module, and waits until its last words are in the log.
pub(super) struct Process {
    child: Option<Supervised>,
    reader: JoinHandle<()>,
}

impl Process {
    pub fn is_running(&mut self) -> bool {
        self.child.as_mut().is_some_and(Supervised::is_running)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child = None;
        // A native module may have left a child of its own, which holds the pipe open.
        let deadline = Instant::now() + Duration::from_millis(100);
        while !self.reader.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_micros(100));
        }
    }
}

/// Starts a module, which [`become_module`] then runs.
pub(super) fn start(
    options: &[String],
    heap_size: u64,
    placement: &Placement,
    program: &[u8],
    voice: &Voice,
) -> io::Result<Process> {
    let mut input = tempfile::tempfile()?;
    input.write_all(&encode(&(heap_size, placement), program))?;
    input.rewind()?;
    let arguments = ["events", "module"].into_iter().chain(options.iter().map(String::as_str));
    let ((child, output), voice) = (Supervised::disposable(arguments, input)?, voice.clone());
    let reader = thread::Builder::new().spawn(move || voice.follow(output))?;
    Ok(Process { child: Some(child), reader })
}

/// How a module is laid out and run. The deployer computes its measurement from the same.
pub fn launch(program: &'static [u8], heap_size: u64) -> Launch {
    Launch::new(Program::Given(program), heap_size)
}

/// Becomes the module that standard input describes. It ends when its connection to the node does.
pub fn become_module(supervised: &SupervisedOption, options: &ServeOptions) -> Result<()> {
    supervised.apply()?;
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).map_err(Error::failed)?;
    let ((heap_size, placement), program) = decode::<(u64, Placement)>(input.leak())
        .ok_or_else(|| Error::usage("only a node starts this; run `samovar events node`"))?;
    Launch { input: encode(&placement, &[]), ..launch(program, heap_size) }.run(options)
}
