//! A child that cannot outlive its run.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::{Finished, system};
use crate::{Error, Result};
use samovar_command::Context;

/// How often a wait looks for Ctrl-C. The end of a process is noticed at once.
const INTERRUPT_POLL: Duration = Duration::from_millis(50);
const OUTPUT_POLL: Duration = Duration::from_millis(1);

/// What a process reads, and what is kept of what it writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Streams<'a> {
    /// Its standard input.
    pub input: &'a [u8],
    /// Throw its standard output away.
    pub discard_output: bool,
}

/// A running process. Dropping it kills it and all that it started.
///
/// Its streams are unnamed files, so that it never blocks on the lab and the lab takes no
/// processor time from it.
pub struct Process {
    child: Child,
    stdout: File,
    stderr: File,
    started: Instant,
    timeout: Duration,
    ended: Receiver<Instant>,
    reaped: bool,
}

impl Process {
    pub(crate) fn spawn(
        command: &mut Command,
        streams: Streams<'_>,
        timeout: Duration,
    ) -> io::Result<Self> {
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(streams.input)?;
        stdin.rewind()?;
        let output =
            if streams.discard_output { Stdio::null() } else { stdout.try_clone()?.into() };
        command.stdin(stdin).stdout(output).stderr(stderr.try_clone()?);

        let (announce_child, child_id) = mpsc::channel();
        let (announce_end, ended) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            system::await_end(child_id.recv().ok()?);
            announce_end.send(Instant::now()).ok()
        })?;
        let started = Instant::now();
        let child = command.spawn()?;
        let _ = announce_child.send(child.id());
        Ok(Self { child, stdout, stderr, started, timeout, ended, reaped: false })
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for a whole line that holds `text` on either stream, as a server prints when it is
    /// ready. Returns the line and the start-up time.
    pub fn wait_for_line(&mut self, text: &str) -> Result<(String, Duration)> {
        self.wait_for_nth_line(text, 0)
    }

    /// The same for one of several such lines on one stream, from 0.
    pub fn wait_for_nth_line(&mut self, text: &str, n: usize) -> Result<(String, Duration)> {
        loop {
            let ended = self.poll(OUTPUT_POLL)?;
            for stream in [&self.stdout, &self.stderr] {
                let content = contents(stream)?;
                let content = String::from_utf8_lossy(&content);
                let lines = content.split_inclusive('\n').filter(|line| line.ends_with('\n'));
                if let Some(line) = lines.filter(|line| line.contains(text)).nth(n) {
                    return Ok((line.trim_end().to_owned(), self.started.elapsed()));
                }
            }
            if let Some(ended) = ended {
                self.collect(ended)?.success()?;
                return Err(Error::failed(format!("it ended without printing {text:?}")));
            }
        }
    }

    /// Fails if it has ended, as a server must not before it is stopped.
    pub fn check_running(&mut self) -> Result<()> {
        let Some(ended) = self.poll(Duration::ZERO)? else { return Ok(()) };
        self.collect(ended)?.success()?;
        Err(Error::failed("it ended before it was ready"))
    }

    /// Waits for its end, whatever its status; see [`Finished::success`].
    pub fn wait(mut self) -> Result<Finished> {
        loop {
            if let Some(ended) = self.poll(INTERRUPT_POLL)? {
                return self.collect(ended);
            }
        }
    }

    /// Sends it SIGUSR1, which must not end it.
    pub fn notify(&self) {
        self.signal(libc::SIGUSR1);
    }

    /// Asks it to stop with SIGTERM, and waits for its end.
    pub fn stop(self) -> Result<Finished> {
        self.signal(libc::SIGTERM);
        self.wait()
    }

    /// Asks it to stop with SIGTERM, and kills it after `grace`. Ctrl-C does not cut this short.
    pub fn stop_within(self, grace: Duration) -> Result<Finished> {
        self.signal(libc::SIGTERM);
        self.kill_after(grace)
    }

    /// Stops servers that are connected to each other, as [`stop_within`](Self::stop_within) does.
    /// All are asked before any is waited for, as each waits for its peers to hang up.
    pub fn stop_together(all: Vec<Self>, grace: Duration) {
        all.iter().for_each(|process| process.signal(libc::SIGTERM));
        all.into_iter().for_each(|process| drop(process.kill_after(grace)));
    }

    fn kill_after(mut self, grace: Duration) -> Result<Finished> {
        let ended = self.ended.recv_timeout(grace).unwrap_or_else(|_| Instant::now());
        self.collect(ended)
    }

    /// What it has written to standard error, from this byte on.
    pub fn errors_from(&self, offset: u64) -> Result<Vec<u8>> {
        contents_from(&self.stderr, offset)
    }

    /// Waits a little, and returns the time of its end if it has ended.
    fn poll(&self, patience: Duration) -> Result<Option<Instant>> {
        let ended = match self.ended.recv_timeout(patience) {
            Ok(ended) => Some(ended),
            Err(mpsc::RecvTimeoutError::Disconnected) => Some(Instant::now()),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
        };
        system::check_interrupt()?;
        if ended.is_none() && self.started.elapsed() > self.timeout {
            let timeout = humantime::format_duration(self.timeout);
            return Err(Error::failed(format!("it did not end in {timeout}; raise --timeout")));
        }
        Ok(ended)
    }

    fn signal(&self, signal: libc::c_int) {
        if !self.reaped {
            system::signal_group(self.child.id(), signal);
        }
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        self.signal(libc::SIGKILL);
        // It may have left its group.
        let _ = self.child.kill();
        self.reaped = true;
        self.child.wait()
    }

    fn collect(&mut self, ended: Instant) -> Result<Finished> {
        Ok(Finished {
            status: self.reap().map_err(Error::failed)?,
            stdout: contents(&self.stdout)?,
            stderr: contents(&self.stderr)?,
            elapsed: ended - self.started,
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.reap();
    }
}

fn contents(file: &File) -> Result<Vec<u8>> {
    contents_from(file, 0)
}

/// Reads without moving the offset, which the child shares.
fn contents_from(file: &File, start: u64) -> Result<Vec<u8>> {
    let read = || {
        let length = file.metadata()?.len().saturating_sub(start);
        let mut content = vec![0; usize::try_from(length).unwrap_or(0)];
        file.read_exact_at(&mut content, start).map(|()| content)
    };
    read().map_err(|error| Error::failed(Context::new("cannot read its output", error)))
}
