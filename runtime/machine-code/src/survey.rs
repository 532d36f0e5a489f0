//! What an image's machine code is made of, found by decoding all of it.

use std::collections::BTreeSet;
use std::fmt;

use iced_x86::{Code, Decoder, DecoderOptions, EncodingKind, FlowControl, OpKind};
pub use iced_x86::{CpuidFeature, Instruction, Mnemonic};

/// `std`'s hand-written entry code has five fenced returns however it was built.
const FENCED_RETURNS_IN_ANY_IMAGE: usize = 8;

/// The facts about a stretch of code. It may hold instructions that never run.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// Whether it touches the AVX registers.
    pub uses_avx: bool,
    /// Whether it touches the AVX-512 registers.
    pub uses_avx512: bool,
    /// The CPU features that its instructions belong to.
    pub features: BTreeSet<CpuidFeature>,
    /// Instructions that fault in an enclave.
    pub illegal: Vec<Illegal>,
    /// The offsets of the returns that no fence guards.
    pub bare_returns: Vec<u64>,
    fenced_returns: usize,
}

/// An instruction that faults in an enclave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Illegal {
    /// Its offset in the enclave.
    pub offset: u64,
    /// Its name, such as `CPUID`.
    pub name: String,
    /// Whether SGX2 CPUs allow it.
    pub sgx1_only: bool,
}

/// How much of the code is hardened against load value injection, judged by its returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hardening {
    /// All of it.
    Lvi,
    /// Some: hardened code was linked with code that is not.
    Partial,
    /// None.
    None,
}

impl fmt::Display for Hardening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lvi => "lvi",
            Self::Partial => "partial",
            Self::None => "none",
        })
    }
}

/// The instructions of `code`, which starts at `offset`.
pub fn decode(code: &[u8], offset: u64) -> impl Iterator<Item = Instruction> {
    Decoder::with_ip(64, code, offset, DecoderOptions::NONE).into_iter()
}

/// An instruction's name as the manual prints it.
pub fn name(instruction: &Instruction) -> String {
    format!("{:?}", instruction.mnemonic()).to_uppercase()
}

/// Whether every SGX CPU refuses this in an enclave: the Intel SDM's table "Illegal Instructions
/// Inside an Enclave".
pub fn is_illegal(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let loads_segment = matches!(instruction.mnemonic(), Mov | Pop)
        && instruction.op0_kind() == OpKind::Register
        && instruction.op0_register().is_segment_register();
    let far = instruction.is_call_far_indirect() || instruction.is_jmp_far_indirect();
    loads_segment
        || far
        || matches!(
            instruction.mnemonic(),
            Cpuid
                | Getsec
                | Rdpmc
                | Sgdt
                | Sidt
                | Sldt
                | Str
                | Smsw
                | Vmcall
                | Vmfunc
                | In
                | Insb
                | Insw
                | Insd
                | Out
                | Outsb
                | Outsw
                | Outsd
                | Retf
                | Int
                | Iret
                | Iretd
                | Iretq
                | Lfs
                | Lgs
                | Lss
                | Syscall
                | Sysenter
        )
}

/// Whether it needs the AVX-512 registers to be enabled.
pub fn is_avx512(instruction: &Instruction) -> bool {
    instruction.encoding() == EncodingKind::EVEX
}

impl Survey {
    /// Surveys `code`, which starts at `offset`.
    pub fn of(code: &[u8], offset: u64) -> Self {
        let mut survey = Self::default();
        let (mut previous, mut seen) =
            ([Mnemonic::INVALID; 2], vec![false; iced_x86::Code::values().len()]);
        for instruction in decode(code, offset) {
            // Features follow from the opcode, and an image has few different ones.
            if !std::mem::replace(&mut seen[instruction.code() as usize], true) {
                survey.note_features(&instruction);
            }
            survey.note_return(&instruction, previous);
            let sgx1_only = matches!(instruction.mnemonic(), Mnemonic::Rdtsc | Mnemonic::Rdtscp);
            if sgx1_only || is_illegal(&instruction) {
                let (offset, name) = (instruction.ip(), name(&instruction));
                survey.illegal.push(Illegal { offset, name, sgx1_only });
            }
            previous = [previous[1], instruction.mnemonic()];
        }
        survey
    }

    /// How much is hardened against LVI.
    pub fn hardening(&self) -> Hardening {
        match (self.fenced_returns, self.bare_returns.len()) {
            (..=FENCED_RETURNS_IN_ANY_IMAGE, _) => Hardening::None,
            (_, 0) => Hardening::Lvi,
            _ => Hardening::Partial,
        }
    }

    fn note_features(&mut self, instruction: &Instruction) {
        use CpuidFeature::{BMI1, BMI2};
        let features = instruction.cpuid_features();
        self.features.extend(features);
        self.uses_avx512 |= is_avx512(instruction);
        // BMI has AVX's encoding but none of its registers.
        self.uses_avx |=
            instruction.encoding() == EncodingKind::VEX && !matches!(features, [BMI1 | BMI2]);
    }

    /// Compilers harden a return as `pop; lfence; jmp`, and assemblers as `lfence; ret`.
    fn note_return(&mut self, instruction: &Instruction, previous: [Mnemonic; 2]) {
        match (previous, instruction.flow_control()) {
            ([_, Mnemonic::Lfence], FlowControl::Return)
            | ([Mnemonic::Pop, Mnemonic::Lfence], FlowControl::IndirectBranch) => {
                self.fenced_returns += 1;
            }
            _ if instruction.code() == Code::Retnq => self.bare_returns.push(instruction.ip()),
            _ => {}
        }
    }
}
