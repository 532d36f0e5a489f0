//! Changing instructions of a Linux program.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

use crate::{Instruction, decode};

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
