//! Enclave images: from an ELF to measured pages, their signature, and their files.
//!
//! An [`Image`] is a [`Layout`] of pages with a [`Signature`]. It comes from an ELF and
//! [`Settings`], or from an SGXS file. Either way it has been checked as far as the hardware's
//! loading instructions would check it.

mod elf;
mod error;
mod file;
mod image;
mod key;
mod layout;
mod plan;
mod runtime;
mod settings;
mod sgxs;
mod signature;
mod size;
mod symbols;

pub use error::Error;
pub use file::{ImageFile, signature_path};
pub use image::Image;
pub use key::{Signer, SigningKey, pem_block};
pub use layout::{Content, Layout, PAGE, Region, Thread};
pub use runtime::Runtime;
pub use samovar_machine_code as code;
pub use settings::Settings;
pub use signature::{Product, Signature, Unsigned, XFRM_AVX, XFRM_AVX512};
pub use size::Size;
pub use symbols::{Frame, Symbols};
