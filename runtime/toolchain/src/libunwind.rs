//! Building the C unwinder that the SGX `std` links against.

use std::path::Path;
use std::process::Command;

use crate::{Error, Hardening, tool};

/// Where its source is in rust-src.
pub(crate) const SOURCE: &str = "src/llvm-project/libunwind";

const REMEDY: &str = "install gcc, g++ and binutils (on Debian: apt install build-essential)";

const FILES: [&str; 6] = [
    "UnwindLevel1.c",
    "UnwindLevel1-gcc-ext.c",
    "UnwindRustSgx.c",
    "UnwindRegistersRestore.S",
    "UnwindRegistersSave.S",
    "libunwind.cpp",
];

/// There is no C library in an enclave, so nothing may call into one.
const FLAGS: [&str; 16] = [
    "-O2",
    "-fPIC",
    "-ffreestanding",
    "-ffunction-sections",
    "-funwind-tables",
    "-fvisibility=hidden",
    "-fno-stack-protector",
    "-fcf-protection=none",
    "-U_FORTIFY_SOURCE",
    "-D_FORTIFY_SOURCE=0",
    "-D__NO_STRING_INLINES",
    "-DNDEBUG",
    "-DRUST_SGX=1",
    "-D_LIBUNWIND_IS_BAREMETAL",
    "-D_LIBUNWIND_IS_NATIVE_ONLY",
    "-D_LIBUNWIND_HIDE_SYMBOLS",
];

/// The GNU assembler's equal of what LLVM does to Rust code.
const LVI_FLAGS: [&str; 4] = [
    "-mindirect-branch-register",
    "-Wa,-mlfence-after-load=yes",
    "-Wa,-mlfence-before-indirect-branch=register",
    "-Wa,-mlfence-before-ret=shl",
];

pub(crate) fn flags(hardening: Hardening) -> Vec<&'static str> {
    [&FLAGS, hardening_flags(hardening)].concat()
}

pub(crate) fn hardening_flags(hardening: Hardening) -> &'static [&'static str] {
    if hardening == Hardening::Lvi { &LVI_FLAGS } else { &[] }
}

/// Writes `archive`, with its object files in `scratch`.
pub(crate) fn build(
    rust_src: &Path,
    hardening: Hardening,
    scratch: &Path,
    archive: &Path,
) -> Result<(), Error> {
    let mut ar = Command::new("ar");
    ar.arg("crsD").arg(archive);
    for file in FILES {
        let object = scratch.join(file).with_extension("o");
        let mut compiler = if file.ends_with(".cpp") {
            let mut compiler = Command::new("g++");
            compiler.args(["-std=c++17", "-fno-exceptions", "-fno-rtti", "-nostdinc++"]);
            compiler
        } else {
            let mut compiler = Command::new("gcc");
            compiler.arg("-fexceptions");
            compiler
        };
        // Relative paths, so that the source's place does not get into the code.
        compiler.current_dir(rust_src.join(SOURCE)).args(flags(hardening));
        compiler.args(["-Iinclude", "-c", &format!("src/{file}"), "-o"]).arg(&object);
        tool::run(&mut compiler, REMEDY)?;
        ar.arg(object);
    }
    tool::run(&mut ar, REMEDY).map(drop)
}
