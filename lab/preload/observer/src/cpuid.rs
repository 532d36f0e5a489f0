//! Answering CPUID as if the CPU had only the features that the program was compiled for, which
//! is all that an enclave knows. The program's CPUID instructions have been replaced by [`TRAP`].

use std::arch::x86_64::__cpuid_count;
use std::sync::OnceLock;
use std::{mem, ptr};

use libc::{REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RIP};

/// An invalid opcode as long as CPUID's, which no compiler emits.
const TRAP: [u8; 2] = [0x0f, 0x04];

/// One register of CPUID's answers that lists features.
struct FeatureWord {
    leaf: u32,
    subleaf: Option<u32>,
    /// 0 to 3 for eax to edx.
    register: usize,
    /// Bits that say nothing about instructions that a library would choose.
    always: u32,
    /// Each feature's bit, by rustc's name for it. All other bits are hidden.
    features: &'static [(&'static str, u32)],
}

#[rustfmt::skip]
const WORDS: [FeatureWord; 5] = [
    FeatureWord { leaf: 1, subleaf: None, register: 2, always: 1 << 26 | 1 << 27 | 1 << 31, features: &[
        ("sse3", 0), ("pclmulqdq", 1), ("ssse3", 9), ("fma", 12), ("cmpxchg16b", 13), ("sse4.1", 19),
        ("sse4.2", 20), ("movbe", 22), ("popcnt", 23), ("aes", 25), ("avx", 28), ("f16c", 29),
        ("rdrand", 30),
    ] },
    FeatureWord { leaf: 7, subleaf: Some(0), register: 1, always: 0, features: &[
        ("bmi1", 3), ("avx2", 5), ("bmi2", 8), ("avx512f", 16), ("avx512dq", 17), ("rdseed", 18),
        ("adx", 19), ("avx512ifma", 21), ("avx512cd", 28), ("sha", 29), ("avx512bw", 30),
        ("avx512vl", 31),
    ] },
    FeatureWord { leaf: 7, subleaf: Some(0), register: 2, always: 0, features: &[
        ("avx512vbmi", 1), ("avx512vbmi2", 6), ("gfni", 8), ("vaes", 9), ("vpclmulqdq", 10),
        ("avx512vnni", 11), ("avx512bitalg", 12), ("avx512vpopcntdq", 14),
    ] },
    FeatureWord { leaf: 7, subleaf: Some(1), register: 0, always: 0, features: &[
        ("sha512", 0), ("sm3", 1), ("sm4", 2), ("avxvnni", 4), ("avx512bf16", 5), ("avxifma", 23),
    ] },
    FeatureWord { leaf: 0x8000_0001, subleaf: None, register: 2, always: 1, features: &[
        ("lzcnt", 5), ("sse4a", 6),
    ] },
];

/// The bits of each of [`WORDS`] that stay visible.
static VISIBLE: OnceLock<[u32; WORDS.len()]> = OnceLock::new();

/// `features` are rustc's names, with commas between.
pub(crate) fn answer_with_only(features: &str) {
    let visible = |word: &FeatureWord| {
        let enabled =
            word.features.iter().filter(|(name, _)| features.split(',').any(|it| it == *name));
        enabled.fold(word.always, |bits, (_, bit)| bits | 1 << bit)
    };
    VISIBLE.get_or_init(|| WORDS.each_ref().map(visible));
    // SAFETY: zeros are a valid `sigaction`, and the handler has the SA_SIGINFO type.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_trap as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGILL, &action, ptr::null_mut());
    }
}

#[allow(clippy::cast_sign_loss, clippy::cast_possible_truncation, reason = "registers are bits")]
extern "C" fn on_trap(_: i32, _: *mut libc::siginfo_t, context: &mut libc::ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    let instruction = registers[REG_RIP as usize] as *const u8;
    // SAFETY: the CPU has decoded these bytes; the second is read only after an escape byte.
    if unsafe { *instruction != TRAP[0] || *instruction.add(1) != TRAP[1] } {
        // SAFETY: safe in a handler. The instruction runs again, and ends the program.
        unsafe { libc::signal(libc::SIGILL, libc::SIG_DFL) };
        return;
    }
    let (leaf, subleaf) = (registers[REG_RAX as usize] as u32, registers[REG_RCX as usize] as u32);
    let real = __cpuid_count(leaf, subleaf);
    let mut answer = [real.eax, real.ebx, real.ecx, real.edx];
    for (word, visible) in WORDS.iter().zip(VISIBLE.get().into_iter().flatten()) {
        if word.leaf == leaf && word.subleaf.is_none_or(|it| it == subleaf) {
            answer[word.register] &= visible;
        }
    }
    for (register, value) in [REG_RAX, REG_RBX, REG_RCX, REG_RDX].into_iter().zip(answer) {
        registers[register as usize] = value.into();
    }
    registers[REG_RIP as usize] += 2;
}
