//! From a crate to a signed module for the secure world.

use std::fs;
use std::process::Command;

use object::read::elf::ElfFile64;
use object::{Architecture, LittleEndian, Object};
use samovar_toolchain::{
    Cache, Error as ToolError, Rustc, artifacts, bare_sysroot, remap_cargo_home,
};

use super::sign::sign;
use super::{Part, workspace};
use crate::{Board, Error, Program, Vendor, sections, sha256, sources};

/// What modules are compiled for.
const TARGET: &str = "aarch64-unknown-none";

const CODEGEN: [&str; 2] = ["-Crelocation-model=pic", "-Cpanic=abort"];

const LINK: &str = "-shared -Bsymbolic --no-undefined --hash-style=sysv -zrodynamic -znorelro \
    -zmax-page-size=4096 --undefined=samovar_call";

/// The ELF's headers take this much, and then comes the length of what is measured.
const PAGE: usize = 0x1000;

/// The compiler's flags for a module. The first use builds `core`, in about half a minute.
fn rustflags() -> Result<Vec<String>, ToolError> {
    let mut flags = CODEGEN.map(String::from).to_vec();
    let sysroot = bare_sysroot(&Rustc::current()?, TARGET, &flags, &Cache::for_user()?)?;
    let scripts = sources::firmware()?.join("trustzone/module");
    flags.extend([format!("--sysroot={}", sysroot.display()), "-Cstrip=symbols".into()]);
    for (option, name) in [("script", "module.ld"), ("version-script", "exports.map")] {
        flags.push(format!("-Clink-arg=--{option}={}", scripts.join(name).display()));
    }
    flags.extend(LINK.split_whitespace().map(|it| format!("-Clink-arg={it}")));
    flags.extend(remap_cargo_home());
    Ok(flags)
}

/// A `cargo build` of a user's module. Its dependencies are always optimised, as the ciphers are
/// otherwise too slow under QEMU.
pub fn cargo_build() -> Result<Command, Error> {
    let target_dir = std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    let mut cargo = Rustc::current()?.cargo_build(TARGET, &rustflags()?, target_dir.as_ref());
    cargo.arg("--config=profile.dev.package.'*'.opt-level=2");
    Ok(cargo)
}

/// The one program of the built-in modules, not yet stamped. The first use builds it.
pub fn built_in() -> Result<Vec<u8>, Error> {
    let sources = workspace::unpack()?;
    let name = Cache::key("trustzone-modules", (&sources, sources::firmware()?, CODEGEN, LINK));
    let folder = Cache::for_user()?.get_or_make(&name, |folder| {
        let (scratch, program) = (folder.join("build"), folder.join("program"));
        let mut cargo = Rustc::current()?.cargo_build(TARGET, &rustflags()?, &scratch);
        let built = artifacts(cargo.arg("--profile=payload").current_dir(&sources))?;
        for built in built.into_iter().filter_map(|it| it.executable) {
            fs::rename(built, &program).map_err(ToolError::cache(&program))?;
        }
        fs::remove_dir_all(&scratch).map_err(ToolError::cache(&scratch))
    })?;
    Ok(fs::read(folder.join("program"))?)
}

/// Measures a stamped ELF as the loader will, and signs it.
pub fn program(elf: &[u8], vendor: &Vendor) -> Result<Program, Error> {
    let end = elf.get(PAGE..).and_then(<[u8]>::first_chunk).map(|it| usize::from_le_bytes(*it));
    let (measured, elf) =
        end.and_then(|end| elf.get(..end)).zip(with_relocations_hidden(elf)).ok_or_else(|| {
            Error::Usage(
                "it was not built for TrustZone; give its crate's `folder`, and no `binary`".into(),
            )
        })?;
    sections::check(&elf, |at| at < measured.len() as u64)?;
    let measurement = sha256(&[measured]);
    let bytes = [&vendor.id.to_le_bytes()[..], &sign(Part::Module, &elf)?].concat();
    if bytes.len() > Board::TrustZone.longest_program() {
        return Err(Error::Usage("it is over 2 MiB; build it with --mode release".into()));
    }
    let key = zeroize::Zeroizing::new(sha256(&[&vendor.key, &measurement]));
    Ok(Program { bytes, measurement, key: std::array::from_fn::<_, 16, _>(|at| key[at]).into() })
}

/// OP-TEE finds relocations by the type of their section. It must leave them to the loader, which
/// measures first.
fn with_relocations_hidden(elf: &[u8]) -> Option<Vec<u8>> {
    let file = ElfFile64::<LittleEndian>::parse(elf).ok();
    let file = file.filter(|it| it.architecture() == Architecture::Aarch64)?;
    let header = file.section_by_name(".relocations")?.elf_section_header();
    let at = std::ptr::from_ref(&header.sh_type).addr() - elf.as_ptr().addr();
    const PLAIN_DATA: u32 = 1;
    Some([&elf[..at], &PLAIN_DATA.to_le_bytes(), &elf[at + 4..]].concat())
}
