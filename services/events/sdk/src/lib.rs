//! This crate lets you write a module of an attested event-driven application.
//!
//! A module is a type that holds the state, with a table of named endpoints. A deployment connects
//! the outputs of one module to the inputs of others. Implement [`Module`], and call [`program!`]
//! to make a program of it:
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
//! Everything in this crate is trusted code. [`Core`] runs a module in the same way on every kind
//! of node.
//!
//! # Testing a module
//!
//! Every module implements [`Application`], so a test can call its endpoints and hand its state to
//! a successor without a node:
//!
//! ```
//! use samovar_events_sdk::protocol::Role;
//! use samovar_events_sdk::{Application, Interface, Module, Outputs};
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize)]
//! struct Counter(u32);
//!
//! impl Module for Counter {
//!     const INTERFACE: Interface<Self> =
//!         Interface { inputs: &[("press", Self::press)], ..Interface::NONE };
//! }
//!
//! impl Counter {
//!     fn press(&mut self, _event: &[u8], _out: &mut Outputs) {
//!         self.0 += 1;
//!     }
//! }
//!
//! let mut counter = Counter::default();
//! let press = counter.names().find(Role::Input, "press").unwrap();
//! counter.run(press, &[], &mut Outputs::default());
//!
//! let mut successor = Counter::default();
//! successor.take_over(&counter.save()).unwrap();
//! assert_eq!(successor.0, 1);
//! ```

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
pub use samovar_events_protocol::OldState;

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
