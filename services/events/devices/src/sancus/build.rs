//! From C to the bytes in an MSP430's memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};
use samovar_sancus::{Layout, keys};
use samovar_toolchain::{Cache, Error as ToolError, run};

use crate::{Board, Error, Program, Vendor, sections, sha256, sources};

const REMEDY: &str = "run `apt install clang lld`";

const FLAGS: &str = "--target=msp430 -std=c11 -Os -ffreestanding -nostdlibinc -ffunction-sections \
    -fdata-sections -c";

const BUILT_IN: [&str; 4] = ["led_driver", "light_switch", "sensor", "thermostat"];

/// Whether that built-in module has a form in C.
pub fn has_built_in(name: &str) -> bool {
    BUILT_IN.contains(&name)
}

/// A module's code.
pub enum Source<'a> {
    /// One of ours.
    BuiltIn(&'a str),
    /// Files of C, and more flags for clang.
    Files(&'a [PathBuf], &'a [String]),
}

/// Compiles a module, and links it for one of the `free` slots, which it gives too. The LED's driver
/// needs the first, so others take that last.
pub fn build(source: Source, vendor: &Vendor, free: &[u8]) -> Result<(Program, u8), Error> {
    Board::Sancus.check()?;
    let (root, scratch) = (sources::firmware()?, tempfile::tempdir()?);
    let own = match source {
        Source::BuiltIn(name) => {
            compile(&root, &[root.join(format!("sancus/modules/{name}.c"))], &[], scratch.path())
        }
        Source::Files(files, flags) => compile(&root, files, flags, scratch.path()),
    }?;
    let mut has_led = false;
    for object in &own {
        has_led |= elf(&fs::read(object)?)?.symbol_by_name("sm_led").is_some();
    }
    let slot = *free.iter().filter(|slot| !has_led || **slot == 0).max().ok_or_else(|| {
        Error::Usage("a module has the LED's slot; give it another node, or run `reset`".into())
    })?;
    let symbols =
        [format!("--defsym=SLOT={slot}"), format!("--defsym=HAS_LED={}", u8::from(has_led))];
    let objects = [own, compiled(&root, &["sancus", "sancus/sdk"])?].concat();
    let linked = link(&root.join("sancus/sdk/module.ld"), &symbols, &objects)?;
    let file = elf(&linked)?;
    let at = |name| {
        let address = file.symbol_by_name(name).and_then(|it| u16::try_from(it.address()).ok());
        address.ok_or_else(|| Error::Failed(format!("the linker has left {name} out; check lld")))
    };
    let layout = Layout {
        text: at("sm_text_start")?..at("sm_text_end")?,
        data: at("sm_data_start")?..at("sm_stack_top")?,
    };
    // Any other section among the data would be protected, but would lose its initial values.
    let data = [".data", ".bss"].map(|name| file.section_by_name(name));
    sections::check(&linked, |at| {
        u16::try_from(at).is_ok_and(|at| layout.text.contains(&at))
            || data
                .iter()
                .flatten()
                .any(|it| (it.address()..it.address() + it.size()).contains(&at))
    })?;
    let text = &memory(&file)[layout.text.start.into()..layout.text.end.into()];
    let identity = layout.identity(text);
    let program = Program {
        bytes: [&vendor.id.to_le_bytes()[..], &layout.to_bytes(), text].concat(),
        measurement: sha256(&[&identity]),
        key: (*keys::module_key(&super::key(&vendor.key), &identity)).into(),
    };
    Ok((program, slot))
}

/// All of a board's memory as it starts, with its event manager.
pub fn firmware() -> Result<Vec<u8>, Error> {
    let root = sources::firmware()?;
    let objects = compiled(&root, &["manager", "sancus", "sancus/board"])?;
    Ok(memory(&elf(&link(&root.join("sancus/board/board.ld"), &[], &objects)?)?))
}

/// The objects of these folders of the firmware, which are compiled once.
fn compiled(root: &Path, folders: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let files = folders.iter().map(|it| sources::code_in(&root.join(it)));
    let files = files.collect::<Result<Vec<_>, _>>()?.concat();
    let clang = run(Command::new("clang").arg("--version"), REMEDY)?;
    let make = |folder: &Path| compile(root, &files, &[], folder).map(drop);
    let folder =
        Cache::for_user()?.get_or_make(&Cache::key("sancus", (&files, FLAGS, clang)), make)?;
    Ok((0..files.len()).map(|at| object_in(&folder, at)).collect())
}

fn object_in(folder: &Path, place: usize) -> PathBuf {
    folder.join(format!("{place}.o"))
}

fn compile(
    root: &Path,
    files: &[PathBuf],
    flags: &[String],
    into: &Path,
) -> Result<Vec<PathBuf>, ToolError> {
    let one = |(at, file): (usize, &PathBuf)| {
        let mut clang = Command::new("clang");
        clang.args(FLAGS.split_whitespace());
        for folder in ["manager", "sancus", "sancus/sdk"] {
            clang.arg("-I").arg(root.join(folder));
        }
        clang.args(flags).arg("-o").arg(object_in(into, at)).arg(Path::new(".").join(file));
        run(&mut clang, REMEDY).map(|_| object_in(into, at))
    };
    files.iter().enumerate().map(one).collect()
}

fn link(script: &Path, symbols: &[String], objects: &[PathBuf]) -> Result<Vec<u8>, Error> {
    let (mut lld, output) = (Command::new("ld.lld"), tempfile::NamedTempFile::new()?);
    lld.args(["--gc-sections", "-n"]).args(symbols).arg("-T").arg(script).args(objects);
    run(lld.arg("-o").arg(output.path()), REMEDY)?;
    Ok(fs::read(output.path())?)
}

fn elf(bytes: &[u8]) -> Result<ElfFile32<'_, LittleEndian>, Error> {
    ElfFile32::parse(bytes)
        .map_err(|cause| Error::Usage(format!("clang made no object ({cause}); check `cflags`")))
}

/// The 64 KiB that a programmer would leave.
fn memory(file: &ElfFile32<'_, LittleEndian>) -> Vec<u8> {
    let mut memory = vec![0; 1 << 16];
    for segment in file
        .elf_program_headers()
        .iter()
        .filter(|it| it.p_type(LittleEndian) == object::elf::PT_LOAD)
    {
        let place = memory.iter_mut().skip(segment.p_paddr(LittleEndian) as usize);
        place
            .zip(segment.data(LittleEndian, file.data()).unwrap_or_default())
            .for_each(|(to, from)| *to = *from);
    }
    memory
}
