//! Changing instructions of a Linux program, so that it finds no more in the CPU than an enclave.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

use crate::{CpuidFeature, Instruction, Mnemonic, decode, is_avx512};

const XOR_EAX_EAX: [u8; 2] = [0x31, 0xc0];
const INT3: u8 = 0xcc;

/// A copy of `elf`, in which `change` has seen each instruction with its bytes. Libraries that it
/// loads, such as the C library, are other files and stay as they are.
pub fn instructions(
    elf: &[u8],
    mut change: impl FnMut(&Instruction, &mut [u8]),
) -> Option<Vec<u8>> {
    let file = ElfFile64::<LittleEndian>::parse(elf).ok()?;
    let text = file.section_by_name(".text")?;
    let mut copy = elf.to_vec();
    for instruction in decode(text.data().ok()?, text.file_range()?.0) {
        let offset = usize::try_from(instruction.ip()).ok()?;
        change(&instruction, &mut copy[offset..][..instruction.len()]);
    }
    Some(copy)
}

/// Pins a program to the features that it was compiled for, where its libraries have no switch.
///
/// Each CPUID only clears EAX, which says that there are no leaves, so `std` detects nothing, as in
/// an enclave. A library that reads a leaf without asking for their number finds stale registers. The
/// instructions that detection would have unlocked become traps: a library that still reached
/// them would crash, and not flatter the baseline. A program with no CPUID stays as it is.
pub fn without_detection(elf: &[u8]) -> Option<Vec<u8>> {
    let mut detects = false;
    let pinned = instructions(elf, |instruction, bytes| {
        let optional = [CpuidFeature::SHA, CpuidFeature::VAES, CpuidFeature::VPCLMULQDQ];
        let features = instruction.cpuid_features();
        if instruction.mnemonic() == Mnemonic::Cpuid && bytes.len() == XOR_EAX_EAX.len() {
            detects = true;
            bytes.copy_from_slice(&XOR_EAX_EAX);
        } else if is_avx512(instruction) || optional.iter().any(|it| features.contains(it)) {
            bytes.fill(INT3);
        }
    })?;
    Some(if detects { pinned } else { elf.to_vec() })
}
