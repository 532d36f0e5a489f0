//! What Samovar adds to the SGX `std`, as far as it is safe code that also builds on Linux.
//!
//! These files are compiled twice: as this crate, for the host and for tests, and as a module of the
//! `std` that `samovar cargo` builds. So they use no other crate, and name each other by `super`.

pub mod declared;
pub mod fields;
pub mod files;
pub mod queue;
pub mod wire;
