//! ELF, SGXS, SIGSTRUCT and key files.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSegment};
use samovar_image::code::Survey;
use samovar_image::{
    Error, Image, Layout, Product, Settings, Signature, Signer, SigningKey, Symbols,
};

const SMALL: Settings =
    Settings { heap_size: 4096, stack_size: 4096, threads: 2, ssa_frame_size: 1, debug: false };

/// Signing would take most of the time. An image is checked whole before its signature is.
static OF_ANOTHER: LazyLock<Signature> = LazyLock::new(|| {
    Signature::sign([0; 32], false, Product::default(), &SigningKey::built_in()).unwrap()
});

fuzz_target!(init: samovar_fuzz::sow(seeds), |bytes: &[u8]| {
    if let Ok(layout) = Layout::read_sgxs(bytes) {
        check(layout);
    }
    if !is_rightly_slow(bytes)
        && let Ok(layout) = Layout::from_elf(bytes, SMALL)
    {
        check(layout);
    }
    if let Some(symbols) = Symbols::new(bytes) {
        (0..0x4000).step_by(0x800).for_each(|offset| drop(symbols.frames(offset)));
    }
    Survey::of(&bytes[..bytes.len().min(256)], 0);
    let _ = Signature::parse(bytes).map(|it| it.check_launchable());
    let _ = Signer::from_pem(&bytes[..bytes.len().min(1024)]);
});

/// Whatever can be signed must be read back from its file as the same enclave.
fn check(layout: Layout) {
    let outcome = Image::from_layout(layout.clone(), Some(OF_ANOTHER.clone()));
    if let Err(Error::WrongSignature { .. }) = outcome {
        assert!(Layout::read_sgxs(&sgxs(&layout)).unwrap().measure() == layout.measure());
    }
}

/// Whether it has a segment that is large and within the limit. All of that must be hashed.
fn is_rightly_slow(elf: &[u8]) -> bool {
    let is_large = |size| (4 << 20..=16 << 30).contains(&size);
    ElfFile64::<LittleEndian>::parse(elf)
        .is_ok_and(|it| it.segments().any(|it| is_large(it.size())))
}

fn sgxs(layout: &Layout) -> Vec<u8> {
    let mut file = Vec::new();
    layout.write_sgxs(&mut file).unwrap();
    file
}

/// `fuzz/run` adds the ELFs, which this reads.
fn seeds() -> [Vec<u8>; 2] {
    let tiny =
        std::fs::read(samovar_fuzz::in_repository("fuzz/target/corpus/images/tiny")).unwrap();
    let signature: &[u8] = OF_ANOTHER.sigstruct().as_ref();
    [sgxs(&Layout::from_elf(&tiny, SMALL).unwrap()), signature.into()]
}
