//! A Sancus board, on [`samovar_sancus`], and modules for it in C.

mod build;
mod chip;

pub use build::{Source, build, firmware, has_built_in};
pub(crate) use chip::Chip;
use zeroize::Zeroizing;

pub(crate) const TOOLS: [(&str, &str); 2] = [("clang", "clang"), ("ld.lld", "lld")];

/// How long a short message with this many bytes is on the serial line, which adds two.
pub fn line_time(bytes: usize) -> std::time::Duration {
    std::time::Duration::from_nanos((bytes as u64 + 2) * 10_000_000_000 / samovar_sancus::BAUD)
}

pub(crate) fn key(bytes: &[u8]) -> Zeroizing<[u8; 16]> {
    Zeroizing::new(bytes.try_into().expect("keys are checked when they are read"))
}
