//! The system calls that the standard library lacks.
#![allow(unsafe_code)]

use std::io;
use std::mem::{size_of, zeroed};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_interrupt(_signal: libc::c_int) {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

/// From now on Ctrl-C, SIGTERM and a closed terminal only make [`check_interrupt`] fail.
pub(crate) fn catch_interrupts() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler only stores to an atomic, which is async-signal-safe.
        unsafe {
            let before = libc::signal(signal, note_interrupt as *const () as libc::sighandler_t);
            if signal == libc::SIGHUP && before == libc::SIG_IGN {
                // The user ran `nohup`.
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

pub(crate) fn check_interrupt() -> crate::Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(crate::Error::Interrupted) } else { Ok(()) }
}

/// Makes the command lead a process group, die with the calling thread, and stay on `cpus` if
/// there are any.
pub(crate) fn confine(command: &mut Command, cpus: &[usize]) {
    let parent = std::process::id().cast_signed();
    let pinned = !cpus.is_empty();
    // SAFETY: a CPU set is an array of integers, for which zero is valid.
    let mut set: libc::cpu_set_t = unsafe { zeroed() };
    for &cpu in cpus {
        // SAFETY: this indexes that array with a bounds check.
        unsafe { libc::CPU_SET(cpu, &mut set) };
    }
    let in_child = move || {
        // SAFETY: plain system calls, whose one pointer is to a set of the size given.
        let failed = unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) != 0
                || libc::getppid() != parent
                || pinned && libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &set) != 0
        };
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: the closure neither allocates nor locks, so it may run between fork and exec.
    unsafe { command.process_group(0).pre_exec(in_child) };
}

/// Signals the group that a child leads. The child must not have been reaped, or its number
/// might belong to another process by now.
pub(crate) fn signal_group(leader: u32, signal: libc::c_int) {
    // SAFETY: sending a signal touches no memory.
    unsafe { libc::killpg(leader.cast_signed(), signal) };
}

/// Blocks until a child has ended, and leaves it unreaped.
pub(crate) fn await_end(child: u32) {
    // SAFETY: zero is a valid `siginfo_t`, and the kernel writes only within it.
    let wait = || unsafe {
        libc::waitid(libc::P_PID, child, &mut zeroed(), libc::WEXITED | libc::WNOWAIT)
    };
    while wait() != 0 && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted {}
}

/// The CPUs on which this process may run.
pub(crate) fn allowed_cpus() -> Vec<usize> {
    // SAFETY: zero is a valid set; the kernel is told its size; indices stay below that size.
    unsafe {
        let mut set: libc::cpu_set_t = zeroed();
        libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut set);
        (0..size_of::<libc::cpu_set_t>() * 8).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
    }
}

/// The processor time of this process and of the children that it has reaped.
pub(crate) fn own_cpu_time() -> Duration {
    cpu_time(libc::RUSAGE_SELF) + cpu_time(libc::RUSAGE_CHILDREN)
}

/// The processor time of the calling thread.
pub fn thread_cpu_time() -> Duration {
    cpu_time(libc::RUSAGE_THREAD)
}

fn cpu_time(who: libc::c_int) -> Duration {
    // SAFETY: zero is a valid `rusage`, and the kernel writes only within it.
    let usage = unsafe {
        let mut usage: libc::rusage = zeroed();
        libc::getrusage(who, &mut usage);
        usage
    };
    let duration = |time: libc::timeval| {
        Duration::from_secs(time.tv_sec.cast_unsigned())
            + Duration::from_micros(time.tv_usec.cast_unsigned())
    };
    duration(usage.ru_utime) + duration(usage.ru_stime)
}
