//! The built-in modules, which share one program. All of it is trusted code.

#![cfg_attr(target_os = "none", no_std)]

extern crate alloc;

mod counter;
mod gateway;
mod led_driver;
mod light_switch;
#[cfg(not(target_os = "none"))]
mod program;
mod sensor;
mod thermostat;
#[cfg(not(target_os = "none"))]
mod web;

use alloc::boxed::Box;

#[cfg(not(target_os = "none"))]
pub use program::{legacy_main, main};
use samovar_events_sdk::{Application, Module};
#[cfg(not(target_os = "none"))]
pub use web::http;

/// A built-in module.
pub struct BuiltIn {
    /// Its name.
    pub name: &'static str,
    /// Makes one that has no sockets.
    pub application: fn() -> Box<dyn Application>,
    #[cfg(not(target_os = "none"))]
    hosted: fn() -> Box<dyn samovar_events_sdk::Hosted>,
}

const fn built_in<M: Module>(name: &'static str) -> BuiltIn {
    BuiltIn {
        name,
        application: || Box::new(M::default()),
        #[cfg(not(target_os = "none"))]
        hosted: || Box::new(samovar_events_sdk::Plain::<M>::default()),
    }
}

/// The name of the one that has sockets, and so no form for the legacy protocol or for a device.
pub const WEB: &str = "web";

/// All of them.
pub const BUILT_IN: &[BuiltIn] = &[
    #[cfg(not(target_os = "none"))]
    built_in::<web::Web>(WEB),
    built_in::<gateway::Gateway>("gateway"),
    built_in::<light_switch::LightSwitch>("light_switch"),
    built_in::<thermostat::Thermostat>("thermostat"),
    built_in::<sensor::Sensor>("sensor"),
    built_in::<led_driver::LedDriver>("led_driver"),
    built_in::<counter::Counter>("counter"),
];

/// The one that a descriptor means by `name`, which may end in a number, as `led_driver_2` does.
pub fn find(name: &str) -> Option<&'static BuiltIn> {
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_');
    let name = if name == "temp_sensor" { "sensor" } else { name };
    BUILT_IN.iter().find(|it| it.name == name)
}

/// Makes the one of this name, unless it needs sockets.
pub fn application(name: &str) -> Option<Box<dyn Application>> {
    find(name).filter(|it| it.name != WEB).map(|it| (it.application)())
}

/// The original's flag is two bytes, in little-endian order.
fn flag(on: bool) -> [u8; 2] {
    [on.into(), 0]
}

fn is_on(flag: &[u8]) -> bool {
    flag.iter().any(|&byte| byte != 0)
}
