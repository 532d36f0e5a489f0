//! Telling gdb where the enclave's functions are, through its interface for JIT compilers.
//!
//! gdb does not relocate what that interface gives it, but it does relocate a separate file of
//! debug information to match its program. So it gets a stub: the ELF's section headers at their
//! loaded addresses, its unwind tables, and a link to the real ELF.

use std::sync::Mutex;
use std::{fs, hint, mem, process, ptr};

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as Le, pod};

use crate::os;

#[repr(C)]
struct CodeEntry {
    next: *mut CodeEntry,
    previous: *mut CodeEntry,
    file: *const u8,
    len: usize,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    changed: *mut CodeEntry,
    first: *mut CodeEntry,
}

// SAFETY: gdb looks for these two names, and nothing else in the program has them.
#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: 1, action: 0, changed: ptr::null_mut(), first: ptr::null_mut() };

// SAFETY: as above.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    hint::black_box(&raw const __jit_debug_descriptor);
}

pub(super) fn is_attached() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter_map(|line| line.strip_prefix("TracerPid:")).any(|pid| pid.trim() != "0")
}

/// Announces `elf`, loaded at `base`.
pub(super) fn announce(elf: &[u8], base: u64) {
    let Ok((file, path)) = os::program_from_bytes(elf) else { return };
    let path = path.to_string_lossy().replace("self", &process::id().to_string());
    // gdb reads it whenever it likes.
    mem::forget(file);
    if let Some(stub) = stub(elf, base, &path) {
        register(stub.leak());
    }
}

fn register(stub: &'static [u8]) {
    const REGISTER: u32 = 1;
    static LOCK: Mutex<()> = Mutex::new(());
    let _only_writer = LOCK.lock();
    // SAFETY: the lock makes this the only thread that touches the list, whose entries never go.
    unsafe {
        let next = __jit_debug_descriptor.first;
        let entry =
            CodeEntry { next, previous: ptr::null_mut(), file: stub.as_ptr(), len: stub.len() };
        let entry = Box::into_raw(Box::new(entry));
        if !next.is_null() {
            (*next).previous = entry;
        }
        __jit_debug_descriptor =
            Descriptor { version: 1, action: REGISTER, changed: entry, first: entry };
    }
    __jit_debug_register_code();
}

fn stub(elf: &[u8], base: u64, path: &str) -> Option<Vec<u8>> {
    let mut header = *FileHeader64::<Le>::parse(elf).ok()?;
    let original = header.sections(Le, elf).ok()?;
    let blank = *original.iter().next()?;
    let mut sections = vec![(blank, Vec::new())];
    for section in original.iter().filter(|it| it.sh_flags(Le).contains(elf::SHF_ALLOC)) {
        let mut moved = blank;
        (moved.sh_name, moved.sh_flags, moved.sh_size) =
            (section.sh_name, section.sh_flags, section.sh_size);
        moved.sh_addr.set(Le, base + section.sh_addr(Le));
        // gdb takes unwind tables from the program alone. They are relative to their own address.
        let unwinds = original.section_name(Le, section) == Ok(b".eh_frame");
        moved.sh_type.set(Le, if unwinds { elf::SHT_PROGBITS } else { elf::SHT_NOBITS });
        sections
            .push((moved, if unwinds { section.data(Le, elf).ok()?.to_vec() } else { Vec::new() }));
    }

    let names_header = *original.iter().nth(header.e_shstrndx.get(Le).0.into())?;
    let mut names = names_header.data(Le, elf).ok()?.to_vec();
    let mut link_header = blank;
    link_header.sh_type.set(Le, elf::SHT_PROGBITS);
    link_header.sh_name.set(Le, names.len().try_into().ok()?);
    names.extend(b".gnu_debuglink\0");
    let mut link = format!("{path}\0").into_bytes();
    link.resize(link.len().next_multiple_of(4), 0);
    link.extend(crc32fast::hash(elf).to_le_bytes());
    sections.extend([(link_header, link), (names_header, names)]);

    let (mut body, mut headers) = (Vec::new(), Vec::<u8>::new());
    for (section, bytes) in &mut sections {
        if !bytes.is_empty() {
            section.sh_offset.set(Le, (size_of_val(&header) + body.len()) as u64);
            section.sh_size.set(Le, bytes.len() as u64);
            body.append(bytes);
            body.resize(body.len().next_multiple_of(8), 0);
        }
        headers.extend(pod::bytes_of(section));
    }
    let count = u16::try_from(sections.len()).ok()?;
    header.e_phoff.set(Le, 0);
    header.e_phnum.set(Le, 0);
    header.e_shoff.set(Le, (size_of_val(&header) + body.len()) as u64);
    header.e_shnum.set(Le, count);
    header.e_shstrndx.set(Le, elf::SymbolSection(count - 1));
    Some([pod::bytes_of(&header), &body, &headers].concat())
}
