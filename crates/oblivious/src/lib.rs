//! This crate sorts, merges, compacts, expands and shuffles data obliviously: no branch, memory
//! address or division depends on a secret.
//!
//! Lengths and the places of buffers are public, and their contents are secret. Each function
//! says what it leaks. [`Choice::declassify`] is the only way from a secret to a `bool`.
//!
//! A [`Table`] sorts, merges, compacts, expands or shuffles ordinary slices. [`Tiles`] is the
//! layout that the vector code works in, for callers who chain several of those steps. A
//! `Waksman` network is a shuffle whose slow part is done before the records are known.
//!
//! ```
//! let mut keys = [30, 10, 20];
//! let mut records = [*b"three", *b"one  ", *b"two  "];
//! samovar_oblivious::sort(&mut keys, records.as_flattened_mut(), 5)?;
//! assert_eq!(keys, [10, 20, 30]);
//! assert_eq!(records, [*b"one  ", *b"two  ", *b"three"]);
//! # Ok::<(), samovar_oblivious::ShapeError>(())
//! ```

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "threads")]
extern crate std;

mod choice;
mod conditional;
mod engine;
mod error;
mod mask;
mod network;
mod pieces;
mod portable;
#[cfg(target_arch = "x86_64")]
mod simd;
mod switches;
mod table;
mod tiles;
#[cfg(feature = "alloc")]
mod waksman;

pub use choice::Choice;
pub use conditional::{Conditional, copy_or_clear};
pub use engine::Engine;
pub use error::ShapeError;
pub use network::{HOLE, TILE};
pub use pieces::{pieces, pieces_mut};
pub use table::{Table, sort, sort_portable};
pub use tiles::{Tile, Tiles};
#[cfg(feature = "alloc")]
pub use waksman::{Order, Waksman};
