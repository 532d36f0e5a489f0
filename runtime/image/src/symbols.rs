//! From an offset in an enclave to a function's name.

use std::borrow::Cow;

use addr2line::gimli::{self, EndianSlice};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};

type Reader<'a> = EndianSlice<'a, gimli::LittleEndian>;

/// An ELF's symbol table and, if it has any, its debug information.
pub struct Symbols<'a> {
    file: ElfFile64<'a, LittleEndian>,
    /// Start and mangled name, sorted.
    functions: Vec<(u64, &'a str)>,
    lines: Option<addr2line::Context<Reader<'a>>>,
}

/// A function on the stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Its full name.
    pub function: String,
    /// `file:line`, if the ELF has debug information.
    pub location: Option<String>,
}

impl<'a> Symbols<'a> {
    /// `None` if `elf` is not one.
    pub fn new(elf: &'a [u8]) -> Option<Self> {
        let file = ElfFile64::parse(elf).ok()?;
        let text = file.section_by_name(".text")?.index();
        // Labels in assembly code have no kind.
        let mut functions: Vec<_> = (file.symbols())
            .filter(|it| it.section_index() == Some(text) && it.kind() != SymbolKind::Section)
            .filter_map(|it| Some((it.address(), it.name().ok()?)))
            .collect();
        functions.sort_unstable();
        let dwarf = gimli::Dwarf::load(|id| {
            let data = file.section_by_name(id.name()).and_then(|it| it.data().ok());
            Ok::<_, ()>(Reader::new(data.unwrap_or_default(), gimli::LittleEndian))
        });
        let lines = dwarf.ok().and_then(|dwarf| addr2line::Context::from_dwarf(dwarf).ok());
        Some(Self { file, functions, lines })
    }

    pub(crate) fn text(&self) -> Option<&'a [u8]> {
        self.file.section_by_name(".text")?.data().ok()
    }

    /// The function whose machine code holds `offset`.
    pub fn function(&self, offset: u64) -> Option<String> {
        let after = self.functions.partition_point(|(start, _)| *start <= offset);
        let (_, name) = self.functions[..after].last()?;
        Some(addr2line::demangle_auto(Cow::Borrowed(name), None).into_owned())
    }

    /// The functions at `offset`: those inlined there, innermost first, and then the real one.
    pub fn frames(&self, offset: u64) -> Vec<Frame> {
        let mut frames = self.inlined(offset).unwrap_or_default();
        let location = frames.pop().and_then(|outermost| outermost.location);
        frames.extend(self.function(offset).map(|function| Frame { function, location }));
        frames
    }

    fn inlined(&self, offset: u64) -> Option<Vec<Frame>> {
        let mut found = self.lines.as_ref()?.find_frames(offset).skip_all_loads().ok()?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next().ok()? {
            let function = frame.function.and_then(|it| Some(it.demangle().ok()?.into_owned()));
            let location = frame.location.and_then(|it| Some(format!("{}:{}", it.file?, it.line?)));
            frames.push(Frame { function: function.unwrap_or_default(), location });
        }
        Some(frames)
    }
}
