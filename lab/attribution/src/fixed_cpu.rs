//! Taking run-time detection of CPU features from a Linux program.

use samovar_image::code::Mnemonic;
use samovar_image::code::rewrite;

/// What `samovar-preload-observer` answers as a CPUID that hides features.
const TRAP: [u8; 2] = [0x0f, 0x04];

/// A copy of `elf` with a trap in place of each CPUID. The C library's are in another file and
/// stay, so its `memcpy` counts with the SGX `std`.
pub(crate) fn without_cpuid(elf: &[u8]) -> Option<Vec<u8>> {
    rewrite::instructions(elf, |instruction, bytes| {
        if instruction.mnemonic() == Mnemonic::Cpuid && bytes.len() == TRAP.len() {
            bytes.copy_from_slice(&TRAP);
        }
    })
}
