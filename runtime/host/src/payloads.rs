//! The programs that are built into `samovar`, so that it needs no checkout and no compiler.
//!
//! Each is kept as a compressed ELF, and laid out when it is used: its SGXS would grow with the heap.

use std::sync::OnceLock;

use zstd_safe::DCtx;

use crate::Error;

/// The ways in which a payload is built. All use the same CPU features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// For Linux, with an enclave's allocator.
    Native,
    /// For SGX2 servers: without LVI hardening, unless its name ends in `-lvi`.
    Sgx,
    /// As a library for `LD_PRELOAD`.
    Preload,
}

/// One program, built for one target.
pub struct Payload {
    /// The name under which its package's manifest registers it.
    pub name: &'static str,
    /// What it was built for.
    pub build: Build,
    packed: &'static [u8],
    /// A packed program that `packed` refers to for the code that the two have in common.
    base: Option<&'static [u8]>,
    elf: OnceLock<Vec<u8>>,
}

impl Payload {
    /// A payload whose ELF has been compressed with Zstandard, with the ELF in `base` as its prefix.
    pub const fn new(
        name: &'static str,
        build: Build,
        packed: &'static [u8],
        base: Option<&'static [u8]>,
    ) -> Self {
        Self { name, build, packed, base, elf: OnceLock::new() }
    }

    /// The program, which the first call unpacks.
    pub fn elf(&self) -> &[u8] {
        self.elf.get_or_init(|| {
            let prefix = self.base.map_or(Some(Vec::new()), |base| unpack(base, &[]));
            prefix.and_then(|it| unpack(self.packed, &it)).expect("the build script packed it")
        })
    }
}

fn unpack(packed: &[u8], prefix: &[u8]) -> Option<Vec<u8>> {
    let size = zstd_safe::get_frame_content_size(packed).ok()??;
    let (mut context, mut elf) = (DCtx::create(), Vec::with_capacity(size.try_into().ok()?));
    context.ref_prefix(prefix).ok()?;
    context.decompress(&mut elf, packed).ok().map(|_| elf)
}

/// All the payloads of this build of `samovar`.
#[derive(Clone, Copy)]
pub struct Payloads {
    /// The payloads of the features that were chosen.
    pub all: &'static [Payload],
    /// The release of the compiler that built them.
    pub rustc: &'static str,
    /// The CPU flags that they were built with.
    pub cpu_flags: &'static str,
}

impl Payloads {
    /// The payload of this name and build.
    pub fn find(self, name: &str, build: Build) -> Result<&'static Payload, Error> {
        let found = self.all.iter().find(|payload| (payload.name, payload.build) == (name, build));
        found.ok_or_else(|| Error::NoPayload(name.into()))
    }
}
