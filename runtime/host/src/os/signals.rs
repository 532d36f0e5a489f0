//! Which thread gets which signal.

use std::{mem, ptr};

/// Signals that an instruction raises, which cannot be put off.
pub(crate) const FAULT_SIGNALS: [i32; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS];

/// Leaves asynchronous signals to other threads. A handler would write 3 KB onto whichever stack
/// it interrupts, and that may be an enclave's.
pub(crate) fn block_asynchronous_signals() {
    // SAFETY: the set is initialised before use, and only this thread's mask changes.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigfillset(&mut set);
        for signal in FAULT_SIGNALS {
            libc::sigdelset(&mut set, signal);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &set, ptr::null_mut());
    }
}

/// SIGINT, SIGTERM and SIGUSR1, held back until a thread asks for one.
pub(crate) struct Interrupts(libc::sigset_t);

impl Interrupts {
    /// Holds them for this thread and for those that it starts.
    pub fn hold() -> Self {
        // SAFETY: the set is initialised before use, and only this thread's mask changes.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, libc::SIGINT);
            libc::sigaddset(&mut set, libc::SIGTERM);
            libc::sigaddset(&mut set, libc::SIGUSR1);
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
            Self(set)
        }
    }

    /// Calls `on_mark` at each SIGUSR1, until one of the others arrives. A second one then has its
    /// usual effect, on this thread.
    pub fn wait(self, on_mark: impl Fn(), then: impl FnOnce()) -> ! {
        let mut signal = 0;
        // SAFETY: the set is valid, and so is the place for the signal's number.
        unsafe {
            while libc::sigwait(&self.0, &mut signal) == 0 && signal == libc::SIGUSR1 {
                on_mark();
            }
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &self.0, ptr::null_mut());
        }
        then();
        loop {
            std::thread::park();
        }
    }
}
