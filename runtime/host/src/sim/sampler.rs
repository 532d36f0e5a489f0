//! Interrupting an enclave thread as it uses processor time, and stepping it one instruction at a
//! time. The handlers run on the thread's signal stack, so nothing is written to the enclave's.

use std::arch::asm;
use std::cell::Cell;
use std::sync::Once;
use std::{io, mem, ptr};

use libc::{
    REG_EFL, REG_RAX, REG_RBP, REG_RBX, REG_RCX, REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP, c_int,
};
use samovar_image::code::GeneralRegisters;

use super::enter::VISIT;
use super::faults::Context;
use crate::{Position, os};

/// The kernel rounds this up to its own tick, which is 1 to 10 ms.
const INTERVAL_NANOSECONDS: i64 = 1_000_000;

const TRAP_FLAG: u64 = 0x100;
const DIRECTION_FLAG: u64 = 0x400;

/// What is told of one thread's interruptions. It is called in signal handlers.
pub(crate) trait Probe {
    /// The thread was in the host's code, which may hold any lock. So this must not lock or
    /// allocate.
    fn in_host(&self);

    /// The thread was in the enclave, whose code holds none of the host's locks. Returns whether
    /// to step it from here.
    fn inside(&self, place: Position) -> bool;

    /// The thread is about to run the instruction at `rip`, which may be the first one after an
    /// exit.
    fn step(&self, _rip: u64, _registers: &GeneralRegisters) -> Next {
        Next::Run
    }
}

/// What becomes of a thread that is being stepped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Next {
    /// It runs freely again.
    Run,
    /// It stops again after this instruction.
    Step,
    /// This instruction, of so many bytes, is done for it. Stepping would stop after each element.
    Repeat(Repeated, usize),
}

/// The repeated string instructions of which the SGX `std` makes `memcpy` and `memset`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeated {
    MoveBytes,
    MoveWords,
    StoreBytes,
    StoreWords,
}

thread_local! {
    // Constant and without destructors, so that a signal handler may use them.
    static PROBE: Cell<Option<*const dyn Probe>> = const { Cell::new(None) };
    static STEPPING: Cell<bool> = const { Cell::new(false) };
}

/// A thread's timer. Dropping it ends the thread's interruptions.
struct Timer(libc::timer_t);

/// Does `work` while `probe` hears of this thread's interruptions. The thread must have a
/// [gate](crate::Platform::gate) of the simulator, which gives it a stack for handlers.
pub(crate) fn sampled<T>(probe: &dyn Probe, work: impl FnOnce() -> T) -> io::Result<T> {
    install_handler();
    let _timer = Timer::start()?;
    // SAFETY: only the lifetime changes, and the timer clears the pointer before this returns.
    PROBE.set(Some(unsafe { mem::transmute::<&dyn Probe, &'static dyn Probe>(probe) }));
    Ok(work())
}

fn install_handler() {
    static INSTALLED: Once = Once::new();
    // SAFETY: zeros are a valid `sigaction`, and the handler has the SA_SIGINFO type.
    INSTALLED.call_once(|| unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_tick as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(libc::SIGPROF, &action, ptr::null_mut());
    });
}

impl Timer {
    /// It counts processor time, so a thread that is blocked is left alone.
    fn start() -> io::Result<Self> {
        let interval = libc::timespec { tv_sec: 0, tv_nsec: INTERVAL_NANOSECONDS };
        let times = libc::itimerspec { it_interval: interval, it_value: interval };
        // SAFETY: zeros are valid for both structures, and every pointer outlives its call.
        unsafe {
            let (mut event, mut set): (libc::sigevent, libc::sigset_t) = mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = libc::SIGPROF;
            event.sigev_notify_thread_id = libc::gettid();
            let mut id = ptr::null_mut();
            os::check(libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut id))?;
            let timer = Self(id);
            libc::sigaddset(&mut set, libc::SIGPROF);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, ptr::null_mut());
            os::check(libc::timer_settime(id, 0, &times, ptr::null_mut())).map(|()| timer)
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        PROBE.set(None);
        // SAFETY: the timer exists, and is not used again.
        unsafe { libc::timer_delete(self.0) };
    }
}

fn with_probe(tell: impl FnOnce(&dyn Probe)) {
    if let Some(probe) = PROBE.get() {
        // SAFETY: `sampled` is still running on this thread, or else the pointer would be gone.
        // The interrupted code may be about to read `errno`, which is this thread's own.
        unsafe {
            let errno = *libc::__errno_location();
            tell(&*probe);
            *libc::__errno_location() = errno;
        }
    }
}

extern "C" fn on_tick(_: c_int, _: *mut libc::siginfo_t, context: *mut libc::c_void) {
    // SAFETY: the kernel passes it to an SA_SIGINFO handler, for its sole use.
    let mut context = Context::new(unsafe { &mut *context.cast::<libc::ucontext_t>() });
    let [rip, rsp, rbp] = [REG_RIP, REG_RSP, REG_RBP].map(|register| context.get(register));
    let (start, end) = VISIT.with(|visit| visit.bounds.get());
    with_probe(|probe| match (start..end).contains(&rip) {
        _ if STEPPING.get() => {}
        false => probe.in_host(),
        true if probe.inside(Position { rip, rsp, rbp }) => step(probe, &mut context),
        true => {}
    });
}

/// Handles a debug trap. Returns whether it came from stepping.
pub(super) fn on_trap(context: &mut Context) -> bool {
    let is_ours = STEPPING.get();
    if is_ours {
        with_probe(|probe| step(probe, context));
    }
    is_ours
}

fn step(probe: &dyn Probe, context: &mut Context) {
    use libc::{REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    let registers = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9,
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    let again = loop {
        match probe.step(context.get(REG_RIP), &registers.map(|it| context.get(it))) {
            Next::Repeat(instruction, length) => {
                repeat(instruction, context);
                context.set(REG_RIP, context.get(REG_RIP) + length as u64);
            }
            next => break next == Next::Step,
        }
    };
    STEPPING.set(again);
    context.set(REG_EFL, context.get(REG_EFL) & !TRAP_FLAG | if again { TRAP_FLAG } else { 0 });
}

fn repeat(instruction: Repeated, context: &mut Context) {
    let [mut to, mut from, mut count] = [REG_RDI, REG_RSI, REG_RCX].map(|it| context.get(it));
    macro_rules! run {
        ($instruction:literal) => {
            // SAFETY: it is the instruction that the enclave was about to run, with its registers,
            // and the image is trusted as any code in the process is. A fault ends the enclave as
            // its own would. The direction flag is clear again afterwards.
            unsafe {
                asm!(
                    "test {backwards}, {backwards}", "jz 2f", "std", "2:", $instruction, "cld",
                    backwards = in(reg) context.get(REG_EFL) & DIRECTION_FLAG,
                    in("rax") context.get(REG_RAX),
                    inout("rdi") to, inout("rsi") from, inout("rcx") count,
                    options(nostack),
                )
            }
        };
    }
    match instruction {
        Repeated::MoveBytes => run!("rep movsb"),
        Repeated::MoveWords => run!("rep movsq"),
        Repeated::StoreBytes => run!("rep stosb"),
        Repeated::StoreWords => run!("rep stosq"),
    }
    for (register, value) in [(REG_RDI, to), (REG_RSI, from), (REG_RCX, count)] {
        context.set(register, value);
    }
}
