//! What an image says about itself, in the variables that its `std` reads.
//!
//! The ELF's headers and dynamic symbols are in the first pages, so no ELF file is needed.

use std::ops::Range;

use object::elf::{self, Dyn64, FileHeader64, Sym64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, Sym};
use object::{LittleEndian, pod};

use crate::{Error, Layout};

/// Offsets from the enclave's base.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runtime {
    /// The heap.
    pub heap: Range<u64>,
    /// The code.
    pub text: Range<u64>,
    /// The tables that say how to unwind the stack.
    pub eh_frame: Range<u64>,
    /// The index into those tables.
    pub eh_frame_hdr: Range<u64>,
    /// Whether panics print their message.
    pub debug: bool,
}

impl Runtime {
    pub(crate) fn read(layout: &Layout) -> Result<Self, Error> {
        let cut = || Error::DamagedImage("pages are missing".into());
        let head = layout.bytes_from(0).ok_or_else(cut)?;
        if !head.starts_with(&elf::ELFMAG) {
            return Err(Error::ForeignImage);
        }
        let (runtime, end) =
            Exports::find(layout, head).and_then(|it| it.read()).ok_or_else(cut)?;
        let last_page_end = layout.regions.last().map_or(0, |region| region.range.end);
        let heap_region =
            layout.region_at(runtime.heap.start).filter(|it| runtime.heap.end <= it.range.end);
        if last_page_end < end || heap_region.is_none() || layout.bytes(&runtime.text).is_none() {
            return Err(cut());
        }
        Ok(runtime)
    }
}

struct Exports<'a> {
    layout: &'a Layout,
    symbols: &'a [Sym64<LittleEndian>],
    names: &'a [u8],
}

impl<'a> Exports<'a> {
    fn find(layout: &'a Layout, head: &'a [u8]) -> Option<Self> {
        let headers = FileHeader64::parse(head).ok()?.program_headers(LittleEndian, head).ok()?;
        let dynamic = headers.iter().find(|it| it.p_type(LittleEndian) == elf::PT_DYNAMIC)?;
        let dynamic: &[Dyn64<LittleEndian>] =
            table(layout.bytes_from(dynamic.p_vaddr(LittleEndian))?)?;
        let value = |tag| {
            dynamic.iter().find(|it| it.d_tag(LittleEndian) == tag).map(|it| it.d_val(LittleEndian))
        };
        let (symbols, names) = (value(elf::DT_SYMTAB)?, value(elf::DT_STRTAB)?);
        // The table has no length. The names come after it, and the first match is the real one.
        let symbols = table(layout.bytes(&(symbols..names))?)?;
        Some(Self { layout, symbols, names: layout.bytes_from(names)? })
    }

    /// The variables, and where the last thread's pages end.
    fn read(&self) -> Option<(Runtime, u64)> {
        let word = |name| self.variable(name).map(u64::from_le_bytes);
        let range = |start, len| Some(word(start)?..word(start)?.checked_add(word(len)?)?);
        let runtime = Runtime {
            heap: range("HEAP_BASE", "HEAP_SIZE")?,
            text: range("TEXT_BASE", "TEXT_SIZE")?,
            eh_frame: range("EH_FRM_OFFSET", "EH_FRM_LEN")?,
            eh_frame_hdr: range("EH_FRM_HDR_OFFSET", "EH_FRM_HDR_LEN")?,
            debug: self.variable("DEBUG")? != [0],
        };
        Some((runtime, word("CFGDATA_BASE")?))
    }

    fn variable<const N: usize>(&self, name: &str) -> Option<[u8; N]> {
        let symbol = self.symbols.iter().find(|symbol| {
            let text = self.names.get(symbol.st_name(LittleEndian) as usize..).unwrap_or_default();
            text.strip_prefix(name.as_bytes()).is_some_and(|rest| rest.first() == Some(&0))
        })?;
        self.layout.bytes_from(symbol.st_value(LittleEndian))?.first_chunk().copied()
    }
}

/// As many whole entries as `bytes` holds.
fn table<T: pod::Pod>(bytes: &[u8]) -> Option<&[T]> {
    Some(pod::slice_from_bytes(bytes, bytes.len() / size_of::<T>()).ok()?.0)
}
