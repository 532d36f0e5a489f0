//! Decodes x86-64 machine code, to [`Survey`] what it uses, to follow each [`Operation`], or to
//! [`rewrite`] it.
//!
//! The build script that embeds the payloads uses this crate, so it stays small.

mod operation;
pub mod rewrite;
mod survey;

pub use operation::{
    Access, GeneralRegisters, Operation, RegisterSet, is_atomic, reads_through_pointer,
};
pub use survey::{
    CpuidFeature, Hardening, Illegal, Instruction, Mnemonic, Survey, decode, is_avx512, is_illegal,
    name,
};
