//! The buffer in which a debug image leaves a panic's message.

use std::env;
use std::io::{self, Write};

use samovar_abi::usercall::{PANIC_BUFFER_SIZE, WORD};

use super::Backtrace;
use crate::enclave::Running;
use crate::unwind::Unwinder;
use crate::usercalls::UserSlice;
use crate::{PanicSink, Position};

/// One thread's buffer.
pub(crate) struct PanicBuffer<'a> {
    enclave: &'a Running,
    thread: usize,
    buffer: UserSlice,
    /// The stack of the panic whose message is in the buffer.
    stack: Vec<u64>,
    last_message: String,
}

impl<'a> PanicBuffer<'a> {
    pub fn new(enclave: &'a Running, thread: usize) -> io::Result<Self> {
        let buffer = enclave.memory.alloc(PANIC_BUFFER_SIZE as u64, WORD as u64)?;
        buffer.with(|bytes| bytes.fill(0));
        Ok(Self { enclave, thread, buffer, stack: Vec::new(), last_message: String::new() })
    }

    /// Prints what the thread wrote since it entered. Doing so at every exit also shows the
    /// panics that do not end the enclave, as a native program would.
    #[inline]
    pub fn relay(&mut self) {
        if self.buffer.with(|bytes| bytes[0]) != 0 {
            self.print();
        }
    }

    pub fn last_message(&self) -> &str {
        &self.last_message
    }

    #[cold]
    fn print(&mut self) {
        let bytes = self.buffer.to_vec();
        self.buffer.with(|bytes| bytes.fill(0));
        let text =
            String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default());
        if exit_status(&text).is_none() {
            // An enclave has no environment, so `std`'s advice about one is of no use.
            let lines: Vec<_> =
                text.lines().filter(|line| !line.starts_with("note: run with")).collect();
            let wanted =
                is_panic(&text) && env::var_os("RUST_BACKTRACE").is_none_or(|it| it != "0");
            let backtrace = wanted.then(|| Backtrace::new(&self.stack, &self.enclave.image));
            let _ = writeln!(io::stderr(), "{}{}", lines.join("\n"), backtrace.unwrap_or_default());
        }
        self.stack.clear();
        self.last_message = text.into_owned();
    }
}

impl PanicSink for PanicBuffer<'_> {
    fn address(&self) -> u64 {
        self.buffer.address()
    }

    fn about_to_write(&mut self, place: Position) {
        // `std` uses the buffer once for each entry, so only the first message is kept.
        if self.stack.is_empty() {
            let mut unwinder =
                Unwinder::new(&self.enclave.image, &*self.enclave.platform, self.thread);
            if let Some(caller) = unwinder.caller_of_new_call(place) {
                unwinder.walk(caller, &mut self.stack);
            }
        }
    }
}

pub(super) fn is_panic(message: &str) -> bool {
    message.contains("panicked at")
}

/// The status in what `std` writes when a program ends with one that is not 0.
pub(super) fn exit_status(message: &str) -> Option<&str> {
    message.strip_prefix("Exited with status code ")
}
