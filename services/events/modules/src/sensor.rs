//! A thermometer in a simulated room, which warms while the heater is on and cools otherwise.

use alloc::vec::Vec;

use samovar_events_sdk::{Interface, Module, OldState, Outputs};

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Sensor {
    is_heated: bool,
    tenths: u16,
}

impl Default for Sensor {
    fn default() -> Self {
        Self { is_heated: false, tenths: 180 }
    }
}

impl Module for Sensor {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[("set_heating_state", |it, flag, _| it.is_heated = crate::is_on(flag))],
        outputs: &["send_actual_temp"],
        entries: &[("read_from_sensor", Self::read)],
        ..Interface::NONE
    };

    /// Its twin in C, for Sancus, saves the same fields.
    fn upgrade(old: OldState) -> Option<Self> {
        old.read_shapeless()
    }
}

impl Sensor {
    fn read(&mut self, _: &[u8], out: &mut Outputs) -> Vec<u8> {
        self.tenths =
            self.tenths.saturating_add_signed(if self.is_heated { 1 } else { -1 }).clamp(140, 300);
        out.send("send_actual_temp", &self.tenths.to_le_bytes());
        Vec::new()
    }
}
