//! The home's controller, between the web server and the devices.

use alloc::format;
use alloc::vec::Vec;

use samovar_events_sdk::{Interface, Module, Outputs};

use crate::{flag, is_on};

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Gateway {
    desired: f32,
    actual: f32,
    is_automatic: bool,
    is_heating: bool,
    is_lit: bool,
}

impl Module for Gateway {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[
            ("set_heating_state", |it, on, out| it.change(out, |it| it.is_heating = is_on(on))),
            ("set_actual_temp", |it, bytes, out| {
                it.change(out, |it| it.actual = degrees(bytes).unwrap_or(it.actual))
            }),
            ("set_switch_state", |it, on, out| it.change(out, |it| it.is_lit = is_on(on))),
            ("set_desired_temp", Self::set_desired),
            ("enable_heating", Self::enable_heating),
            ("enable_switch", |_, on, out| out.send("set_switch", &flag(is_on(on)))),
        ],
        outputs: &["set_heating", "set_switch", "send_status"],
        entries: &[("check_heater", Self::check_heater), ("set_devices", Self::set_devices)],
        ..Interface::NONE
    };
}

impl Gateway {
    fn set_desired(&mut self, bytes: &[u8], out: &mut Outputs) {
        if let Some(desired) = degrees(bytes) {
            self.change(out, |it| (it.desired, it.is_automatic) = (desired, true));
        }
    }

    fn enable_heating(&mut self, on: &[u8], out: &mut Outputs) {
        out.send("set_heating", &flag(is_on(on)));
        self.change(out, |it| it.is_automatic = false);
    }

    fn check_heater(&mut self, _: &[u8], out: &mut Outputs) -> Vec<u8> {
        let is_cold = self.actual < self.desired;
        if self.is_automatic && is_cold != self.is_heating {
            out.send("set_heating", &flag(is_cold));
        }
        self.change(out, |_| {});
        Vec::new()
    }

    /// Puts the devices as it has them, which one that has started again may not be.
    fn set_devices(&mut self, _: &[u8], out: &mut Outputs) -> Vec<u8> {
        out.send("set_switch", &flag(self.is_lit));
        out.send("set_heating", &flag(self.is_heating));
        Vec::new()
    }

    fn change(&mut self, out: &mut Outputs, change: impl FnOnce(&mut Self)) {
        change(self);
        let Self { desired, actual, is_automatic, is_heating, is_lit } = self;
        let status = format!(
            r#"{{"desired_temp":{desired:.2},"actual_temp":{actual:.2},"auto_heating":{is_automatic},"heating_on":{is_heating},"switch_on":{is_lit}}}"#
        );
        out.send("send_status", status.as_bytes());
    }
}

/// Tenths in two bytes, or a float in four.
fn degrees(bytes: &[u8]) -> Option<f32> {
    let tenths = bytes.try_into().map(|it| f32::from(u16::from_le_bytes(it)) / 10.0);
    tenths.or(bytes.try_into().map(f32::from_le_bytes)).ok().filter(|it| it.is_finite())
}
