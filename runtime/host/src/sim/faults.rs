//! Turning a signal from enclave code into what hardware makes of the exception: the thread leaves
//! the enclave, and the host is told why.

use std::sync::OnceLock;
use std::{io, mem, ptr};

use libc::{REG_EFL, REG_ERR, REG_RAX, REG_RBP, REG_RBX, REG_RIP, REG_RSP, REG_TRAPNO, c_int};
use sgx_isa::Enclu;

use super::enter::{VISIT, Visit};
use super::patch::PANIC_TRAP;
use super::{leaves, sampler, traps};
use crate::os::{self, FAULT_SIGNALS, Mapping};
use crate::{Fault, FaultKind, PanicSink, Position};

const HANDLER_STACK: usize = 256 << 10;
const ENCLU: [u8; 3] = [0x0f, 0x01, 0xd7];

/// The handlers from before ours, for faults that are not an enclave's.
static PREVIOUS: OnceLock<[libc::sigaction; FAULT_SIGNALS.len()]> = OnceLock::new();

pub(super) fn install_handlers() {
    PREVIOUS.get_or_init(|| {
        FAULT_SIGNALS.map(|signal| {
            // SAFETY: zeros are a valid `sigaction`, and the handler has the SA_SIGINFO type.
            unsafe {
                let (mut action, mut previous): (libc::sigaction, _) = mem::zeroed();
                action.sa_sigaction = on_signal as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
                // A sample that falls due in a handler belongs to the instruction that trapped.
                libc::sigaddset(&mut action.sa_mask, libc::SIGPROF);
                libc::sigaction(signal, &action, &mut previous);
                previous
            }
        })
    });
}

/// Without one, a handler would run on the enclave's stack, which may be the one that overflowed.
pub(super) fn give_thread_a_handler_stack() -> io::Result<()> {
    let memory = Mapping::data(HANDLER_STACK as u64)?;
    let stack =
        libc::stack_t { ss_sp: memory.base() as *mut _, ss_flags: 0, ss_size: HANDLER_STACK };
    // SAFETY: the memory is used for nothing else and is never unmapped.
    os::check(unsafe { libc::sigaltstack(&stack, ptr::null_mut()) })
}

/// The registers of the interrupted code, which it gets back when the handler returns.
pub(super) struct Context<'a>(&'a mut [i64; 23]);

#[allow(clippy::cast_sign_loss, reason = "register numbers are small and positive")]
impl<'a> Context<'a> {
    pub fn new(context: &'a mut libc::ucontext_t) -> Self {
        Self(&mut context.uc_mcontext.gregs)
    }

    pub fn get(&self, register: c_int) -> u64 {
        self.0[register as usize].cast_unsigned()
    }

    pub fn set(&mut self, register: c_int, value: u64) {
        self.0[register as usize] = value.cast_signed();
    }

    /// Whether the instruction at `rip` is `opcode`.
    ///
    /// # Safety
    /// The CPU must have fetched and decoded that instruction. No byte past it is read.
    pub unsafe fn is_at(&self, opcode: &[u8]) -> bool {
        // SAFETY: the caller's promise; each byte is read only if the ones before it matched.
        (self.get(REG_RIP)..).zip(opcode).all(|(at, byte)| unsafe { *(at as *const u8) == *byte })
    }
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut libc::c_void) {
    // SAFETY: the kernel passes both to an SA_SIGINFO handler, for its sole use.
    let (info, context) = unsafe { (&*info, &mut *context.cast::<libc::ucontext_t>()) };
    let mut context = Context::new(context);
    let sent_by_a_process = info.si_code <= 0;
    if sent_by_a_process || !VISIT.with(|visit| handle(signal, info, &mut context, visit)) {
        pass_on(signal, sent_by_a_process || signal == libc::SIGTRAP || signal == libc::SIGSYS);
    }
}

/// Returns whether the signal was the simulator's business.
fn handle(signal: c_int, info: &libc::siginfo_t, context: &mut Context, visit: &Visit) -> bool {
    if signal == libc::SIGTRAP && info.si_code == libc::TRAP_TRACE && sampler::on_trap(context) {
        return true;
    }
    let (start, end) = visit.bounds.get();
    let in_enclave_code = (start..end).contains(&context.get(REG_RIP));
    if !in_enclave_code && traps::emulate_host_cpuid(signal, info, context) {
        return true;
    }
    if visit.host_rsp.get() == 0 {
        return false;
    }
    // ENCLU is an invalid opcode without SGX, and a protection fault outside an enclave with it.
    let decoded = signal == libc::SIGILL || traps::is_protection_fault(signal, info);
    // SAFETY: both exceptions come from decoding or running an instruction, not from fetching it.
    let is_at = |opcode| in_enclave_code && decoded && unsafe { context.is_at(opcode) };
    let (at_enclu, at_panic_trap) = (is_at(&ENCLU), is_at(PANIC_TRAP));
    let mut place = Position {
        rip: context.get(REG_RIP),
        rsp: context.get(REG_RSP),
        rbp: context.get(REG_RBP),
    };
    if at_enclu && emulate_enclu(context, start) {
        return true;
    }
    if at_panic_trap {
        // SAFETY: `enter` set the pointer and is still waiting. The handler interrupted enclave
        // code, which holds none of the host's locks, so any host code may run here.
        unsafe { (*visit.panics.get().cast::<&mut dyn PanicSink>()).about_to_write(place) };
        context.set(REG_RAX, 0);
        context.set(REG_RIP, place.rip + PANIC_TRAP.len() as u64);
        return true;
    }
    let kind = if signal == libc::SIGSYS {
        // The thread is already past the two-byte instruction.
        place.rip -= 2;
        FaultKind::Instruction
    } else if at_enclu {
        // A refused leaf is the same fault, whichever exception this CPU gave.
        FaultKind::Instruction
    } else {
        // SAFETY: the union's address is set for every fault signal.
        let address = unsafe { info.si_addr() } as u64;
        FaultKind::of_exception(context.get(REG_TRAPNO), context.get(REG_ERR), address)
    };
    visit.fault.set(Some(Fault { kind, place: Some(place) }));
    context.set(REG_RIP, visit.host_rip.get());
    context.set(REG_RSP, visit.host_rsp.get());
    context.set(REG_EFL, 0);
    true
}

/// Returns whether the leaf is one that the simulator has, and its operands are valid.
fn emulate_enclu(context: &mut Context, base: u64) -> bool {
    let leaf = u32::try_from(context.get(REG_RAX) & 0xffff_ffff).map(Enclu::try_from);
    match leaf {
        Ok(Ok(Enclu::EExit)) => context.set(REG_RIP, context.get(REG_RBX)),
        Ok(Ok(leaf)) if leaves::emulate(leaf, base, context).is_some() => {
            context.set(REG_RIP, context.get(REG_RIP) + ENCLU.len() as u64);
        }
        _ => return false,
    }
    true
}

/// Puts the earlier handler back. A faulting instruction then runs again and reaches it; other
/// signals must be raised again.
fn pass_on(signal: c_int, raise: bool) {
    let previous =
        PREVIOUS.get().into_iter().flatten().zip(FAULT_SIGNALS).find(|it| it.1 == signal);
    // SAFETY: these calls are safe in a handler, and the action was this signal's own.
    unsafe {
        match previous {
            Some((action, _)) if !raise => drop(libc::sigaction(signal, action, ptr::null_mut())),
            _ => drop((libc::signal(signal, libc::SIG_DFL), libc::raise(signal))),
        }
    }
}
