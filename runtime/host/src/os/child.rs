//! Running a program as if this process had become it.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::{io, mem, ptr};

/// Runs `command` to its end. Signals that are sent to this process go to it, and it dies with this
/// process.
pub fn run_in_place(command: &mut Command) -> io::Result<ExitStatus> {
    // SAFETY: the sets are initialised before use, and the calls between fork and exec are safe there.
    unsafe {
        let (mut held, mut info): (libc::sigset_t, libc::siginfo_t) = mem::zeroed();
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGCHLD] {
            libc::sigaddset(&mut held, signal);
        }
        // If it were ignored, the child's end would go unnoticed.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_BLOCK, &held, ptr::null_mut());
        command.pre_exec(move || {
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &held, ptr::null_mut());
            super::prctl(libc::PR_SET_PDEATHSIG, [libc::SIGKILL as u64, 0])
        });
        let mut child = command.spawn()?;
        loop {
            let signal = libc::sigwaitinfo(&held, &mut info);
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            // A terminal signals the child by itself.
            if signal > 0 && signal != libc::SIGCHLD && info.si_code != libc::SI_KERNEL {
                libc::kill(child.id().cast_signed(), signal);
            }
        }
    }
}

/// The code with which to end as a child did. If a signal killed that, it kills this process too.
pub fn end_as(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // SAFETY: zeros are an empty set, and nothing that follows relies on a handler.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::pthread_sigmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
            libc::raise(signal);
        }
    }
    status.code().and_then(|it| u8::try_from(it).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
