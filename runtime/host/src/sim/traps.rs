//! Making instructions fault that an ordinary process may use and an enclave may not.

use std::arch::x86_64::__cpuid_count;
use std::io;
use std::ops::Range;

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter,
};
use libc::{REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RIP};

use super::faults::Context;
use crate::os;

/// Raises SIGSYS for any system call made from `enclave`, which is aligned to its own size.
///
/// Seccomp does this on every kernel; syscall user dispatch got the mode that it needs only lately.
/// The filter binds this thread and those that it starts. It is a model and no sandbox.
pub(super) fn forbid_system_calls(enclave: Range<u64>) -> io::Result<()> {
    const INSTRUCTION_POINTER: u32 = 8;
    let step =
        |code: u32, k, jf| sock_filter { code: code.try_into().expect("16 bits"), jt: 0, jf, k };
    let halves = |value: u64| {
        [value & 0xffff_ffff, value >> 32].map(|it| u32::try_from(it).expect("32 bits"))
    };
    let (base, mask) = (halves(enclave.start), halves(!(enclave.end - enclave.start - 1)));
    let mut filter = Vec::new();
    for (half, at, steps_to_allow) in [(1, INSTRUCTION_POINTER + 4, 4), (0, INSTRUCTION_POINTER, 1)]
    {
        filter.extend([
            step(BPF_LD | BPF_W | BPF_ABS, at, 0),
            step(BPF_ALU | BPF_AND | BPF_K, mask[half], 0),
            step(BPF_JMP | BPF_JEQ | BPF_K, base[half], steps_to_allow),
        ]);
    }
    filter.extend(
        [libc::SECCOMP_RET_TRAP, libc::SECCOMP_RET_ALLOW]
            .map(|verdict| step(BPF_RET | BPF_K, verdict, 0)),
    );
    let program =
        libc::sock_fprog { len: filter.len().try_into().expect("8"), filter: filter.as_mut_ptr() };
    // Without this flag, kernels before 5.16 turn the store-bypass mitigation on.
    let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the program is valid for the call, which copies it.
    unsafe {
        os::prctl(libc::PR_SET_NO_NEW_PRIVS, [1, 0])?;
        os::check(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program))
    }
}

/// Makes CPUID fault on this thread. Returns whether the CPU can do that.
pub(super) fn set_cpuid_trapping(trap: bool) -> bool {
    const ARCH_SET_CPUID: u64 = 0x1012;
    // SAFETY: no pointers. The host's own CPUIDs are emulated below.
    unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_SET_CPUID, u64::from(!trap)) == 0 }
}

pub(super) fn is_protection_fault(signal: i32, info: &libc::siginfo_t) -> bool {
    signal == libc::SIGSEGV && info.si_code == libc::SI_KERNEL
}

/// Runs a CPUID for host code on a thread where it traps. Returns whether that was the fault.
pub(super) fn emulate_host_cpuid(
    signal: i32,
    info: &libc::siginfo_t,
    context: &mut Context,
) -> bool {
    const CPUID: [u8; 2] = [0x0f, 0xa2];
    // SAFETY: a protection fault comes from running an instruction, not from fetching it.
    if !is_protection_fault(signal, info) || !unsafe { context.is_at(&CPUID) } {
        return false;
    }
    #[allow(clippy::cast_possible_truncation, reason = "CPUID reads eax and ecx")]
    let (leaf, subleaf) = (context.get(REG_RAX) as u32, context.get(REG_RCX) as u32);
    set_cpuid_trapping(false);
    let answer = __cpuid_count(leaf, subleaf);
    set_cpuid_trapping(true);
    for (register, value) in
        [(REG_RAX, answer.eax), (REG_RBX, answer.ebx), (REG_RCX, answer.ecx), (REG_RDX, answer.edx)]
    {
        context.set(register, value.into());
    }
    context.set(REG_RIP, context.get(REG_RIP) + CPUID.len() as u64);
    true
}
