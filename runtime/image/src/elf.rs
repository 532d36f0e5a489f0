//! Reading an enclave's ELF, and refusing what its start-up code could not handle.

use std::ops::Range;

use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{
    Architecture, LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, elf,
};
use sgx_isa::SecinfoFlags;

use crate::Error;

const NOTE_SECTION: &str = ".note.x86_64-fortanix-unknown-sgx";
const NEWEST_TOOLCHAIN_VERSION: u32 = 1;

/// The code is held in memory while it is laid out.
const LARGEST_PROGRAM: u64 = 16 << 30;

/// An ELF for the SGX target.
pub(crate) struct Elf<'a> {
    file: ElfFile64<'a, LittleEndian>,
    /// What is loaded, in order of address.
    pub segments: Vec<Segment<'a>>,
    /// Where the relocations are, and how many. The enclave applies them itself.
    pub relocations: (u64, u64),
}

pub(crate) struct Segment<'a> {
    pub range: Range<u64>,
    /// The start of the range; the rest is zero.
    pub data: &'a [u8],
    pub access: SecinfoFlags,
}

fn damaged(cause: impl ToString) -> Error {
    Error::DamagedElf(cause.to_string())
}

fn unsupported(cause: &str) -> Error {
    Error::UnsupportedElf(cause.to_owned())
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.get(4..6).is_some_and(|class_and_order| class_and_order != [2, 1]) {
            return Err(Error::NotSgx);
        }
        let file = ElfFile64::parse(bytes).map_err(damaged)?;
        check_target(&file)?;
        let segments = segments(&file)?;
        let relocations = relocations(&file, &segments)?;
        Ok(Self { file, segments, relocations })
    }

    /// The addresses of a symbol that the target exports.
    pub fn symbol(&self, name: &str) -> Result<Range<u64>, Error> {
        let symbol = self.file.dynamic_symbols().find(|symbol| symbol.name() == Ok(name));
        symbol
            .and_then(|symbol| range(symbol.address(), symbol.size()))
            .ok_or_else(|| damaged(format!("it does not export {name}")))
    }

    /// The addresses of a section.
    pub fn section(&self, name: &str) -> Result<Range<u64>, Error> {
        (self.file.section_by_name(name))
            .and_then(|section| range(section.address(), section.size()))
            .ok_or_else(|| damaged(format!("it has no section {name}")))
    }
}

fn range(start: u64, len: u64) -> Option<Range<u64>> {
    Some(start..start.checked_add(len).filter(|end| *end <= LARGEST_PROGRAM)?)
}

fn other_sdk(file: &ElfFile64<LittleEndian>) -> Option<&'static str> {
    let has_symbol =
        |name| file.symbols().chain(file.dynamic_symbols()).any(|it| it.name() == Ok(name));
    match [".oeinfo", ".note.sgxmeta"].map(|it| file.section_by_name(it).is_some()) {
        [true, _] => Some("an Open Enclave or EGo enclave"),
        [_, true] => Some("an enclave of Intel's SGX SDK"),
        _ => has_symbol("PalStreamOpen").then_some("Gramine's enclave loader"),
    }
}

fn check_target(file: &ElfFile64<LittleEndian>) -> Result<(), Error> {
    let note = (file.section_by_name(NOTE_SECTION))
        .filter(|_| file.architecture() == Architecture::X86_64)
        .ok_or_else(|| other_sdk(file).map_or(Error::NotSgx, Error::OtherSdk))?;
    // The note's last word is the version of the layout that `std` expects.
    match note.data().map_err(damaged)?.last_chunk().copied().map(u32::from_le_bytes) {
        Some(..=NEWEST_TOOLCHAIN_VERSION) => Ok(()),
        _ => Err(unsupported("its Rust needs a newer layout than this one; update Samovar")),
    }
}

fn segments<'a>(file: &ElfFile64<'a, LittleEndian>) -> Result<Vec<Segment<'a>>, Error> {
    let endian = file.endian();
    let loaded = file.elf_program_headers().iter().filter(|it| it.p_type(endian) == elf::PT_LOAD);
    loaded
        .map(|header| {
            let data =
                header.data(endian, file.data()).map_err(|()| damaged("a segment is cut"))?;
            let range = range(header.p_vaddr(endian), header.p_memsz(endian))
                .filter(|range| range.end - range.start >= data.len() as u64)
                .ok_or_else(|| damaged("a segment has an impossible size, or ends past 16 GiB"))?;
            let mut access = SecinfoFlags::empty();
            for (bit, flag) in [
                (elf::PF_R, SecinfoFlags::R),
                (elf::PF_W, SecinfoFlags::W),
                (elf::PF_X, SecinfoFlags::X),
            ] {
                access.set(flag, header.p_flags(endian).contains(bit));
            }
            if access.contains(SecinfoFlags::W) && !access.contains(SecinfoFlags::R) {
                return Err(unsupported(
                    "it has a segment that can be written and not read; link it as rustc does",
                ));
            }
            Ok(Segment { range, data, access })
        })
        .collect()
}

fn relocations(file: &ElfFile64<LittleEndian>, segments: &[Segment]) -> Result<(u64, u64), Error> {
    if let Some(symbol) = file.dynamic_symbols().find(ObjectSymbol::is_undefined) {
        let name = symbol.name().unwrap_or_default().escape_default();
        return Err(unsupported(&format!("it needs `{name}` from a library; link it statically")));
    }
    let endian = file.endian();
    let mut tables = file.elf_program_headers().iter().map(|it| it.dynamic(endian, file.data()));
    let table = tables.find_map(Result::transpose).ok_or_else(|| damaged("no dynamic table"))?;
    let (mut address, mut count) = (0, 0);
    for entry in table.map_err(damaged)? {
        match entry.d_tag(endian) {
            elf::DT_RELA => address = entry.d_val(endian),
            elf::DT_RELACOUNT => count = entry.d_val(endian),
            elf::DT_INIT | elf::DT_INIT_ARRAY | elf::DT_FINI | elf::DT_FINI_ARRAY => {
                return Err(unsupported(
                    "it has static constructors or destructors, which enclaves never run; remove \
                     the crate that adds them (such as ctor or inventory)",
                ));
            }
            elf::DT_JMPREL | elf::DT_REL | elf::DT_RELR => {
                return Err(unsupported(
                    "it has PLT, REL or RELR relocations; link it as rustc does",
                ));
            }
            _ => {}
        }
    }
    let writable = |at: u64| {
        let mut segments = segments.iter().filter(|it| it.access.contains(SecinfoFlags::W));
        segments.any(|it| it.range.start <= at && at.saturating_add(8) <= it.range.end)
    };
    let relative = RelocationFlags::Elf { r_type: elf::R_X86_64_RELATIVE };
    let mut found = 0;
    for (at, relocation) in file.dynamic_relocations().into_iter().flatten() {
        if relocation.flags() != relative || !writable(at) {
            return Err(unsupported(
                "it has a relocation that is absolute or in read-only memory; build its C and \
                 assembly with -fPIC",
            ));
        }
        found += 1;
    }
    if found != count {
        return Err(damaged(format!("{found} relocations where it declares {count}")));
    }
    Ok((address, count))
}
