//! Saying why an enclave failed, and what to change.

mod backtrace;
mod fault;
mod panics;

use std::fmt;

use samovar_image::Size;

use backtrace::Backtrace;
pub(crate) use panics::PanicBuffer;

use crate::enclave::Running;
use crate::unwind::Unwinder;
use crate::usercalls::Violation;
use crate::{Fault, Position};

/// Why an enclave ended in failure.
#[derive(Debug)]
pub struct Crash {
    /// One line that names the cause and the remedy.
    pub message: String,
    backtrace: Backtrace,
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.message, self.backtrace)
    }
}

impl std::error::Error for Crash {}

/// Examines one thread after it has stopped for good.
pub(crate) struct Autopsy<'a> {
    enclave: &'a Running,
    thread: usize,
}

impl<'a> Autopsy<'a> {
    pub fn new(enclave: &'a Running, thread: usize) -> Self {
        Self { enclave, thread }
    }

    pub fn fault(&self, fault: Fault) -> Crash {
        let Running { image, platform, .. } = self.enclave;
        let message = fault::explain(fault, image, platform.base(), self.thread);
        Crash {
            message,
            backtrace: fault.place.map(|place| self.backtrace(Some(place))).unwrap_or_default(),
        }
    }

    pub fn violation(&self, usercall: &str, violation: Violation) -> Crash {
        let message = format!("the enclave's usercall `{usercall}` was refused: {violation}");
        Crash { message, backtrace: self.backtrace(None) }
    }

    /// The same for a call from a queue, which no thread is in.
    pub fn queued_violation(usercall: &str, violation: Violation) -> Crash {
        plain(&format!("the enclave's asynchronous usercall `{usercall}` was refused: {violation}"))
    }

    /// These threads are all that there are, and each waits for another.
    pub fn deadlock(enclave: &Running, threads: impl Iterator<Item = usize>) -> Crash {
        let stacks = threads.map(|it| {
            format!("\n\nthread {it} waits{}", Autopsy::new(enclave, it).backtrace(None))
        });
        plain(&format!(
            "every thread of the enclave waits for ever, so it is deadlocked; look for a lock or a \
             channel that no thread is left to release or send on{}",
            String::from_iter(stacks)
        ))
    }

    /// The enclave exited and said that it failed. `last_words` are a debug image's.
    pub fn failure(&self, last_words: &str) -> Crash {
        let (image, backtrace) = (&self.enclave.image, self.backtrace(None));
        if last_words.contains("memory allocation of")
            || backtrace.has("std::alloc::rust_oom")
            || backtrace.has("alloc::alloc::handle_alloc_error")
        {
            let message = format!(
                "the enclave's heap is exhausted ({}); raise `heap-size` in \
                 [package.metadata.fortanix-sgx], or --heap-size",
                Size(image.heap_size())
            );
            return Crash { message, backtrace };
        }
        if backtrace.has("std::sys::pal::sgx::abort_internal")
            || backtrace.has("std::process::abort")
        {
            return Crash { message: "the enclave aborted".into(), backtrace };
        }
        if image.runtime().debug {
            return plain(&match panics::exit_status(last_words) {
                Some(status) => format!("the enclave exited with status {status}"),
                None if panics::is_panic(last_words) => "the enclave panicked".into(),
                None => "the enclave exited with failure".into(),
            });
        }
        let unless_traced =
            if backtrace.is_named() { "" } else { ", or a full heap (--heap-size)" };
        plain(&format!(
            "the enclave exited with failure: an error status or a panic{unless_traced}; only a debug \
             image says which, so sign it with --debug"
        ))
    }

    pub fn main_returned(&self) -> Crash {
        plain("the enclave's main thread returned without `exit`; library enclaves cannot be run")
    }

    pub fn host_panic(&self) -> Crash {
        plain("the host panicked while serving the enclave")
    }

    /// From `place`, or else from the usercall that the thread is in.
    fn backtrace(&self, place: Option<Position>) -> Backtrace {
        let Running { image, platform, .. } = self.enclave;
        let (mut unwinder, mut offsets) =
            (Unwinder::new(image, &**platform, self.thread), Vec::new());
        if let Some(place) = place.or_else(|| unwinder.usercall_place()) {
            unwinder.walk(place, &mut offsets);
        }
        Backtrace::new(&offsets, image)
    }
}

fn plain(message: &str) -> Crash {
    Crash { message: message.into(), backtrace: Backtrace::default() }
}
