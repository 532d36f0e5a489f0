//! Safe faces for the Linux calls that `std` lacks.
#![allow(unsafe_code)]

mod child;
mod clock;
mod free_memory;
mod mapping;
mod program;
mod run_queue;
mod signals;

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

pub use child::{end_as, run_in_place};
pub(crate) use clock::{Stopwatch, ThreadClock, process_time};
pub use free_memory::{available_memory, check_memory};
pub(crate) use mapping::Mapping;
pub use program::program_from_bytes;
pub(crate) use run_queue::time_in_run_queues;
pub(crate) use signals::{FAULT_SIGNALS, Interrupts, block_asynchronous_signals};

/// Turns a C function's -1 into its error.
pub(crate) fn check(result: impl Into<i64>) -> io::Result<()> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// `prctl`, whose arguments the kernel reads as full registers.
///
/// # Safety
/// Any pointer among `arguments` must be valid for `option`.
pub(crate) unsafe fn prctl(option: i32, [a, b]: [u64; 2]) -> io::Result<()> {
    // SAFETY: the caller's promise.
    check(unsafe { libc::prctl(option, a, b, 0u64, 0u64) })
}

/// Stops this thread's loads from speculating past earlier stores, as SGX does in an enclave.
pub(crate) fn disable_store_bypass() -> io::Result<()> {
    const SET_SPECULATION_CTRL: i32 = 53;
    const STORE_BYPASS: u64 = 0;
    const DISABLE: u64 = 4;
    // SAFETY: no pointers.
    unsafe { prctl(SET_SPECULATION_CTRL, [STORE_BYPASS, DISABLE]) }
}

/// Makes `command` run with the store-bypass mitigation on, as if it were an enclave.
pub fn with_store_bypass_mitigation(command: &mut Command) -> &mut Command {
    // SAFETY: one system call, which is safe between fork and exec. A failure is reported by
    // `CostModel::shortfall`.
    unsafe { command.pre_exec(|| disable_store_bypass().or(Ok(()))) }
}

/// Whether `fd` is ready for `events`, or has failed. If it `blocks`, it waits until that is so.
pub(crate) fn is_ready(fd: BorrowedFd, events: i16, blocks: bool) -> io::Result<bool> {
    let mut poll = libc::pollfd { fd: fd.as_raw_fd(), events, revents: 0 };
    loop {
        // SAFETY: one valid entry.
        match check(unsafe { libc::poll(&mut poll, 1, if blocks { -1 } else { 0 }) }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map(|()| poll.revents != 0),
        }
    }
}

/// `recv`, with its flags.
pub(crate) fn receive(socket: BorrowedFd, buffer: &mut [u8], flags: i32) -> io::Result<usize> {
    // SAFETY: the buffer is valid to write for its length.
    let length =
        unsafe { libc::recv(socket.as_raw_fd(), buffer.as_mut_ptr().cast(), buffer.len(), flags) };
    length.try_into().map_err(|_| io::Error::last_os_error())
}
