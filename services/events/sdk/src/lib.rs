//! A module of an event-driven application is a type, and a table of its endpoints:
//!
//! ```no_run
//! use samovar_events_sdk::{Interface, Module, Outputs};
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize)]
//! struct LightSwitch(bool);
//!
//! impl Module for LightSwitch {
//!     const INTERFACE: Interface<Self> =
//!         Interface { inputs: &[("set", Self::set)], outputs: &["state"], ..Interface::NONE };
//! }
//!
//! impl LightSwitch {
//!     fn set(&mut self, event: &[u8], out: &mut Outputs) {
//!         self.0 = event == [1];
//!         out.send("state", &[self.0.into()]);
//!     }
//! }
//!
//! samovar_events_sdk::program!(LightSwitch);
//! ```
//!
//! All of it is trusted code. [`Core`] is all that a module does, on any kind of node.

#![cfg_attr(any(not(feature = "program"), target_os = "none"), no_std)]

extern crate alloc;

mod core;
#[cfg(all(feature = "program", not(target_os = "none")))]
pub mod legacy;
mod module;
#[cfg(all(feature = "program", not(target_os = "none")))]
mod program;
#[cfg(any(feature = "program", target_os = "none"))]
mod stamp;
#[cfg(target_os = "none")]
#[doc(hidden)]
pub mod trustzone;

pub use crate::core::{Core, Platform};
pub use module::{Application, Call, Interface, Module, Outputs, Take};
#[cfg(all(feature = "program", not(target_os = "none")))]
pub use program::{Hosted, Plain, main, placement, serve, stamp};
pub use samovar_events_protocol as protocol;

/// Makes a program of a [`Module`], for any node but Sancus. For TrustZone, the file must also start
/// with `#![cfg_attr(target_os = "none", no_std, no_main)]`.
#[macro_export]
macro_rules! program {
    (by_name: $make:expr) => {
        #[cfg(target_os = "none")]
        #[unsafe(no_mangle)]
        extern "C" fn samovar_call(call: &mut $crate::trustzone::Call) {
            $crate::trustzone::enter(call, $make);
        }
    };
    ($module:ty) => {
        $crate::program!(by_name: $crate::trustzone::only::<$module>);

        #[cfg(not(target_os = "none"))]
        fn main() -> ::std::process::ExitCode {
            $crate::main::<$module>()
        }
    };
}
