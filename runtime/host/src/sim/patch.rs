//! What the simulator changes in an image's code, in memory only: three instructions of `std`'s
//! entry code, and any AVX-512 that the signature forbids, which must fault.
//!
//! The three are optional. Entry code that looks different runs unpatched: slower, since EEXIT then
//! traps, and with fewer backtraces, but with the same meaning.

use samovar_image::code::{self, Instruction, Mnemonic};
use samovar_image::{Image, XFRM_AVX512};
use sgx_isa::Enclu;

/// The entry code is about 170 instructions, and more when hardened.
const INSTRUCTIONS_TO_SEARCH: usize = 300;

const JMP_RBX: &[u8] = &[0xff, 0xe3, 0x90];
const UD2: &[u8] = &[0x0f, 0x0b];
const TWO_BYTE_NOP: &[u8] = &[0x66, 0x90];

/// How `std` starts to fetch the panic buffer's address: `xor rax, rax; xchg gs:[0x20], rax`.
const TAKE_PANIC_BUFFER: &[u8] = &[0x48, 0x31, 0xc0, 0x65, 0x48, 0x87, 0x04, 0x25, 0x20];

/// Takes the place of that `xor`: `ud1 eax, eax`, which no compiler emits.
pub(super) const PANIC_TRAP: &[u8] = &[0x0f, 0xb9, 0xc0];

pub(super) struct Patch {
    offset: u64,
    bytes: &'static [u8],
}

impl Patch {
    /// Changes `pages`, which start at `start`, if the patch is in them.
    pub fn apply(&self, start: u64, pages: &mut [u8]) {
        let at = self.offset.checked_sub(start).and_then(|at| usize::try_from(at).ok());
        if let Some(place) = at.and_then(|at| pages.get_mut(at..at + self.bytes.len())) {
            place.copy_from_slice(self.bytes);
        }
    }
}

pub(super) fn patches(image: &Image) -> Vec<Patch> {
    let mut patches = entry_patches(image);
    if image.survey().uses_avx512 && !image.signature().allows(XFRM_AVX512) {
        let text = &image.runtime().text;
        let code = code::decode(image.layout().bytes(text).unwrap_or_default(), text.start);
        patches
            .extend(code.filter(code::is_avx512).map(|it| Patch { offset: it.ip(), bytes: UD2 }));
    }
    patches
}

fn entry_patches(image: &Image) -> Vec<Patch> {
    let entry = image.threads()[0].entry;
    let code: Vec<_> = code::decode(image.layout().bytes_from(entry).unwrap_or_default(), entry)
        .take(INSTRUCTIONS_TO_SEARCH)
        .filter(|instruction| instruction.mnemonic() != Mnemonic::Lfence)
        .collect();
    let Some(exit) = code.windows(2).position(is_eexit).map(|at| at + 1) else { return Vec::new() };

    // EEXIT goes to the address in rbx. A jump does the same for a twentieth of a trap's cost.
    let mut patches = vec![Patch { offset: code[exit].ip(), bytes: JMP_RBX }];

    // Only debug images save their registers when they abort. Saving them always lets a failure in
    // any image be traced and explained.
    let skip_saving = code[exit..].windows(2).take(12).find(|pair| is_branch_on_debug(pair));
    patches.extend(skip_saving.map(|pair| Patch { offset: pair[1].ip(), bytes: TWO_BYTE_NOP }));

    // A panic's backtrace must be taken before the stack unwinds. A debugger would stop at the trap.
    let takes_buffer = |at: &u64| {
        image.layout().bytes_from(*at).is_some_and(|it| it.starts_with(TAKE_PANIC_BUFFER))
    };
    let take = code
        .iter()
        .map(Instruction::ip)
        .find(takes_buffer)
        .filter(|_| !super::debugger::is_attached());
    patches.extend(take.map(|offset| Patch { offset, bytes: PANIC_TRAP }));
    patches
}

fn is_eexit(pair: &[Instruction]) -> bool {
    (pair[0].mnemonic(), pair[1].mnemonic()) == (Mnemonic::Mov, Mnemonic::Enclu)
        && pair[0].try_immediate(1).ok() == Some(Enclu::EExit as u64)
}

fn is_branch_on_debug(pair: &[Instruction]) -> bool {
    (pair[0].mnemonic(), pair[1].mnemonic()) == (Mnemonic::Test, Mnemonic::Je)
        && pair[0].is_ip_rel_memory_operand()
        && pair[1].len() == TWO_BYTE_NOP.len()
}
