//! Samovar's additions to the SGX `std`. The crate `samovar-system` is added as the module `portable`.
#![allow(
    fuzzy_provenance_casts,
    lossy_provenance_casts,
    missing_docs,
    missing_debug_implementations
)]

/// Leaves a note in any image that holds this code, which `samovar inspect` shows.
macro_rules! needs_samovar {
    ($what:literal) => {
        crate::hint::black_box(concat!("\x7fsamovar-needs ", $what, "\0"))
    };
}

mod c_library;
pub(crate) mod clock;
pub(crate) mod env;
pub mod fd;
pub(crate) mod fs;
mod host;
pub(crate) mod net;
mod reactor;
mod sealing;
mod socket;

pub(crate) use host::available_parallelism;
pub use host::{catch_interrupts, wait_for_interrupt};
pub use portable::wire::Setting;
pub use reactor::{Event, Selector};
pub use socket::Socket;
