//! Lets the `std` of the built-in images detect CPU features, by asking `samovar-enclave`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::{Additions, Codegen, Error, Rustc};

const FILE: &str = "std_detect/src/detect/os/x86.rs";
const SEAM: &str = r#"if cfg!(target_env = "sgx") {"#;
const ASKING: &str = r#"if cfg!(target_env = "sgx") {
    unsafe extern "Rust" { safe fn samovar_has_cpu_feature(name: &str) -> bool; }
    for number in 0..Feature::_last as u8 {
        if samovar_has_cpu_feature(unsafe { mem::transmute::<u8, Feature>(number) }.to_str()) {
            value.set(number.into());
        }
    }"#;

/// With a later `std` that lacks the seam, images use only the features that they were built for.
pub(crate) struct Detection;

impl Additions for Detection {
    fn version(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        ASKING.hash(&mut hasher);
        hasher.finish()
    }

    fn change(&self, library: &Path) -> Result<(), Error> {
        let file = library.join(FILE);
        let Ok(source) = fs::read_to_string(&file) else { return Ok(()) };
        fs::write(&file, source.replacen(SEAM, ASKING, 1)).map_err(Error::cache(&file))
    }

    fn finish(&self, _: &Rustc, _: &Codegen, _: &Path, _: &Path) -> Result<(), Error> {
        Ok(())
    }
}
