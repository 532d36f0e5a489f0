//! EENTER, in software.

use std::arch::asm;
use std::cell::Cell;

use samovar_image::Thread;

use crate::os::Mapping;
use crate::{Fault, PanicSink, Registers};

/// What the fault handler needs to know about the thread that it interrupts.
#[repr(C)]
pub(super) struct Visit {
    /// The host's stack pointer while the thread is inside, else 0.
    pub host_rsp: Cell<u64>,
    /// Where the host goes on after an exit.
    pub host_rip: Cell<u64>,
    /// The first address of the enclave, and the one after its last.
    pub bounds: Cell<(u64, u64)>,
    pub fault: Cell<Option<Fault>>,
    /// Points to a `&mut dyn PanicSink` while the thread is inside.
    pub panics: Cell<*mut ()>,
    gs_base: Cell<u64>,
}

thread_local! {
    // Constant and without a destructor, so that a signal handler may use it.
    pub(super) static VISIT: Visit = const {
        Visit {
            host_rsp: Cell::new(0),
            host_rip: Cell::new(0),
            bounds: Cell::new((0, 0)),
            fault: Cell::new(None),
            panics: Cell::new(std::ptr::null_mut()),
            gs_base: Cell::new(0),
        }
    };
}

/// Runs the enclave on this thread until it exits or faults.
///
/// # Safety
/// `memory` must hold a loaded image, `thread` must be one of its threads, and no other host thread
/// may be in it. The image is trusted to keep the ABI, as any code in the process is.
#[inline]
pub(super) unsafe fn enter(
    memory: &Mapping,
    thread: &Thread,
    mut registers: Registers,
    mut panics: &mut dyn PanicSink,
) -> Result<Registers, Fault> {
    VISIT.with(|visit| {
        let base = memory.base();
        // Linux programs leave GS alone, so it can stay the enclave's between entries. FS stays
        // the host's: Rust's SGX `std` does not use it.
        if visit.gs_base.replace(base + thread.locals) != base + thread.locals {
            const ARCH_SET_GS: u64 = 0x1001;
            // SAFETY: no host code reads GS.
            unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_SET_GS, base + thread.locals) };
            visit.bounds.set((base, memory.addresses().end));
        }
        let panic_buffer = panics.address();
        visit.panics.set((&raw mut panics).cast());
        // SAFETY: the enclave gets what EENTER gives it: the TCS in rbx, the return address in rcx
        // and the state-save index in rax. It comes back to that address with rsp restored, and so
        // does the fault handler. Every other register is saved here or declared as lost.
        unsafe {
            asm!(
                "push rbx",
                "push rbp",
                "lea rcx, [rip + 2f]",
                "mov [r12], rsp",
                "mov [r12 + 8], rcx",
                "mov rbx, r13",
                "xor eax, eax",
                "jmp r14",
                "2:",
                "pop rbp",
                "pop rbx",
                inout("rdi") registers[0],
                inout("rsi") registers[1],
                inout("rdx") registers[2],
                inout("r8") registers[3],
                inout("r9") registers[4],
                in("r10") panic_buffer,
                inout("r12") visit => _,
                inout("r13") base + thread.tcs => _,
                inout("r14") base + thread.entry => _,
                out("r15") _,
                clobber_abi("C"),
            );
        }
        visit.host_rsp.set(0);
        visit.fault.take().map_or(Ok(registers), Err)
    })
}

/// Executes the slow instructions of `std`'s entry and exit code, which reset the CPU's state, so
/// that the cost model can learn what a round trip costs before any padding.
pub(crate) fn imitate_round_trip() {
    /// An XSAVE area that says "everything in its first state", with the enclave's MXCSR.
    #[repr(C, align(64))]
    struct FirstState([u32; 4096]);
    static FIRST_STATE: FirstState = {
        let mut words = [0; 4096];
        words[6] = 0x1fbf;
        FirstState(words)
    };
    let mut control = [0u32; 4];
    // SAFETY: it resets the vector and x87 registers, which are declared as lost, and then puts
    // the host's control words back.
    unsafe {
        asm!(
            "stmxcsr [rsi]",
            "fnstcw [rsi + 4]",
            "mov eax, -1",
            "mov edx, -1",
            "xrstor [rdi]",
            "lfence",
            "ldmxcsr [rdi + 24]",
            "fldcw [rsi + 4]",
            "pushfq",
            "popfq",
            "lfence",
            "fstcw [rsi + 12]",
            "stmxcsr [rsi + 8]",
            "xrstor [rdi]",
            "push 0",
            "popfq",
            "fldcw [rsi + 4]",
            "ldmxcsr [rsi]",
            in("rdi") &FIRST_STATE,
            in("rsi") control.as_mut_ptr(),
            clobber_abi("C"),
        );
    }
}
