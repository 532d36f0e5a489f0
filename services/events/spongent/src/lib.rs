//! The permutation SPONGENT, and the authenticated cipher SpongeWrap on it, as Sancus has them.
//!
//! ```
//! use samovar_spongent::Wrap128;
//!
//! let (wrap, mut text) = (Wrap128::new(&[7; 16]), *b"on");
//! let tag = wrap.seal(b"used once", &mut text);
//! assert!(bool::from(wrap.open(b"used once", &mut text, &tag)) && text == *b"on");
//! ```
//!
//! No branch or address depends on a key, a text or a tag. Lengths are public.

#![no_std]

mod counter;
mod gather;
mod reference;
mod sliced;
mod wrap;

pub use reference::Reference;
pub use sliced::Sliced;
pub use wrap::Wrap;

/// SpongeWrap at 128 bits of security.
pub type Wrap128 = Wrap<Sliced<42>, 16>;

/// A state of SPONGENT, of 22 or 42 bytes, which starts as zeros. Bit `j` is bit `j % 8` of byte `j / 8`.
pub trait Sponge: Clone + Default {
    /// XORs the byte into the state.
    fn mix(&mut self, at: usize, byte: u8);
    /// One byte of the state.
    fn byte(&self, at: usize) -> u8;
    /// Applies the permutation.
    fn permute(&mut self);
}
