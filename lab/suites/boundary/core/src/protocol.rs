//! What both halves agree on.

use std::hint::black_box;

use samovar_enclave::Function;

/// Hands in the answer to the last request, which the host checks, and returns the next one.
pub const NEXT_REQUEST: Function = Function::service(0);

/// Returns [`work`] of its argument, done by the host.
pub const WORK: Function = Function::service(1);

/// Returns its argument plus one.
pub const INCREMENT: Function = Function::service(2);

/// Takes a path. Opens that file, fills the reply from its start as far as it can, and closes it.
pub const READ_FILE: Function = Function::service(3);

/// Replies with its request.
pub const ECHO: Function = Function::service(4);

/// Starts a worker thread, and shares its [`Mailbox`](crate::switchless::Mailbox).
pub const START_WORKER: Function = Function::service(5);

/// Gives the processor to another thread, which an enclave cannot do by itself.
pub const YIELD: Function = Function::service(6);

/// How much of a file the file cases read.
pub const FILE_BYTES: usize = 8192;

const STEPS: u64 = 100;

/// What [`work`] adds.
pub const WORK_ADDS: u64 = STEPS * (STEPS - 1) / 2;

/// The published benchmark's work: a loop of 100 additions that the optimiser must keep.
#[inline(never)]
pub fn work(value: u64) -> u64 {
    (0..STEPS).fold(value, |sum, step| black_box(sum.wrapping_add(step)))
}
